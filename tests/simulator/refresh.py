"""One run of the metadata sync on one endpoint, whichever route began it."""

import math
import threading
import time
from dataclasses import replace

from .formats import new_id
from .tables import Outcome


class Refresh:
    """Copies to the endpoint the versions that OneLake held when it began, and no later ones.

    `scope` is a list of (schema, name), or None for all tables. `call` is None for a refresh
    that somebody else began. One with an `error_code` syncs nothing.
    """

    def __init__(self, item, call=None, scope=None, recreate=False, error_code=None):
        self.id = new_id()
        self.item = item
        self.call = call
        self.scope = scope
        self.recreate = recreate
        self.error_code = error_code
        self.began_at = time.time()
        self.ended_at = None
        self.outcomes = []
        self._world = item.workspace.world
        self._seen = {}
        self._not_found = []
        self._look_at_onelake()

    @property
    def done(self):
        return self.ended_at is not None

    def run(self, timeout_seconds=math.inf):
        """Lets the refresh end by itself, once its time has passed and its item is not held."""
        seconds = self.item.refresh_seconds
        if seconds == 0 and not self.item.held:
            self.finish()
        else:
            threading.Thread(target=self._run, args=(seconds, timeout_seconds), daemon=True).start()

    def finish(self, error_code=None):
        """Ends the refresh now, even if its item is held."""
        with self._world.lock:
            if self.done:
                return
            now = time.time()
            self.error_code = error_code or self.error_code
            if not self.error_code:
                synced = [self._sync(table, version, now) for table, version in self._seen.items()]
                self.outcomes = synced + self._not_found
            self.ended_at = now
            self._world.lock.notify_all()

    def _sync(self, table, version, now):
        engine = self.item.engine_of(table)
        schema_only = engine == "V2" and self.item.refreshes_only_schemas
        return replace(table.sync(version, now, self.recreate, schema_only), engine=engine)

    def _run(self, seconds, timeout_seconds):
        self._world.wait(lambda: self.done, min(seconds, timeout_seconds))
        in_time = seconds <= timeout_seconds and self._world.wait(
            lambda: self.done or not self.item.held, timeout_seconds - seconds
        )
        self.finish(None if in_time else "OperationFailedOnTimeout")

    def _look_at_onelake(self):
        visible = {(t.schema, t.name): t for t in self.item.tables.values() if not t.overlooked}
        for schema, name in self.scope or visible:
            table = visible.get((schema, name))
            if table and self._can_find(table):
                self._seen[table] = table.version
            else:
                reported = self.item.reported_name(schema, name)
                self._not_found.append(Outcome(reported, "Failure", None, "DeltaTableNotFound"))

    def _can_find(self, table):
        known = table.endpoint_version is not None
        return known or not self.scope or self.item.selective_discovers
