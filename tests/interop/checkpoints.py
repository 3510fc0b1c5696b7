"""Has pyarrow write Delta checkpoints. Run as a program, it writes the fuzzer's seeds."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

TEXTS = pa.list_(pa.string())
METADATA_TYPE = pa.struct(
    {
        "schemaString": pa.string(),
        "partitionColumns": TEXTS,
        "configuration": pa.map_(pa.string(), pa.string()),
    }
)
PROTOCOL_TYPE = pa.struct(
    {
        "minReaderVersion": pa.int32(),
        "minWriterVersion": pa.int32(),
        "readerFeatures": TEXTS,
        "writerFeatures": TEXTS,
    }
)
METADATA = {
    "schemaString": '{"type":"struct","fields":[{"name":"größe","type":"long"}]}',
    "partitionColumns": ["year", "yearly", ""],
    "configuration": {"delta.appendOnly": "true", "delta.a": None, "delta.b": "true"},
}
PROTOCOL = {
    "minReaderVersion": 3,
    "minWriterVersion": 7,
    "readerFeatures": [],
    "writerFeatures": ["appendOnly", "invariants"],
}


def sparse(kind, rows, at, value):
    """A column that is null but for one row."""
    return pa.chunked_array(
        [pa.nulls(at, kind), pa.array([value], kind), pa.nulls(rows - at - 1, kind)]
    )


def checkpoint(rows, metadata=METADATA, protocol=PROTOCOL, paths=None):
    paths = pa.array([f"part-{row}" for row in range(rows)]) if paths is None else paths
    return pa.table(
        {
            "metaData": sparse(METADATA_TYPE, rows, rows - 1, metadata),
            "add": pa.StructArray.from_arrays([paths], ["path"]),
            "protocol": sparse(PROTOCOL_TYPE, rows, rows // 2, protocol),
        }
    )


def encoded(strings):
    """The options for one of the DELTA encodings of strings, and the one of integers."""
    columns = {
        "metaData.schemaString": strings,
        "metaData.partitionColumns.list.element": strings,
        "metaData.configuration.key_value.key": strings,
        "metaData.configuration.key_value.value": strings,
        "protocol.minReaderVersion": "DELTA_BINARY_PACKED",
        "protocol.minWriterVersion": "DELTA_BINARY_PACKED",
        "protocol.readerFeatures.list.element": strings,
        "protocol.writerFeatures.list.element": strings,
    }
    return {"use_dictionary": False, "column_encoding": columns}


ENCODINGS = {
    "plain": {"use_dictionary": False},
    "plain_dictionary": {"version": "1.0"},
    "rle_dictionary": {},
    "delta_length": encoded("DELTA_LENGTH_BYTE_ARRAY"),
    "delta": encoded("DELTA_BYTE_ARRAY"),
}


def write_seeds(folder):
    folder.mkdir(exist_ok=True)
    for encoding, codec, pages in [
        ("plain", "none", "1.0"),
        ("rle_dictionary", "none", "2.0"),
        ("delta", "none", "2.0"),
        ("plain_dictionary", "snappy", "1.0"),
        ("delta_length", "gzip", "1.0"),
        ("plain", "zstd", "2.0"),
    ]:
        pq.write_table(
            checkpoint(20),
            folder / f"{encoding}_{codec}.parquet",
            compression=codec,
            data_page_version=pages,
            store_schema=False,
            write_statistics=codec == "snappy",
            **ENCODINGS[encoding],
        )


if __name__ == "__main__":
    write_seeds(Path(__file__).parents[1] / "fuzz/seeds/checkpoint")
