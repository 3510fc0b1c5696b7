"""only_changed spares refreshes, and is never a way to a false green."""

import time

import pytest

from harness import failure_of, outcomes_of, tables_of, wait_until
from harness.onelake import FORBIDDEN, lists_log, verdict_on, verify
from harness.queueing import scopes_of
from harness.watches import endpoint_of
from simulator.faults import ALWAYS, fabric_error, lost_answer
from simulator.formats import new_id


@pytest.fixture
def sync_changed(service, lakehouse):
    """After a first job: runs another, and gives it with the scopes of its refreshes."""
    assert verify(service, lakehouse)["status"] == "succeeded"

    def run(**members):
        begun = len(lakehouse.refreshes)
        job = service.sync(lakehouse, only_changed=True, **members)
        return job, scopes_of(lakehouse.refreshes[begun:])

    return run


def test_a_first_job_refreshes_all(service, lakehouse):
    job = service.sync(lakehouse, only_changed=True)
    assert (job["status"], scopes_of(lakehouse.refreshes)) == ("succeeded", ["all"])
    assert job["request"]["only_changed"]


@pytest.mark.store
def test_no_change_takes_two_probes_a_table_and_no_refresh(sync_changed, sim):
    before = len(sim.calls("list", "head_blob", "get_blob"))
    job, scopes = sync_changed()
    assert (job["status"], scopes) == ("succeeded", [])
    assert verdict_on(job, "orders") == ("unchanged", "consistent", 1)
    calls = sim.calls("list", "head_blob", "get_blob")[before:]
    assert not any(lists_log(call) for call in calls if call.route == "list")
    assert [call.route for call in calls if call.route != "list"] == ["head_blob"] * 4


@pytest.mark.parametrize(("count", "is_full"), [(1, False), (25, False), (26, True)])
def test_a_refresh_names_up_to_25_changed_tables(sync_changed, lakehouse, count, is_full):
    tables = [lakehouse.add_table(f"t{number}") for number in range(count)]
    assert sync_changed()[1] == ["all"], "new tables take a full one"
    for table in tables:
        table.write()
    job, scopes = sync_changed()
    assert scopes == ["all" if is_full else {table.name for table in tables}]
    assert (job["status"], job["summary"]["refreshed"]) == ("succeeded", count)
    assert lakehouse.caught_up()
    assert sync_changed()[1] == []


def test_a_dropped_table_takes_one_full_refresh(sync_changed, lakehouse):
    lakehouse.drop_table("returns")
    job, scopes = sync_changed()
    assert (job["status"], scopes, list(tables_of(job))) == ("succeeded", ["all"], ["orders"])
    assert sync_changed()[1] == []


def test_a_table_recreated_at_the_same_version_is_refreshed(sync_changed, lakehouse):
    version = lakehouse.tables["returns"].version
    lakehouse.drop_table("returns")
    assert lakehouse.add_table("returns").write() == version
    job, scopes = sync_changed()
    assert (outcomes_of(job)["returns"], len(scopes)) == ("refreshed", 1)
    assert lakehouse.caught_up()


def test_a_cleaned_log_hides_no_commit(sync_changed, lakehouse):
    orders = lakehouse.tables["orders"]
    orders.clean_up(before=orders.write_many(3))
    assert sync_changed()[1] == [{"orders"}]
    assert lakehouse.caught_up()


def test_an_unreadable_table_is_refreshed_every_time(sync_changed, sim, lakehouse):
    for route in ("list", "head_blob", "get_blob"):
        sim.inject(
            route, FORBIDDEN, ALWAYS, lambda call: "returns" in call.path + call.query_string
        )
    for _ in range(2):
        lakehouse.tables["returns"].write()
        job, _ = sync_changed()
        assert verdict_on(job, "returns")[:2] == ("refreshed", "reported")
        assert lakehouse.caught_up()


