"""Logs that Spark, Databricks and delta-rs wrote are read as delta-rs reads them.

DELTA_LOGS_DIR holds logs.tar.gz, with a folder for each table, and expected.json.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

BINARY = Path(os.environ.get("LAKESYNC_BINARY", Path(__file__).parents[2] / "build/lakesync"))
DIRECTORY = os.environ.get("DELTA_LOGS_DIR")


def age(log):
    """Leaves no checksum, and no commit before the newest checkpoint."""
    newest = max((file.name[:20] for file in log.glob("[0-9]*.checkpoint*")), default="")
    commits = log.glob("[0-9]" * 20 + ".json")
    for file in [*log.glob("*.crc"), *(file for file in commits if file.name[:20] < newest)]:
        file.unlink()


@pytest.mark.skipif(not DIRECTORY, reason="DELTA_LOGS_DIR is not set")
@pytest.mark.parametrize("is_aged", [False, True], ids=["as_written", "after_a_month"])
def test_heads_and_definitions_agree(tmp_path, is_aged):
    expected = json.loads(Path(DIRECTORY, "expected.json").read_text())
    tables = tmp_path / "Tables"
    tables.mkdir()
    subprocess.run(["tar", "-xzf", Path(DIRECTORY, "logs.tar.gz"), "-C", tables], check=True)
    for log in tables.glob("*/_delta_log") if is_aged else []:
        age(log)

    program = BINARY.resolve().parent / "tests/read_log"
    found = json.loads(subprocess.check_output([program], cwd=tmp_path))

    assert expected and found.keys() == expected.keys()
    for name, table in found.items():
        table["features"].sort()
        assert table == expected[name] | {"trouble": None}, name
