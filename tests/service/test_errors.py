"""Lasting faults end a job at once with cause and hint; passing ones last until its deadline."""

import pytest

from harness import failure_of, target_of, wait_until
from harness.deadlines import time_out
from harness.queueing import await_fault, occupy
from simulator.faults import ALWAYS, RESET, cut_off, fabric_error
from simulator.formats import new_id


@pytest.mark.parametrize(
    ("member", "code"),
    [("workspace_id", "workspace_not_found"), ("lakehouse_id", "item_not_found")],
)
def test_an_unknown_id_is_named(service, lakehouse, member, code):
    unknown = new_id()
    error = failure_of(service.sync(lakehouse, **{member: unknown}))
    assert error["code"] == code
    assert unknown in error["message"]


@pytest.mark.parametrize("role", [None, "Viewer"])
def test_a_missing_role_is_explained(flow, service, lakehouse, role):
    lakehouse.workspace.role = role
    error = failure_of(service.sync(lakehouse))
    assert error["code"] == "permission_denied"
    assert "Contributor" in error["hint"]


def test_a_paused_capacity_is_not_mistaken_for_a_missing_item(flow, service, sim, lakehouse):
    lakehouse.workspace.capacity_paused = True
    assert failure_of(service.sync(lakehouse))["code"] == "capacity_paused"
    assert len(sim.calls(flow.start)) == 1


def test_an_endpoint_that_failed_to_provision_fails_the_job(service, lakehouse):
    lakehouse.provisioning = "Failed"
    assert failure_of(service.sync(lakehouse))["code"] == "endpoint_unavailable"


@pytest.mark.parametrize("api", ["official", "legacy"])
def test_a_refresh_that_keeps_failing_reports_fabrics_code(start_service, lakehouse, api):
    lakehouse.refresh_errors = ["WorkloadCrashed"] * 10
    error = failure_of(start_service(LAKESYNC_REFRESH_API=api).sync(lakehouse))
    assert error["code"] == "refresh_failed"
    assert "WorkloadCrashed" in error["message"]
    assert len(lakehouse.refreshes) == 3


def test_fabrics_details_are_kept_and_logged(service, sim, lakehouse):
    refusal = fabric_error(403, "InsufficientPrivileges", "Blocked by policy 42.")
    request_id = refusal.body["requestId"]
    sim.inject("refresh", refusal, ALWAYS)

    job = service.sync(lakehouse)

    assert "Blocked by policy 42" in failure_of(job)["message"]
    assert target_of(job)["refreshes"][-1]["request_id"] == request_id
    wait_until(lambda: service.logs(job_id=job["id"], request_id=request_id), "the log line")


@pytest.mark.parametrize("route", ["details", "refresh", "operation", "result"])
@pytest.mark.parametrize(
    "fault",
    [fabric_error(503, "ServiceUnavailable"), RESET, cut_off],
    ids=["503", "reset", "cut-off"],
)
def test_a_passing_fault_is_waited_out(service, sim, lakehouse, route, fault):
    lakehouse.post_hold_seconds = 0
    injection = sim.inject(route, fault)
    assert service.sync(lakehouse)["status"] == "succeeded"
    assert lakehouse.caught_up()
    assert injection.calls


@pytest.mark.parametrize("route", ["token", "details", "refresh", "operation", "result"])
@pytest.mark.store
def test_a_job_ends_by_its_deadline_while_a_call_hangs(service, sim, lakehouse, route):
    lakehouse.post_hold_seconds = 0
    hang = sim.hang(route, ALWAYS)
    job_id = service.submit(lakehouse)
    wait_until(lambda: hang.calls)

    assert failure_of(time_out(service, job_id))["code"] == "timeout"
    assert [call.response for call in hang.calls] == [None], "the first call is still open"


def test_a_job_that_runs_out_of_time_names_the_last_fault(service, lakehouse):
    lakehouse.lock_from_outside()
    job_id = service.submit(lakehouse)
    await_fault(service, job_id)
    error = failure_of(time_out(service, job_id))
    assert error["code"] == "timeout"
    assert "LockConflict" in error["message"]


@pytest.mark.store
def test_a_job_that_timed_out_stays_failed_when_its_refresh_ends(service, lakehouse):
    job_id = occupy(service, lakehouse)
    error = failure_of(time_out(service, job_id))

    lakehouse.release()

    assert service.sync(lakehouse)["status"] == "succeeded"
    assert failure_of(service.job(job_id)) == error
    assert lakehouse.conflicts == 0
