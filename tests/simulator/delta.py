"""The files of a Delta log, as Spark leaves them."""

import json
import re
from dataclasses import dataclass, field, replace

from .formats import new_id
from .lake import Node, Repeated

CHECKPOINT_EVERY = 10
READER_FEATURES = {
    *("columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint"),
    *("vacuumProtocolCheck", "variantType", "variantShredding", "catalogManaged"),
}


@dataclass(frozen=True)
class Definition:
    """What a table's metaData and protocol actions say."""

    columns: dict = field(default_factory=lambda: {"id": "integer"})  # Delta's types, by name.
    features: tuple = ()
    properties: dict = field(default_factory=dict)
    id: str = field(default_factory=new_id)

    def altered(self, columns=None, features=None, properties=None):
        """Columns and features are replaced, and properties are added."""
        return replace(
            self,
            columns=dict(self.columns if columns is None else columns),
            features=tuple(self.features if features is None else features),
            properties=self.properties | (properties or {}),
        )

    def after(self, commit):
        """With the columns that someone else's commit sets, if it can be read."""
        try:
            actions = map(json.loads, commit[:].splitlines())
            metadata = next(action["metaData"] for action in actions if "metaData" in action)
            fields = json.loads(metadata["schemaString"])["fields"]
            columns = {column["name"]: column["type"] for column in fields}
            return self.altered(columns, properties=metadata.get("configuration"))
        except (StopIteration, ValueError, KeyError, TypeError):
            return self

    @property
    def shape(self):
        """What the endpoint must follow. Other properties mean nothing to it."""
        return self.columns, self.features, self.properties.get("delta.columnMapping.mode", "none")

    @property
    def metadata(self):
        fields = [
            {"name": name, "type": kind, "nullable": True, "metadata": {}}
            for name, kind in self.columns.items()
        ]
        return {
            "id": self.id,
            "format": {"provider": "parquet", "options": {}},
            "schemaString": json.dumps({"type": "struct", "fields": fields}),
            "partitionColumns": [],
            "configuration": self.properties,
        }

    @property
    def protocol(self):
        if not self.features:
            return {"minReaderVersion": 1, "minWriterVersion": 2}
        protocol = {"minReaderVersion": 1, "minWriterVersion": 7, "writerFeatures": self.features}
        if for_readers := [name for name in self.features if name in READER_FEATURES]:
            protocol |= {"minReaderVersion": 3, "readerFeatures": for_readers}
        return protocol


def commit_name(version):
    return f"{version:020d}.json"


def parse_commit_path(path):
    """The schema (or None), table and version of a commit's path; None for any other path."""
    match = re.fullmatch(r"Tables/(?:([^/]+)/)?([^/]+)/_delta_log/(\d{20})\.json", path)
    return match and (match[1], match[2], int(match[3]))


def log_files(version, changes_data, at, definition=None):
    """What one commit adds to the log, by name. A Parquet checkpoint has no real content."""
    definition = definition or Definition()
    files = {
        commit_name(version): _lines(_actions(version, changes_data, at, definition)),
        f"{version:020d}.crc": _checksum(definition),
    }
    if version and version % CHECKPOINT_EVERY == 0:
        files[f"{version:020d}.checkpoint.parquet"] = b"PAR1"
        files[f"{version - 4:020d}.{version:020d}.compacted.json"] = b"{}\n"
        files["_last_checkpoint"] = json.dumps({"version": version, "size": 3}).encode()
    return files


def alteration_files(version, at, before, after):
    """The same for an ALTER TABLE."""
    operation = "SET TBLPROPERTIES" if before.columns == after.columns else "CHANGE COLUMN"
    actions = [{"commitInfo": {"timestamp": int(at * 1000), "operation": operation}}]
    if after.features != before.features:
        actions.append({"protocol": after.protocol})
    actions.append({"metaData": after.metadata})
    return {commit_name(version): _lines(actions), f"{version:020d}.crc": _checksum(after)}


