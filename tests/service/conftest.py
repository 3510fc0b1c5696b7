import zlib

import pytest

from harness.fixtures import *  # noqa: F403


def pytest_collection_modifyitems(config, items):
    """A parallel run hands out tests in blocks. A fixed shuffle spreads a slow file over them."""
    if hasattr(config, "workerinput"):
        items.sort(key=lambda item: zlib.crc32(item.nodeid.encode()))


@pytest.fixture
def idle(lakehouse):
    """A table that was written two hours ago, and synced one hour ago."""
    return lakehouse.add_table("idle", synced=True)


@pytest.fixture
def skipped(lakehouse):
    """A table that has changed, and of which Fabric says NotRun."""
    table = lakehouse.tables["returns"]
    table.skip()
    return table
