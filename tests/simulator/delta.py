"""The files of a Delta log, as Spark leaves them."""

import json
import re
from dataclasses import dataclass

from .formats import new_id
from .lake import Node, Repeated

CHECKPOINT_EVERY = 10
COLUMN = {"name": "id", "type": "integer", "nullable": True, "metadata": {}}


def commit_name(version):
    return f"{version:020d}.json"


def parse_commit_path(path):
    """The schema (or None), table and version of a commit's path; None for any other path."""
    match = re.fullmatch(r"Tables/(?:([^/]+)/)?([^/]+)/_delta_log/(\d{20})\.json", path)
    return match and (match[1], match[2], int(match[3]))


def log_files(version, changes_data, at):
    """What one commit adds to the log, by name. Only the commit itself has real content."""
    lines = [json.dumps(action) + "\n" for action in _actions(version, changes_data, at)]
    files = {commit_name(version): "".join(lines).encode(), f"{version:020d}.crc": b"{}"}
    if version and version % CHECKPOINT_EVERY == 0:
        files[f"{version:020d}.checkpoint.parquet"] = b"PAR1"
        files[f"{version - 4:020d}.{version:020d}.compacted.json"] = b"{}\n"
        files["_last_checkpoint"] = json.dumps({"version": version, "size": 3}).encode()
    return files


@dataclass(frozen=True)
class CommitRun:
    """Consecutive commits, each made only when it is asked for."""

    versions: range
    changes_data: bool
    at: float

    def __len__(self):
        return len(self.versions)

    def names(self, start, end):
        return map(commit_name, self.versions[start:end])

    def find(self, name):
        if not re.fullmatch(r"\d{20}\.json", name) or int(name[:20]) not in self.versions:
            return None
        version = int(name[:20])
        content = log_files(version, self.changes_data, self.at)[name]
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


def _actions(version, changes_data, at):
    at_ms = int(at * 1000)
    operation = "WRITE" if changes_data else "VACUUM END" if version % 2 == 0 else "OPTIMIZE"
    yield {"commitInfo": {"timestamp": at_ms, "operation": operation}}
    if version == 0:
        yield {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}
        yield {"metaData": _definition()}
    if operation == "OPTIMIZE":
        yield {"remove": {"path": f"part-{version - 1}.parquet", "dataChange": False}}
    if operation != "VACUUM END":
        file = {"path": f"part-{version}.parquet", "partitionValues": {}, "size": 1000}
        yield {"add": {**file, "modificationTime": at_ms, "dataChange": changes_data}}


def _definition():
    return {
        "id": new_id(),
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps({"type": "struct", "fields": [COLUMN]}),
        "partitionColumns": [],
        "configuration": {},
    }
