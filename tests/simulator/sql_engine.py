"""What an item's SQL endpoint shows, as a SQLite database that queries really run on."""

import json
import re
import sqlite3
import struct
from contextlib import closing
from datetime import UTC, datetime, timedelta

EPOCH = datetime.fromtimestamp(0, UTC)
LOG_STATUS = "sys.dm_db_external_tables_log_status"
NAME = r"\[((?:[^]]|]])+)]"
SQL_TYPES = re.compile(
    r"boolean|byte|short|integer|long|float|double|date|timestamp|string|binary|decimal\(.*\)"
)
PROCEDURE_CALL = re.compile(
    r"DECLARE (@\w+) (\w+\(\d+\)) = (N?)'((?:[^']|'')*)'; EXEC sys\.sp_dw_refresh_ext_table \1;"
)


class QueryError(Exception):
    pass


def run_query(item, query, has_log_status, unqueryable):
    """The names of the columns, and the rows. Tables in `unqueryable` are only in the catalogue."""
    tables = [table for table in item.tables.values() if table.endpoint_version is not None]
    if call := PROCEDURE_CALL.fullmatch(query):
        return _refresh_table(item, tables, *call.groups()[1:])
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        _add_catalogue(database, tables)
        if has_log_status:
            _add_log_status(database, item, tables)
        for table in tables:
            if table not in unqueryable:
                _add_rows(database, table)
        if "sys.columns" in query:
            _add_columns(database, tables)
        database.execute("PRAGMA query_only = ON")
        try:
            cursor = database.execute(query.replace("NVARCHAR(MAX)", "TEXT"))
            return [column[0] for column in cursor.description], cursor.fetchall()
        except sqlite3.Error as error:
            name = str(error).partition("no such table: ")[2]
            raise QueryError(f"Invalid object name '{name}'." if name else str(error)) from error


def _refresh_table(item, tables, sql_type, prefix, literal):
    """The procedure has no result set. It finds no new table, and refuses one of the old engine."""
    if sql_type != "nvarchar(517)":
        raise QueryError("Procedure expects parameter '@tablename' of type 'nvarchar(517)'.")
    text = literal if prefix else literal.encode("ascii", "replace").decode()
    parts = re.fullmatch(rf"{NAME}\.{NAME}", text.replace("''", "'"))
    wanted = parts and tuple(part.replace("]]", "]") for part in parts.groups())
    table = next((each for each in tables if (each.schema, each.name) == wanted), None)
    if not table or item.engine_of(table) != "V2":
        raise QueryError("Refresh is not supported for this type of table.")
    table.load_data()
    return [], []


def _object_id(index):
    """In no order that the names would give."""
    return 2_000_000_000 - 16_057 * index


def _add_catalogue(database, tables):
    schemas = sorted({"dbo", *(table.schema for table in tables)})
    database.executescript(
        "ATTACH ':memory:' AS sys; CREATE TABLE sys.schemas (schema_id, name);"
        "CREATE TABLE sys.tables (object_id INTEGER PRIMARY KEY, schema_id, name);"
    )
    database.executemany("INSERT INTO sys.schemas VALUES (?, ?)", enumerate(schemas))
    rows = [(_object_id(i), schemas.index(t.schema), t.name) for i, t in enumerate(tables)]
    database.executemany("INSERT INTO sys.tables VALUES (?, ?, ?)", rows)


class _StringAgg:
    def __init__(self):
        self.texts, self.separator = [], ""

    def step(self, text, separator):
        self.texts.append(text)
        self.separator = separator

    def finalize(self):
        return self.separator.join(self.texts)


def _add_columns(database, tables):
    """A column whose type has no SQL counterpart is left out."""
    database.create_aggregate("STRING_AGG", 2, _StringAgg)
    database.create_function("QUOTENAME", 1, lambda name: f"[{name.replace(']', ']]')}]")
    database.execute("CREATE TABLE sys.columns (object_id INTEGER, name)")
    rows = [
        (_object_id(index), name)
        for index, table in enumerate(tables)
        for name, kind in table.endpoint_columns().items()
        if isinstance(kind, str) and SQL_TYPES.fullmatch(kind)
    ]
    database.executemany("INSERT INTO sys.columns VALUES (?, ?)", rows)


def _add_log_status(database, item, tables):
    """The old engine has the view too, but puts no rows in it."""
    columns = "object_id INTEGER, latest_log_version, is_blocked"
    database.execute(f"CREATE TABLE {LOG_STATUS} ({columns})")
    rows = [
        (_object_id(index), table.endpoint_version, table.blocked)
        for index, table in enumerate(tables)
        if item.engine_of(table) == "V2"
    ]
    database.executemany(f"INSERT INTO {LOG_STATUS} VALUES (?, ?, ?)", rows)


def _add_rows(database, table):
    """Only tables whose data files were uploaded have any."""
    files = table.lake.files(table.folder) if table.name.lower() in ("test1", "test2") else []
    if not any("_delta_log" not in path for path in files):
        return
    if table.schema not in [row[1] for row in database.execute("PRAGMA database_list")]:
        database.execute("ATTACH ':memory:' AS ?", [table.schema])
    name = f'"{table.schema}"."{table.name}"'
    database.execute(f"CREATE TABLE {name} (id, timestamp)")
    for path in _live_files(table):
        rows = _read_parquet(table.lake.read(f"{table.folder}/{path}"))
        database.executemany(f"INSERT INTO {name} VALUES (?, ?)", rows)


def _live_files(table):
    live = set()
    for version in range(table.endpoint_version + 1):
        for action in map(json.loads, table.lake.read(table.commit_path(version)).splitlines()):
            if "add" in action:
                live.add(action["add"]["path"])
            elif "remove" in action:
                live.discard(action["remove"]["path"])
    return live


def _read_parquet(content):
    """One plain, uncompressed page of 32-bit ids, and one of timestamps."""
    position, columns = len(b"PAR1"), []
    for code in "iq":
        header, position = _read_thrift(content, position)
        columns.append(struct.unpack_from(f"<{header[5][1]}{code}", content, position))
        position += header[3]
    ids, microseconds = columns
    times = (f"{EPOCH + timedelta(microseconds=us):%Y-%m-%d %H:%M:%S.%f}" for us in microseconds)
    return zip(ids, times, strict=True)


def _read_thrift(content, position):
    """A compact struct of integers and structs, by field id, and where it ends."""
    fields, field_id = {}, 0
    while tag := content[position]:
        field_id += tag >> 4
        read = _read_thrift if tag & 15 == 12 else _read_integer
        fields[field_id], position = read(content, position + 1)
    return fields, position + 1


def _read_integer(content, position):
    end = next(at for at in range(position, len(content)) if content[at] < 128) + 1
    zigzag = sum((byte & 127) << 7 * index for index, byte in enumerate(content[position:end]))
    return (zigzag >> 1) ^ -(zigzag & 1), end
