import pytest

from harness.fixtures import *  # noqa: F403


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
