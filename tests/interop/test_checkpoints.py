"""The Parquet reader finds the actions in checkpoints that pyarrow and delta-rs write."""

import json
import os
import random
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from checkpoints import ENCODINGS, METADATA, PROTOCOL, PROTOCOL_TYPE, checkpoint

BINARY = Path(os.environ.get("LAKESYNC_BINARY", Path(__file__).parents[2] / "build/lakesync"))
MB = 1000 * 1000


def read(path):
    return json.loads(subprocess.check_output([BINARY.parent / "tests/read_checkpoint", path]))


def actions_of(result):
    assert result["trouble"] is None
    return result.get("metaData"), result.get("protocol")


@pytest.fixture
def path(tmp_path):
    yield tmp_path / "checkpoint.parquet"
    (tmp_path / "checkpoint.parquet").unlink()


@pytest.mark.parametrize("pages", ["1.0", "2.0"])
@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_codec_and_page_version(path, encoding, codec, pages):
    properties = {f"delta.key{n * n}": "v" * (n % 7) if n % 5 else None for n in range(300)}
    metadata = METADATA | {"configuration": properties}
    options = {"compression": codec, "data_page_version": pages, **ENCODINGS[encoding]}
    pq.write_table(
        checkpoint(1000, metadata), path, row_group_size=400, max_rows_per_page=70, **options
    )

    assert actions_of(read(path)) == (metadata, PROTOCOL)


@pytest.mark.parametrize(
    "options",
    [
        {"write_statistics": False},
        {"write_page_index": True},
        {"write_page_checksum": True},
        {"write_page_checksum": True, "data_page_version": "2.0"},
        {"use_compliant_nested_type": False},
    ],
    ids=str,
)
def test_other_choices_of_a_writer(path, options):
    pq.write_table(checkpoint(100), path, row_group_size=7, **options)

    assert actions_of(read(path)) == (METADATA, PROTOCOL)


def test_null_members_and_absent_actions_are_left_out(path):
    protocol = {"minReaderVersion": 1, "minWriterVersion": 2}
    pq.write_table(checkpoint(5, None, protocol), path)
    assert actions_of(read(path)) == (None, protocol)

    pq.write_table(checkpoint(5).select(["add"]), path)
    assert actions_of(read(path)) == (None, None)


@pytest.mark.parametrize("has_statistics, reads_max", [(True, 3), (False, 17)])
def test_a_checkpoint_of_100_mb_moves_under_2_mb(path, has_statistics, reads_max):
    rows, size = 1000 * 1000, 100
    noise = pa.py_buffer(random.Random(1).randbytes(rows * size))
    paths = pa.Array.from_buffers(pa.binary(size), rows, [None, noise])
    table = checkpoint(rows, paths=paths)
    pq.write_table(table, path, row_group_size=rows // 10, write_statistics=has_statistics)

    result = read(path)

    assert path.stat().st_size > 100 * MB
    assert actions_of(result) == (METADATA, PROTOCOL)
    assert result["bytes"] < 2 * MB
    assert result["reads"] <= reads_max


def test_a_footer_of_thousands_of_row_groups_is_read_in_parts(path):
    pq.write_table(checkpoint(3000), path, row_group_size=1)

    result = read(path)

    assert pq.read_metadata(path).serialized_size > 2 * MB
    assert actions_of(result) == (METADATA, PROTOCOL)
    assert result["reads"] < 12


def with_protocols(*protocols, kind=PROTOCOL_TYPE):
    return pa.table({"protocol": pa.array(protocols, kind)})


TEXT_VERSION = pa.struct({"minReaderVersion": pa.string()})
TROUBLES = {
    "Brotli": (checkpoint(3), {"compression": "brotli"}),
    "LZ4": (checkpoint(3), {"compression": "lz4"}),
    "more than one protocol": (with_protocols(PROTOCOL, PROTOCOL), {}),
    "not of the type": (with_protocols({"minReaderVersion": "1"}, kind=TEXT_VERSION), {}),
    "NUL": (checkpoint(3, METADATA | {"schemaString": "a\0b"}), {}),
    "over 2 MiB": (checkpoint(3, METADATA | {"schemaString": "a" * 3 * MB}), {}),
    "over 4096 entries": (checkpoint(3, METADATA | {"partitionColumns": ["a"] * 5000}), {}),
    "over 512 reads": (checkpoint(600), {"row_group_size": 1, "write_statistics": False}),
}


@pytest.mark.parametrize("reason", TROUBLES)
def test_what_cannot_be_read_says_why(path, reason):
    table, options = TROUBLES[reason]
    pq.write_table(table, path, **options)

    result = read(path)

    assert reason in result["trouble"]
    assert not result.keys() & {"metaData", "protocol"}


def test_a_changed_byte_fails_the_checksum(path):
    pq.write_table(checkpoint(3), path, compression="none", write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(b"long", b"byte"))

    assert "checksum" in read(path)["trouble"]


@pytest.mark.parametrize("properties", [{}, {"delta.enableDeletionVectors": "true"}], ids=str)
def test_a_checkpoint_of_delta_rs_agrees_with_its_commit(tmp_path, properties):
    rows = pa.table({"id": [1, 2], "year": [2025, 2026], "tags": [["a"], []]})
    write_deltalake(tmp_path, rows, partition_by=["year"], configuration=properties)
    DeltaTable(tmp_path).create_checkpoint()
    log = tmp_path / "_delta_log"
    commit = {}
    for line in (log / f"{0:020}.json").read_text().splitlines():
        commit |= json.loads(line)

    metadata, protocol = actions_of(read(log / f"{0:020}.checkpoint.parquet"))

    assert metadata == {name: commit["metaData"][name] for name in METADATA}
    assert protocol == commit["protocol"]
