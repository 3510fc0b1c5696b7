"""A Fabric item, its tables, and the behaviour of its SQL analytics endpoint."""

import time
from dataclasses import dataclass, field

from . import delta
from .formats import new_id
from .lake import Lake
from .refresh import Refresh
from .tables import Table

# Each kind's collection under /v1/workspaces/{id}/.
COLLECTIONS = {
    "Lakehouse": "lakehouses",
    "MirroredDatabase": "mirroredDatabases",
    "MirroredAzureDatabricksCatalog": "mirroredAzureDatabricksCatalogs",
    "MirroredCatalog": "mirroredCatalogs",
    "SnowflakeDatabase": "snowflakeDatabases",
    "SQLDatabase": "sqlDatabases",
    "CosmosDBDatabase": "cosmosDbDatabases",
    "Warehouse": "warehouses",
}
KINDS_WITH_ENDPOINT = set(COLLECTIONS) - {"Warehouse"}
KINDS_NAMING_ENDPOINT = KINDS_WITH_ENDPOINT - {"SQLDatabase", "CosmosDBDatabase"}


@dataclass(eq=False, slots=True)
class Item:
    workspace: object = field(repr=False)
    name: str
    kind: str = "Lakehouse"
    id: str = field(default_factory=new_id)
    endpoint_id: str = field(default_factory=new_id)
    schemas: bool = False
    provisioning: str = "Success"  # Or InProgress, or Failed.
    engine: str = "V1"
    refreshes_only_schemas: bool = False  # Whether V2 says NotRun if only data has changed.

    refresh_seconds: float = 0
    post_hold_seconds: float = 30  # A longer refresh is answered with 202; with 0, every one is.
    conflict: int | str = 409  # The HTTP status of LockConflict, or "operation".
    selective_discovers: bool = True  # Whether naming a table that was never synced finds it.
    legacy_failure_state: str = "sqlSyncState"  # Or tableSyncState.
    refresh_errors: list = field(default_factory=list)  # The next refreshes fail with these codes.

    mirroring: str = "Running"  # A mirrored database's status.
    stopped_tables: dict = field(default_factory=dict)  # By name: Stopped or Failed.
    source_names: dict = field(default_factory=dict)  # By name: schema and name, if they differ.

    held: bool = False
    tables: dict = field(default_factory=dict, repr=False)
    refreshes: list = field(default_factory=list, repr=False)
    conflicts: int = 0  # How many requests met the lock.
    lake: Lake = field(init=False, repr=False)

    def __post_init__(self):
        self.lake = Lake(self._lock)

    @property
    def has_endpoint(self):
        return self.kind in KINDS_WITH_ENDPOINT and self.provisioning == "Success"

    def engine_of(self, table):
        return table.engine or self.engine

    def reported_name(self, schema, name):
        return f"{schema}.{name}" if self.schemas or schema != "dbo" else name

    def add_table(self, name, schema="dbo", synced=False, at=None, checksums=True, **definition):
        """Creates the table in OneLake, with any `columns`, `features` and `properties`. If
        `synced`, the endpoint caught up an hour ago."""
        with self._lock:
            table = self._register(schema, name)
            table.checksums = checksums
            table.definitions[0] = table.definitions[0].altered(**definition)
            table.write(at=at or time.time() - (7200 if synced else 0))
            if synced:
                table.catch_up(at=time.time() - 3600)
            return table

    def put(self, path, content, at=None):
        """Stores a file. A commit where the endpoint looks for tables makes or advances one."""
        with self._lock:
            self.lake.store(path, content, at)
            if commit := delta.parse_commit_path(path):
                schema, name, version = commit
                if (schema is not None) == self._has_schema_folders:
                    schema = schema or "dbo"
                    table = self.tables.get(self.reported_name(schema, name))
                    table = table or self._register(schema, name)
                    table.note_commit(version, content)

    def put_conversion_log(self, folder, error=None):
        """Notes that OneLake converted the Iceberg table in `folder`, or why it could not."""
        self.put(f"{folder}/_delta_log/latest_conversion_log.txt", delta.conversion_log(error))

    def drop_table(self, reported_name):
        with self._lock:
            self.lake.remove(self.tables.pop(reported_name).folder)

    def versions(self):
        """Each table's head in OneLake."""
        with self._lock:
            return {name: table.version for name, table in self.tables.items()}

    def caught_up(self, versions=None):
        """The truth: is the endpoint at or past `versions` (by default, the present heads)?"""
        with self._lock:
            wanted = self.versions() if versions is None else versions
            return all(self.tables[name].has_reached(wanted[name]) for name in wanted)

    @property
    def running(self):
        """The refresh that holds the endpoint's lock, or None."""
        return next((refresh for refresh in self.refreshes[-1:] if not refresh.done), None)

    def hold(self):
        """Keeps refreshes open until release(), or until their own finish()."""
        self.held = True

    def release(self):
        with self._lock:
            self.held = False
            self._lock.notify_all()

    def begin_refresh(self, call, scope=None, recreate=False):
        with self._lock:
            assert not self.running, "the endpoint is locked"
            error_code = self.refresh_errors.pop(0) if call and self.refresh_errors else None
            refresh = Refresh(self, call, scope, recreate, error_code)
            self.refreshes.append(refresh)
            return refresh

    def lock_from_outside(self):
        """Begins somebody else's refresh, which holds the lock until its finish()."""
        return self.begin_refresh(call=None)

    def _register(self, schema, name):
        nested = self._has_schema_folders or schema != "dbo"
        folder = f"Tables/{schema}/{name}" if nested else f"Tables/{name}"
        table = Table(self.lake, folder, schema, name, self.reported_name(schema, name))
        self.tables[table.reported_name] = table
        return table

    @property
    def _has_schema_folders(self):
        return self.schemas or self.kind not in ("Lakehouse", "MirroredDatabase")

    @property
    def _lock(self):
        return self.workspace.world.lock
