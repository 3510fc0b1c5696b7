"""verify=sql holds a table's columns against sys.columns, on either engine."""

import pytest

from harness import failure_of, outcomes_of, tables_of, target_of, wait_until
from harness.onelake import FORBIDDEN
from harness.queueing import occupy
from simulator.faults import ALWAYS

COLUMNS = {"id": "long", "total": "double"}


@pytest.fixture(params=["V1", "V2"])
def lakehouse(request, workspace):
    return workspace.add_lakehouse("gold", engine=request.param)


@pytest.fixture
def orders(lakehouse):
    return lakehouse.add_table("orders", columns=COLUMNS, synced=True)


@pytest.fixture
def hasty(start_service):
    """A service that soon gives up on an endpoint."""
    return start_service(LAKESYNC_SQL_WAIT="1s")


def alter_unnoticed(table, columns):
    """Fabric will say Success and show the new version, but keep the old columns."""
    table.columns_version = table.version
    table.alter(columns=columns)


def complaint_of(job):
    assert failure_of(job)["code"] == "tables_failed"
    table = tables_of(job)["orders"]
    assert (table["outcome"], table["error"]["code"]) == ("stale", "schema_behind")
    return table["error"]["message"]


def column_queries(sim):
    return [query for query in sim.sql.queries if "sys.columns" in query]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({**COLUMNS, "discount": "double"}, "lacks the column discount"),
        ({"id": "long"}, "still has the column total"),
        ({"id": "long", "Total": "double"}, "column Total, and still has the column total"),
    ],
    ids=["added", "dropped", "renamed"],
)
def test_a_schema_change_that_has_not_arrived_is_stale(hasty, lakehouse, orders, columns, words):
    assert hasty.sync(lakehouse, verify="sql")["status"] == "succeeded"
    alter_unnoticed(orders, columns)
    assert words in complaint_of(hasty.sync(lakehouse, verify="sql"))


@pytest.mark.store
def test_it_fails_later_jobs_until_sql_shows_the_column(hasty, lakehouse, orders):
    alter_unnoticed(orders, {**COLUMNS, "discount": "double"})
    complaint_of(hasty.sync(lakehouse, verify="sql"))
    assert "discount" in complaint_of(hasty.sync(lakehouse))
    orders.columns_version = None
    assert outcomes_of(hasty.sync(lakehouse)) == {"orders": "unchanged"}
    assert hasty.get("/endpoints").json["endpoints"][0]["failing_tables"] == []


def test_columns_that_cannot_be_compared_do_not_meet_min_evidence(service, sim, lakehouse, orders):
    alter_unnoticed(orders, {**COLUMNS, "discount": "double"})
    sim.inject("get_blob", FORBIDDEN, times=ALWAYS)
    job = service.sync(lakehouse, min_evidence="visible")
    assert outcomes_of(job) == {"orders": "unverified"}
    assert "columns cannot be compared" in tables_of(job)["orders"]["error"]["message"]


def test_a_column_that_arrives_late_is_waited_for(service, sim, lakehouse, orders):
    alter_unnoticed(orders, {**COLUMNS, "discount": "double"})
    job_id = service.submit(lakehouse, verify="sql")
    wait_until(lambda: len(column_queries(sim)) >= 2, "the columns to be asked for again")
    orders.columns_version = None
    assert service.finished(job_id)["status"] == "succeeded"


@pytest.mark.store
def test_columns_that_have_arrived_are_not_asked_for_again(service, sim, lakehouse, orders):
    assert service.sync(lakehouse, verify="sql")["status"] == "succeeded"
    asked = len(column_queries(sim))
    orders.write()
    assert service.sync(lakehouse, verify="sql")["status"] == "succeeded"
    assert len(column_queries(sim)) == asked > 0


def test_columns_without_a_sql_type_are_not_awaited_and_odd_names_match(service, lakehouse):
    names = ["a]b", "[c]", "d, e", 'f"g', " h ", "größe", "i.j"]
    lakehouse.add_table("orders", columns={"at": "timestamp_ntz", **dict.fromkeys(names, "string")})
    job = service.sync(lakehouse, verify="sql")
    assert (job["status"], target_of(job)["warnings"]) == ("succeeded", [])


def test_an_endpoint_with_the_columns_of_a_later_commit_passes(service, lakehouse, orders):
    orders.write()
    job_id = occupy(service, lakehouse, verify="sql")
    orders.alter(columns={"id": "long", "amount": "double"})
    orders.catch_up()
    lakehouse.release()
    assert service.finished(job_id)["status"] == "succeeded"


def test_a_result_that_is_cut_short_is_continued(hasty, sim, lakehouse, orders):
    sim.sql.rows_max = 2
    for name in "abcd":
        lakehouse.add_table(name, columns={name: "long"})
    alter_unnoticed(orders, {"id": "long"})
    outcomes = outcomes_of(hasty.sync(lakehouse, verify="sql"))
    assert outcomes == {**dict.fromkeys("abcd", "refreshed"), "orders": "stale"}
