"""No false green: a failed or unreadable table result never ends as `succeeded`."""

import pytest

from harness import failure_of, outcomes_of, tables_of, wait_until
from harness.deadlines import time_out
from simulator.faults import ALWAYS, rewrite

ROW = b'{"tableName":"orders","status":"Success"}'
UNREADABLE = {
    "nothing": b"",
    "null": None,
    "a web page": b"<html>Please sign in</html>",
    "no value": {},
    "null value": {"value": None},
    "value is an object": {"value": {}},
    "a row is a number": {"value": [1]},
    "a row has no name": {"value": [{"status": "Success"}]},
    "trailing junk": b'{"value":[%b]}]' % ROW,
    "two values": b'{"value":[],"value":[{"tableName":"orders","status":"Failure"}]}',
}


def test_a_failed_table_inside_a_successful_answer_fails_the_job(flow, service, lakehouse):
    lakehouse.tables["returns"].fail("AdalRetryException")

    job = service.sync(lakehouse)

    error = failure_of(job)
    assert error["code"] == "tables_failed"
    assert "returns" in error["message"]
    assert "AdalRetryException" in error["message"]
    assert "owner" in error["hint"]
    assert outcomes_of(job) == {"orders": "refreshed", "returns": "failed"}
    assert tables_of(job)["returns"]["error"]["code"] == "AdalRetryException"
    assert len(lakehouse.refreshes) == 1, "trying again cannot renew the owner's sign-in"


@pytest.mark.parametrize("state", ["tableSyncState", "sqlSyncState"])
def test_either_legacy_state_can_fail_a_table(start_service, lakehouse, state):
    lakehouse.legacy_failure_state = state
    lakehouse.tables["returns"].fail("AdalRetryException")
    job = start_service(LAKESYNC_REFRESH_API="legacy").sync(lakehouse)
    assert failure_of(job)["code"] == "tables_failed"


def test_a_table_that_fails_once_is_tried_again(flow, service, lakehouse):
    lakehouse.tables["returns"].fail(times=1)
    job = service.sync(lakehouse)
    assert job["status"] == "succeeded"
    assert lakehouse.caught_up()
    assert outcomes_of(job) == {"orders": "refreshed", "returns": "refreshed"}


def test_a_table_that_keeps_failing_gets_three_tries(service, lakehouse):
    lakehouse.tables["returns"].fail()
    job = service.sync(lakehouse)
    assert failure_of(job)["code"] == "tables_failed"
    assert outcomes_of(job) == {"orders": "refreshed", "returns": "failed"}
    assert len(lakehouse.refreshes) == 3


def test_not_run_after_a_failure_is_still_a_failure(service, lakehouse):
    lakehouse.tables["returns"].fail(times=1, then_not_run=True)
    job = service.sync(lakehouse)
    assert not lakehouse.caught_up()
    assert failure_of(job)["code"] == "tables_failed"
    assert outcomes_of(job)["returns"] == "failed"


def test_a_status_that_we_do_not_know_is_a_failure(service, sim, lakehouse):
    rows = {"value": [{"tableName": "orders", "status": "Deferred"}]}
    sim.inject("refresh", rewrite(body=rows), ALWAYS)
    job = service.sync(lakehouse)
    assert failure_of(job)["code"] == "tables_failed"
    assert tables_of(job)["orders"]["fabric_status"] == "Deferred"


def test_a_row_without_a_status_is_a_failure(service, sim, lakehouse):
    sim.inject("refresh", rewrite(body={"value": [{"tableName": "orders"}]}), ALWAYS)
    error = failure_of(service.sync(lakehouse))
    assert error["code"] in ("tables_failed", "bad_upstream_response")


@pytest.mark.parametrize("body", UNREADABLE.values(), ids=UNREADABLE)
def test_an_unreadable_report_fails_the_job(service, sim, lakehouse, body):
    sim.inject("refresh", rewrite(body=body), ALWAYS)
    assert failure_of(service.sync(lakehouse))["code"] == "bad_upstream_response"


def test_a_successful_operation_without_rows_fails_the_job(service, sim, lakehouse):
    lakehouse.post_hold_seconds = 0
    sim.inject("result", rewrite(body={"status": "Succeeded"}), ALWAYS)
    assert failure_of(service.sync(lakehouse))["code"] == "bad_upstream_response"


@pytest.mark.parametrize(
    "members",
    [
        {},
        {"operationInformation": [{}]},
        {"operationInformation": [{"progressDetail": {"tablesSyncStatus": "none"}}]},
    ],
)
def test_a_successful_batch_without_rows_fails_the_job(start_service, sim, lakehouse, members):
    batch = {"batchId": lakehouse.id, "progressState": "success", **members}
    sim.inject("legacy_refresh", rewrite(body=batch), ALWAYS)
    sim.inject("batch", rewrite(status=200, body=batch), ALWAYS)
    job = start_service(LAKESYNC_REFRESH_API="legacy").sync(lakehouse)
    assert failure_of(job)["code"] == "bad_upstream_response"


def test_an_operation_in_an_unknown_state_is_not_a_success(service, sim, lakehouse):
    lakehouse.post_hold_seconds = 0
    polls = sim.inject("operation", rewrite(body={"status": "Paused"}), ALWAYS)
    job_id = service.submit(lakehouse)
    wait_until(lambda: len(polls.calls) > 1, "the operation to be polled again")
    assert time_out(service, job_id)["status"] == "failed"
