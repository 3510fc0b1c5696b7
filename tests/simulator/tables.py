"""A Delta table: how far it has come in OneLake, and how far in the SQL endpoint."""

import math
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Commit:
    at: float
    changes_data: bool


@dataclass(frozen=True)
class Outcome:
    """What one refresh did to one table. Each route has its own way of reporting it."""

    name: str
    status: str
    synced_at: float | None = None
    error_code: str | None = None


class Table:
    def __init__(self, schema, name, reported_name):
        self.schema = schema
        self.name = name
        self.reported_name = reported_name
        self.commits = []
        self.endpoint_version = None  # None until the endpoint has discovered the table.
        self.synced_at = None
        self.recreations = 0
        self.overlooked = False  # If set, refreshes neither sync nor report the table.
        self.heal()

    @property
    def version(self):
        """The head of the Delta log in OneLake."""
        return len(self.commits) - 1

    def write(self, changes_data=True, at=None):
        """Commits to OneLake and returns the new version."""
        self.commits.append(Commit(at or time.time(), changes_data))
        return self.version

    def fail(self, code="InternalError", times=math.inf, then_not_run=False):
        """Fails the next syncs. With `then_not_run`, later ones say NotRun and stay behind."""
        self._error_code, self._failures_left, self._stuck = code, times, then_not_run

    def heal(self):
        self.fail(times=0)

    def has_reached(self, version):
        return self.endpoint_version is not None and self.endpoint_version >= version

    def sync(self, version, at, recreate=False):
        """Tries to bring the endpoint to `version`."""
        if self._failures_left > 0:
            self._failures_left -= 1
            return Outcome(self.reported_name, "Failure", self.synced_at, self._error_code)
        if self._stuck or (self.has_reached(version) and not recreate):
            return Outcome(self.reported_name, "NotRun", self.synced_at)
        self.endpoint_version, self.synced_at = version, at
        self.recreations += recreate
        return Outcome(self.reported_name, "Success", at)
