"""After a failure or a lost answer, the Delta logs are read whatever `verify` says."""

import pytest

from harness import failure_of, outcomes_of, tables_of, wait_until
from harness.onelake import FORBIDDEN, UNAVAILABLE, doubts_of, verdict_on
from harness.queueing import occupy
from simulator.faults import ALWAYS, lost_answer, rewrite, storage_error


def remembered_failures(service):
    [endpoint] = service.get("/endpoints").json["endpoints"]
    return [table["name"] for table in endpoint["failing_tables"]]


@pytest.fixture
def failed_once(service, lakehouse, idle):
    """`idle`, remembered as failing. From now on Fabric says NotRun."""
    idle.fail("AdalRetryException", times=1, then_not_run=True)
    service.sync(lakehouse)
    assert remembered_failures(service) == ["idle"]
    return idle


@pytest.mark.parametrize("level", ["fabric", "onelake"])
@pytest.mark.store
def test_a_failure_is_forgotten_if_nothing_was_written_since_the_last_sync(
    service, lakehouse, failed_once, level
):
    job = service.sync(lakehouse, verify=level)
    assert job["status"] == "succeeded"
    assert verdict_on(job, "idle")[:2] == ("unchanged", "consistent")
    assert tables_of(job)["idle"]["error"] is None
    assert remembered_failures(service) == []


@pytest.mark.parametrize("level", ["fabric", "onelake"])
def test_a_failure_stands_if_there_is_a_newer_commit(service, lakehouse, failed_once, level):
    failed_once.write()
    assert outcomes_of(service.sync(lakehouse, verify=level))["idle"] == "failed"
    assert remembered_failures(service) == ["idle"]


@pytest.mark.parametrize("answer", [FORBIDDEN, UNAVAILABLE, storage_error(404, "PathNotFound")])
def test_a_failure_stands_if_the_log_cannot_be_read(service, sim, lakehouse, failed_once, answer):
    sim.inject("list", answer, ALWAYS)
    assert failure_of(service.sync(lakehouse))["code"] == "tables_failed"
    assert remembered_failures(service) == ["idle"]


def test_a_failure_in_a_lost_answer_does_not_turn_green(flow, service, sim, lakehouse):
    lakehouse.tables["returns"].fail(times=1, then_not_run=True)
    sim.inject(flow.start, lost_answer)
    job = service.sync(lakehouse)
    assert not lakehouse.caught_up()
    assert failure_of(job)["code"] == "tables_failed"
    assert outcomes_of(job)["orders"] in ("refreshed", "unchanged")


@pytest.mark.store
def test_a_failure_in_an_answer_lost_to_a_crash_does_not_turn_green(service, lakehouse):
    lakehouse.tables["returns"].fail(times=1, then_not_run=True)
    job_id = occupy(service, lakehouse)
    service.kill()
    lakehouse.release()
    wait_until(lambda: not lakehouse.running)
    assert failure_of(service.start().finished(job_id))["code"] == "tables_failed"


def test_a_lost_answer_does_not_make_an_idle_table_stale(service, sim, lakehouse, idle):
    sim.inject("refresh", lost_answer)
    job = service.sync(lakehouse)
    assert job["status"] == "succeeded"
    assert verdict_on(job, "idle")[:2] == ("unchanged", "consistent")


def test_after_a_lost_answer_a_closed_onelake_only_warns(service, sim, lakehouse):
    sim.inject("refresh", rewrite(status=502))
    sim.inject("list", FORBIDDEN, ALWAYS)
    assert "was lost" in doubts_of(service.sync(lakehouse))
