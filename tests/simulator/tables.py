"""A Delta table: how far it has come in OneLake, and how far in the SQL endpoint."""

import math
import time
from dataclasses import dataclass

from . import delta


@dataclass(frozen=True)
class Outcome:
    """What one refresh did to one table. Each route has its own way of reporting it."""

    name: str
    status: str
    synced_at: float | None = None
    error_code: str | None = None


class Table:
    def __init__(self, lake, folder, schema, name, reported_name):
        self.lake = lake
        self.folder = folder
        self.schema = schema
        self.name = name
        self.reported_name = reported_name
        self.version = -1  # The head of the Delta log in OneLake.
        self.endpoint_version = None  # None until the endpoint has discovered the table.
        self.synced_at = None
        self.recreations = 0
        self.overlooked = False  # If set, refreshes neither sync nor report the table.
        self.pretends = False  # If set, syncs say Success and leave the endpoint as it is.
        self.heal()

    def write(self, changes_data=True, at=None):
        """Commits to OneLake and returns the new version. Without changes, it is maintenance."""
        with self.lake.lock:
            at, version = at or time.time(), self.version + 1
            for name, content in delta.log_files(version, changes_data, at).items():
                self.lake.store(f"{self.folder}/_delta_log/{name}", content, at)
            self.version = version
            return version

    def commit_path(self, version):
        return f"{self.folder}/_delta_log/{delta.commit_name(version)}"

    def clean_up(self, before):
        """Removes the commits older than version `before`, as log retention does."""
        for version in range(before):
            self.lake.remove(self.commit_path(version))

    def catch_up(self, at=None):
        """Brings the endpoint to the head, as the background sync does."""
        self.endpoint_version, self.synced_at = self.version, at or time.time()

    def skip(self, times=math.inf):
        """The next syncs say NotRun and do nothing, whatever has changed."""
        self._skips_left = times

    def fail(self, code="InternalError", times=math.inf, then_not_run=False):
        """Fails the next syncs. With `then_not_run`, later ones say NotRun and stay behind."""
        self._error_code, self._failures_left = code, times
        self.skip(math.inf if then_not_run else 0)

    def heal(self):
        self.fail(times=0)

    def has_reached(self, version):
        return self.endpoint_version is not None and self.endpoint_version >= version

    def sync(self, version, at, recreate=False):
        """Tries to bring the endpoint to `version`."""
        if self._failures_left > 0:
            self._failures_left -= 1
            return Outcome(self.reported_name, "Failure", self.synced_at, self._error_code)
        self._skips_left -= 1
        if self._skips_left >= 0 or (self.has_reached(version) and not recreate):
            return Outcome(self.reported_name, "NotRun", self.synced_at)
        self.endpoint_version = self.endpoint_version if self.pretends else version
        self.synced_at = at
        self.recreations += recreate
        return Outcome(self.reported_name, "Success", at)
