"""Fabric may say NotRun of a table that it failed to sync. No later job may take that for green."""

import time

import pytest

from harness import failure_of, outcomes_of, tables_of, target_of, wait_until
from harness.queueing import enqueue, occupy
from simulator.faults import ALWAYS, Response, lost_answer, rewrite, storage_error


@pytest.fixture
def lakehouse(workspace):
    return workspace.add_lakehouse("gold")


@pytest.fixture
def table(lakehouse):
    """Behind. Its next sync fails, and later ones pass over it."""
    table = lakehouse.add_table("orders", synced=True)
    table.write()
    table.fail(times=1, then_not_run=True)
    return table


def failing_of(service):
    [endpoint] = service.get("/endpoints").json["endpoints"]
    return [each["name"] for each in endpoint["failing_tables"]]


def warnings_of(job):
    return [each["code"] for each in target_of(job)["warnings"]]


@pytest.mark.parametrize("fault", [lost_answer, rewrite(body=b"<html>")], ids=["lost", "garbled"])
@pytest.mark.parametrize("members", [{}, {"tables": ["orders"]}], ids=["all", "named"])
def test_a_failure_in_an_unseen_report_fails_the_retry_too(
    service, sim, lakehouse, table, fault, members
):
    sim.inject("refresh", fault)
    failure_of(service.sync(lakehouse))
    assert outcomes_of(service.sync(lakehouse, **members)) == {"orders": "stale"}
    assert failing_of(service) == ["orders"]


def test_it_fails_a_job_that_was_not_in_that_refresh(service, sim, lakehouse, table):
    sim.inject("refresh", lost_answer)
    first = occupy(service, lakehouse)
    second = enqueue(service, lakehouse)
    service.post(f"/jobs/{first}/cancel")
    lakehouse.release()
    assert outcomes_of(service.finished(second)) == {"orders": "stale"}


@pytest.mark.store
def test_tables_are_checked_once_after_an_unseen_report(service, sim, lakehouse):
    lakehouse.add_table("idle", synced=True)
    sim.inject("refresh", lost_answer)
    for _ in range(3):
        assert service.sync(lakehouse)["status"] == "succeeded"
    assert len(sim.calls("list")) == 1


def test_a_refused_refresh_hides_nothing(service, sim, lakehouse):
    lakehouse.add_table("idle", synced=True)
    sim.inject("refresh", Response(403, {"errorCode": "InsufficientPrivileges"}))
    failure_of(service.sync(lakehouse))
    assert service.sync(lakehouse)["status"] == "succeeded"
    assert not sim.calls("list")


def test_a_table_that_was_proved_stale_stays_so_until_it_syncs(service, lakehouse, table):
    table.heal()
    table.skip()
    assert outcomes_of(service.sync(lakehouse, verify="onelake")) == {"orders": "stale"}
    assert outcomes_of(service.sync(lakehouse)) == {"orders": "stale"}
    table.heal()
    assert outcomes_of(service.sync(lakehouse)) == {"orders": "refreshed"}
    assert failing_of(service) == []


def test_a_write_during_the_last_sync_is_not_taken_as_synced(service, lakehouse, table):
    table.heal()
    job_id = occupy(service, lakehouse)
    table.write()
    beyond_skew = time.time() + 3
    wait_until(lambda: time.time() > beyond_skew)
    lakehouse.release()
    service.finished(job_id)
    table.fail(times=1, then_not_run=True)

    assert outcomes_of(service.sync(lakehouse)) == {"orders": "failed"}
    assert not lakehouse.caught_up()


def test_a_failed_recreate_does_not_pass_for_done(service, lakehouse):
    table = lakehouse.add_table("orders", synced=True)
    table.fail(times=1)
    job = service.sync(lakehouse, tables=["orders"], recreate_tables=True)
    assert (job["status"], table.recreations) == ("failed", 0)
    assert warnings_of(job) == ["not_recreated"]


def test_a_table_that_never_synced_does_not_arrive_by_being_passed_over(service, lakehouse):
    lakehouse.add_table("orders").fail("DeltaTableNotFound", times=1, then_not_run=True)
    assert outcomes_of(service.sync(lakehouse, tables=["orders"])) == {"orders": "missing"}
    assert outcomes_of(service.sync(lakehouse, tables=["orders"])) == {"orders": "missing"}


def test_a_named_table_without_any_sync_draws_a_warning(service, lakehouse):
    lakehouse.add_table("orders").skip()
    assert warnings_of(service.sync(lakehouse, tables=["orders"])) == ["freshness_unknown"]


def test_an_outage_of_onelake_does_not_hide_a_failure_in_a_lost_report(
    service, sim, lakehouse, table
):
    sim.inject("refresh", lost_answer)
    outage = sim.inject("list", storage_error(503, "ServerBusy"))
    assert outcomes_of(service.sync(lakehouse)) == {"orders": "stale"}
    assert outage.calls
    assert outcomes_of(service.sync(lakehouse)) == {"orders": "stale"}


@pytest.mark.store
def test_a_doubt_outlasts_a_job_that_could_not_look(service, sim, lakehouse, table):
    sim.inject("refresh", lost_answer)
    refusal = sim.inject("list", storage_error(403, "Forbidden"), ALWAYS)
    assert warnings_of(service.sync(lakehouse)) == ["freshness_unknown"]
    refusal.clear()
    assert outcomes_of(service.sync(lakehouse)) == {"orders": "stale"}


def test_a_table_that_onelake_showed_to_be_missing_stays_so(service, lakehouse):
    table = lakehouse.add_table("orders")
    table.overlooked = True
    assert outcomes_of(service.sync(lakehouse, verify="onelake")) == {"orders": "missing"}
    assert outcomes_of(service.sync(lakehouse)) == {"orders": "missing"}
    table.overlooked = False
    assert outcomes_of(service.sync(lakehouse)) == {"orders": "refreshed"}


def test_a_table_that_was_taken_for_dropped_fails_again_when_it_is_back(
    service, sim, lakehouse, table
):
    failure_of(service.sync(lakehouse))
    table.overlooked = True
    sim.inject("list", storage_error(403, "Forbidden"), ALWAYS)
    assert warnings_of(service.sync(lakehouse)) == ["freshness_unknown"]
    table.overlooked = False
    assert outcomes_of(service.sync(lakehouse)) == {"orders": "failed"}


@pytest.mark.parametrize("verify", ["fabric", "onelake"])
def test_a_failing_table_that_the_report_omits_is_missing(service, lakehouse, table, verify):
    failure_of(service.sync(lakehouse))
    table.overlooked = True

    job = service.sync(lakehouse, verify=verify)

    assert (job["summary"]["tables"], job["summary"]["missing"]) == (1, 1)
    assert tables_of(job)["orders"]["delta_version"] == table.version
    assert service.sync(lakehouse, ignore_tables=["orders"])["status"] == "succeeded"
    table.overlooked = False
    assert outcomes_of(service.sync(lakehouse)) == {"orders": "failed"}


@pytest.mark.store
def test_a_dropped_one_stops_failing_with_a_warning_if_onelake_is_closed(
    service, sim, lakehouse, table
):
    failure_of(service.sync(lakehouse))
    lakehouse.drop_table("orders")
    sim.inject("list", storage_error(403, "Forbidden"), ALWAYS)

    job = service.sync(lakehouse)

    assert (job["status"], warnings_of(job)) == ("succeeded", ["freshness_unknown"])
    assert failing_of(service) == []