def test_a_failing_table_keeps_failing_until_it_syncs(sync_changed, lakehouse):
    orders = lakehouse.tables["orders"]
    orders.write(at=time.time() + 5)  # Clearly after its last sync.
    orders.fail("AdalRetryException", times=1, then_not_run=True)
    for _ in range(2):
        assert "orders" in failure_of(sync_changed()[0])["message"]
    orders.heal()
    assert sync_changed()[0]["status"] == "succeeded"
    assert lakehouse.caught_up()


def test_a_lost_report_unsettles_every_table(sync_changed, service, sim, lakehouse):
    lakehouse.tables["orders"].fail("AdalRetryException", times=1, then_not_run=True)
    lakehouse.tables["orders"].write(at=time.time() + 5)  # Clearly after its last sync.
    sim.inject("refresh", lost_answer)
    service.sync(lakehouse)
    assert "orders" in failure_of(sync_changed()[0])["message"]


def test_a_write_while_heads_are_read_is_not_lost(sync_changed, service, sim, lakehouse):
    hang = sim.hang("head_blob")
    job_id = service.submit(lakehouse, only_changed=True)
    wait_until(lambda: hang.calls, "a probe")
    lakehouse.tables["orders"].write()
    hang.clear()
    service.finished(job_id)
    assert sync_changed()[0]["status"] == "succeeded"
    assert lakehouse.caught_up()


def test_a_write_during_the_refresh_is_left_to_the_next_job(sync_changed, service, lakehouse):
    lakehouse.tables["orders"].write()
    lakehouse.hold()
    job_id = service.submit(lakehouse, only_changed=True)
    wait_until(lambda: lakehouse.running, "the refresh to begin")
    lakehouse.tables["orders"].write()
    lakehouse.release()
    assert service.finished(job_id)["status"] == "succeeded"
    assert sync_changed()[1] == [{"orders"}]
    assert lakehouse.caught_up()


def test_evidence_never_rises_without_a_new_proof(sync_changed, sim, lakehouse):
    lakehouse.engine = "V2"
    job, scopes = sync_changed(min_evidence="verified")
    assert (verdict_on(job, "orders")[1], len(scopes)) == ("verified", 1)
    queries = len(sim.sql.queries)
    job, scopes = sync_changed(min_evidence="verified")
    assert (verdict_on(job, "orders")[1], scopes, len(sim.sql.queries)) == ("verified", [], queries)


def test_settled_tables_keep_their_findings(sync_changed, lakehouse):
    lakehouse.add_table("events", columns={"id": "long", "at": "timestamp_ntz"})
    sync_changed()
    job, scopes = sync_changed(fail_on_findings=True)
    assert (failure_of(job)["code"], scopes) == ("tables_incompatible", [])


def test_an_ignored_table_causes_no_refresh(sync_changed, lakehouse):
    lakehouse.tables["returns"].write()
    job, scopes = sync_changed(ignore_tables=["returns"])
    assert (job["status"], scopes, outcomes_of(job)["returns"]) == ("succeeded", [], "unverified")
    assert sync_changed()[1] == [{"returns"}]


def test_a_forgotten_endpoint_is_refreshed_whole(sync_changed, service, lakehouse):
    assert service.send("DELETE", f"/endpoints/{lakehouse.endpoint_id}").reply().status == 200
    assert sync_changed()[1] == ["all"]


def test_only_a_refresh_clears_an_endpoints_fault(sync_changed, service, sim, lakehouse):
    refusal = sim.inject("refresh", fabric_error(403, "InsufficientPrivileges"), ALWAYS)
    service.sync(lakehouse)
    assert failure_of(sync_changed()[0])["code"] == "permission_denied"
    assert endpoint_of(service, lakehouse)["health"] == "failing"
    refusal.clear()
    assert len(sync_changed()[1]) == 1
    assert (endpoint_of(service, lakehouse)["health"], sync_changed()[1]) == ("healthy", [])


def test_a_new_endpoint_inherits_no_pass(sync_changed, lakehouse):
    lakehouse.endpoint_id = new_id()
    for table in lakehouse.tables.values():
        table.endpoint_version = None
    assert sync_changed()[1] == ["all"]
    assert lakehouse.caught_up()