def checkpoint_files(version, kind, definition):
    """A "multi-part" checkpoint, or a "v2" one in JSON, and the file that points at it."""
    start, hint = f"{version:020d}.checkpoint", {"version": version, "size": 3}
    if kind == "multi-part":
        files = {f"{start}.{part:010d}.{2:010d}.parquet": b"PAR1" for part in (1, 2)}
        hint["parts"] = 2
    else:
        assert kind == "v2", kind
        name = f"{start}.{new_id()}.json"
        actions = [{"checkpointMetadata": {"version": version}}]
        actions += [{"protocol": definition.protocol}, {"metaData": definition.metadata}]
        files, hint["v2Checkpoint"] = {name: _lines(actions)}, {"path": name}
    return files | {"_last_checkpoint": json.dumps(hint).encode()}


def conversion_log(error=None):
    """What OneLake notes of its last try to present an Iceberg table as a Delta table."""
    fields = {"Status": "Failed" if error else "Succeeded", "Timestamp (UTC)": "2026-01-05 10:00"}
    if error:
        fields |= {"Error Code": "Unsupported", "Error Category": "USER", "Error Details": error}
    return "".join(f"{name + ':':<20}{value}\r\n" for name, value in fields.items()).encode()


@dataclass(frozen=True)
class CommitRun:
    """Consecutive commits, each made only when it is asked for."""

    versions: range
    changes_data: bool
    at: float
    definition: Definition

    def __len__(self):
        return len(self.versions)

    def names(self, start, end):
        return map(commit_name, self.versions[start:end])

    def find(self, name):
        if not re.fullmatch(r"\d{20}\.json", name) or int(name[:20]) not in self.versions:
            return None
        version = int(name[:20])
        content = _lines(_actions(version, self.changes_data, self.at, self.definition))
        return Node(self.at, content, etag=f"0x{int(self.at * 10**7):X}{version:X}")


def large_commit(size, changes_data, one_line=False):
    """About `size` bytes of an OPTIMIZE. If it changes data, only its last line says so."""
    start = b'{"commitInfo":{"operation":"OPTIMIZE"}}\n'
    end = b'"dataChange":%s}}\n' % json.dumps(changes_data).encode()
    if one_line:
        start += b'{"add":{"path":"part.parquet","stats":"'
        unit, end = rb"{\"dataChange\":true}\\", b'",' + end
    else:
        stats = json.dumps({"minValues": {f"column{number}": 0 for number in range(100)}})
        file = {"path": "part.parquet", "partitionValues": {}, "dataChange": False, "stats": stats}
        unit, end = json.dumps({"add": file}).encode() + b"\n", b'{"add":{"path":"last",' + end
    return Repeated(start, unit, size // len(unit), end)


def _lines(actions):
    return "".join(json.dumps(action) + "\n" for action in actions).encode()


def _checksum(definition):
    counts = {"tableSizeBytes": 1000, "numFiles": 1, "numMetadata": 1, "numProtocol": 1}
    return _lines([counts | {"metadata": definition.metadata, "protocol": definition.protocol}])


def _actions(version, changes_data, at, definition):
    at_ms = int(at * 1000)
    operation = "WRITE" if changes_data else "VACUUM END" if version % 2 == 0 else "OPTIMIZE"
    yield {"commitInfo": {"timestamp": at_ms, "operation": operation}}
    if version == 0:
        yield {"protocol": definition.protocol}
        yield {"metaData": definition.metadata}
    if operation == "OPTIMIZE":
        yield {"remove": {"path": f"part-{version - 1}.parquet", "dataChange": False}}
    if operation != "VACUUM END":
        file = {"path": f"part-{version}.parquet", "partitionValues": {}, "size": 1000}
        yield {"add": {**file, "modificationTime": at_ms, "dataChange": changes_data}}
