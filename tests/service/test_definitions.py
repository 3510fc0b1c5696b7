"""A table's definition is read cheaply, and tells real changes from harmless ones."""

import pytest

from harness import outcomes_of
from harness.onelake import doubts_of, verdict_on, verify
from simulator.delta import commit_name

MAPPING = {"delta.columnMapping.mode": "name"}
RETENTION = {"delta.logRetentionDuration": "interval 60 days"}


def files_read_by_a_job(service, sim, lakehouse, table):
    before = len(sim.calls("get_blob", "head_blob"))
    assert verify(service, lakehouse)["status"] == "succeeded"
    calls = sim.calls("get_blob", "head_blob")[before:]
    return {
        (call.route, call.path.rpartition("/")[2]) for call in calls if table.folder in call.path
    }


def test_an_idle_table_costs_no_read_and_a_changed_one_only_what_is_new(service, sim, lakehouse):
    table = lakehouse.add_table("kept", synced=True)
    assert files_read_by_a_job(service, sim, lakehouse, table) == {("get_blob", f"{0:020d}.crc")}
    assert files_read_by_a_job(service, sim, lakehouse, table) == set()
    table.write()
    table.write()
    assert files_read_by_a_job(service, sim, lakehouse, table) == {
        ("head_blob", commit_name(0)),
        ("get_blob", commit_name(1)),
        ("get_blob", commit_name(2)),
    }


@pytest.mark.parametrize("checksums", [True, False])
@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        ({"properties": RETENTION}, "unchanged"),
        ({"properties": MAPPING}, "stale"),
        ({"properties": RETENTION, "columns": {"id": "long"}}, "stale"),
        ({"properties": RETENTION, "features": ["deletionVectors"]}, "stale"),
    ],
)
def test_only_table_properties_are_no_change(service, lakehouse, checksums, change, outcome):
    table = lakehouse.add_table("altered", synced=True, checksums=checksums)
    table.alter(**change)
    table.skip()
    assert outcomes_of(verify(service, lakehouse))["altered"] == outcome


def test_properties_are_a_change_if_the_definition_before_is_gone(service, lakehouse):
    table = lakehouse.add_table("altered", synced=True, checksums=False)
    table.clean_up(before=table.alter(properties=RETENTION))
    table.skip()
    assert outcomes_of(verify(service, lakehouse))["altered"] == "stale"


@pytest.fixture
def busy(lakehouse):
    """On the new engine, which says NotRun of it."""
    lakehouse.engine = "V2"
    table = lakehouse.add_table("busy", synced=True)
    table.skip()
    return table


def test_a_long_run_of_data_is_not_read_commit_by_commit(service, sim, lakehouse, busy):
    busy.write_many(520_000)
    busy.write()

    job = verify(service, lakehouse, tables=["busy"])

    assert verdict_on(job, "busy")[:2] == ("unchanged", "reported") and doubts_of(job)
    assert len(sim.calls("get_blob", "head_blob")) < 500


@pytest.mark.parametrize("before", [0, 1, 57])
@pytest.mark.parametrize("checksums", [True, False])
def test_a_change_of_schema_is_found_within_a_run_of_data(
    service, lakehouse, busy, before, checksums
):
    busy.checksums = checksums
    for _ in range(before):
        busy.write()
    busy.change_schema()
    busy.write_many(40)
    busy.write()
    assert outcomes_of(verify(service, lakehouse, tables=["busy"]))["busy"] == "stale"
