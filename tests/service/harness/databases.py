"""What a test can do to a service's database, of either kind."""

import resource
import sqlite3
import subprocess
from contextlib import closing, contextmanager

from .waiting import PATIENCE_SECONDS, wait_until


class SqliteFile:
    def __init__(self, directory):
        self.location = directory / "lakesync.db"

    def execute(self, statement):
        """Returns the first column as psql would print it."""
        with closing(sqlite3.connect(self.location, PATIENCE_SECONDS)) as database, database:
            return "\n".join(str(row[0]) for row in database.execute(statement))

    def contents(self):
        return b"".join(file.read_bytes() for file in self.location.parent.glob("lakesync.db*"))

    @contextmanager
    def full(self, service):
        """No file of the service takes another byte."""
        limits = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
        try:
            yield
        finally:
            resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, limits)


class PostgresDatabase:
    """A new database on `server`, which the service reaches through `pooler` if there is one."""

    def __init__(self, server, pooler=None, options=""):
        self.server = server
        self.name = server.new_database(options)
        self.location = (pooler or server).url(self.name)

    def execute(self, statement):
        return self.server.execute(statement, self.name)

    def contents(self):
        return subprocess.check_output(self.server.client("pg_dump", self.name), env={})

    @contextmanager
    def full(self, service):
        """Azure turns a server whose disk is full read-only."""
        self._set_read_only("on")
        try:
            yield
        finally:
            self._set_read_only("off")

    def drop(self):
        self.server.execute(f"DROP DATABASE {self.name} (FORCE)")

    def _set_read_only(self, value):
        self.execute(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        self.execute("SELECT pg_reload_conf()")
        wait_until(lambda: self.execute("SHOW default_transaction_read_only") == value)
