"""A Delta table: how far it has come in OneLake, and how far in the SQL endpoint."""

import math
import time
from dataclasses import dataclass, replace

from . import delta


@dataclass(frozen=True)
class Outcome:
    """What one refresh did to one table. Each route has its own way of reporting it."""

    name: str
    status: str
    synced_at: float | None = None
    error_code: str | None = None
    engine: str | None = None  # None: the item's.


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
        self.engine = None  # If set, it differs from the item's.
        self.blocked = False  # If set, the view says is_blocked, and no sync moves the endpoint.
        self.columns_version = None  # If set, SQL keeps the columns of this version.
        self.schema_version = 0  # The last commit that changed the schema.
        self.definitions = {0: delta.Definition()}  # By the version that set each.
        self.checksums = True  # Whether commits leave a .crc file, as Spark's do.
        self.heal()

    def write(self, changes_data=True, at=None):
        """Commits to OneLake and returns the new version. Without changes, it is maintenance."""
        with self.lake.lock:
            at, version = at or time.time(), self.version + 1
            files = delta.log_files(version, changes_data, at, self.definition_at(version))
            self._store(files, at)
            self.version = version
            return version

    def write_many(self, count, changes_data=True, at=None):
        """Makes `count` commits at no cost, and no checkpoints. Returns the new version."""
        with self.lake.lock:
            versions = range(self.version + 1, self.version + 1 + count)
            at, definition = at or time.time(), self.definition_at(versions[0])
            self._log.runs.append(delta.CommitRun(versions, changes_data, at, definition))
            self.version = versions[-1]
            return self.version

    def write_large(self, size, changes_data=True, one_line=False):
        """Makes one commit of about `size` bytes at no cost. Returns the new version."""
        with self.lake.lock:
            self.version += 1
            content = delta.large_commit(size, changes_data, one_line)
            self.lake.store(self.commit_path(self.version), content)
            return self.version

    def alter(self, columns=None, features=None, properties=None, at=None):
        """Commits all its columns, all its features or further properties, and no data. Returns
        the new version."""
        with self.lake.lock:
            at, version = at or time.time(), self.version + 1
            before = self.definition_at(self.version)
            after = self.definitions[version] = before.altered(columns, features, properties)
            self._store(delta.alteration_files(version, at, before, after), at)
            self.version = version
            if after.shape != before.shape:
                self.schema_version = version
            return version

    def change_schema(self, at=None):
        """Commits a new column, and no data. Returns the new version."""
        with self.lake.lock:
            added = {f"added_in_{self.version + 1}": "integer"}
            return self.alter(self.columns_at(self.version) | added, at=at)

    def definition_at(self, version):
        return self.definitions[max(since for since in self.definitions if since <= version)]

    def endpoint_columns(self):
        """The Delta columns that the endpoint has taken in."""
        is_stuck = self.columns_version is not None
        return self.columns_at(self.columns_version if is_stuck else self.endpoint_version)

    def columns_at(self, version):
        """Delta's types by name: a string, or a dict for a nested type."""
        return dict(self.definition_at(version).columns)

    def note_commit(self, version, content):
        """Takes in a commit that someone else has stored."""
        self.version = max(self.version, version)
        if isinstance(content, bytes):
            before = self.definition_at(version)
            if (after := before.after(content)) != before:
                self.definitions[version] = after

    def checkpoint(self, kind):
        """Leaves a "multi-part" or "v2" checkpoint at the head."""
        with self.lake.lock:
            definition = self.definition_at(self.version)
            self._store(delta.checkpoint_files(self.version, kind, definition), time.time())

    def _store(self, files, at):
        for name, content in files.items():
            if self.checksums or not name.endswith(".crc"):
                self.lake.store(f"{self.folder}/_delta_log/{name}", content, at)

    def commit_path(self, version):
        return f"{self.folder}/_delta_log/{delta.commit_name(version)}"

    def clean_up(self, before, start=0):
        """Removes the commits older than version `before`, as log retention does. One that was
        interrupted leaves those before `start`."""
        with self.lake.lock:
            log = self._log
            for name in list(log.children):
                commit = delta.parse_commit_path(f"{self.folder}/_delta_log/{name}")
                if commit and start <= commit[2] < before:
                    del log.children[name]
            log.runs = [
                replace(run, versions=kept)
                for run in log.runs
                for kept in (
                    range(run.versions.start, min(run.versions.stop, start)),
                    range(max(run.versions.start, before), run.versions.stop),
                )
            ]

    @property
    def _log(self):
        return self.lake.add_folder(f"{self.folder}/_delta_log")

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

    def load_data(self):
        """What sys.sp_dw_refresh_ext_table does: it is no help once the schema has changed, and
        leaves the time of the last sync alone."""
        is_stuck = self.pretends or self.blocked or self._failures_left > 0
        if not is_stuck and self.has_reached(self.schema_version):
            self.endpoint_version = max(self.endpoint_version, self.version)

    def sync(self, version, at, recreate=False, schema_only=False):
        """Tries to bring the endpoint to `version`. With `schema_only`, only for a new schema."""
        if self._failures_left > 0:
            self._failures_left -= 1
            return Outcome(self.reported_name, "Failure", self.synced_at, self._error_code)
        self._skips_left -= 1
        needed = min(version, self.schema_version) if schema_only else version
        if self._skips_left >= 0 or (self.has_reached(needed) and not recreate):
            return Outcome(self.reported_name, "NotRun", self.synced_at)
        self.endpoint_version = self.endpoint_version if self.pretends or self.blocked else version
        self.synced_at = at
        self.recreations += recreate
        return Outcome(self.reported_name, "Success", at)
