"""Each class of fault gets its own reaction, on both routes and when signing in."""

import pytest

from harness import failure_of, target_of, wait_until
from harness.flows import FLOWS
from harness.queueing import occupy
from simulator.faults import ALWAYS, RESET, cut_off, fabric_error, legacy_error

ERRORS = {"official": fabric_error, "legacy": legacy_error}
POLLS = {"official": "operation", "legacy": "batch"}


@pytest.fixture(params=ERRORS)
def api(request):
    return request.param


@pytest.fixture
def on_route(start_service, api):
    """A service that uses the route `api`."""
    return start_service(LAKESYNC_REFRESH_API=api)


def start_of(api):
    return FLOWS[f"{api}-at-once"].start


def faults_of(job):
    return [each["fault"] and each["fault"]["code"] for each in target_of(job)["refreshes"]]


@pytest.mark.parametrize("conflict", [400, 500, "operation"])
def test_a_lock_is_waited_out_in_every_guise(service, lakehouse, conflict):
    lakehouse.conflict = conflict
    holder = lakehouse.lock_from_outside()
    lakehouse.tables["orders"].write()
    job_id = service.submit(lakehouse)
    wait_until(lambda: lakehouse.conflicts)
    holder.finish()

    job = service.finished(job_id)

    assert (job["status"], faults_of(job)[0]) == ("succeeded", "LockConflict")
    assert lakehouse.caught_up()


def test_a_throttled_poll_waits_and_keeps_its_refresh(on_route, api, sim, lakehouse):
    lakehouse.post_hold_seconds = 0
    sim.inject(POLLS[api], ERRORS[api](429, "RequestBlocked", retry_after=1))
    assert on_route.sync(lakehouse)["status"] == "succeeded"
    refused, repeated = sim.calls(POLLS[api])
    assert repeated.at - refused.at > 0.99
    assert len(lakehouse.refreshes) == 1


def test_a_passing_fault_of_the_start_is_waited_out(on_route, api, sim, lakehouse):
    sim.inject(start_of(api), ERRORS[api](503, "ServiceUnavailable"))
    job = on_route.sync(lakehouse)
    assert (job["status"], faults_of(job)) == ("succeeded", ["ServiceUnavailable", None])
    assert lakehouse.caught_up()


@pytest.mark.parametrize(
    "fault", [legacy_error(400, "BadRequest"), cut_off, RESET], ids=["400", "cut off", "reset"]
)
def test_a_passing_fault_of_a_legacy_poll_keeps_the_batch(start_service, sim, lakehouse, fault):
    lakehouse.post_hold_seconds = 0
    sim.inject("batch", fault)
    assert start_service(LAKESYNC_REFRESH_API="legacy").sync(lakehouse)["status"] == "succeeded"
    assert (len(sim.calls("batch")), len(lakehouse.refreshes)) == (2, 1)


def test_a_failed_refresh_is_looked_up_again_and_repeated(on_route, sim, lakehouse):
    lakehouse.refresh_errors = ["InternalError"]
    job = on_route.sync(lakehouse)
    assert (job["status"], faults_of(job)) == ("succeeded", ["InternalError", None])
    assert len(sim.calls("details")) == 2
    assert lakehouse.caught_up()


def test_a_token_that_expires_during_a_refresh_is_replaced(on_route, sim, lakehouse):
    lakehouse.post_hold_seconds = 0
    job_id = occupy(on_route, lakehouse)
    sim.entra.expire_tokens()
    lakehouse.release()
    assert on_route.finished(job_id)["status"] == "succeeded"
    assert (len(sim.calls("token")), len(lakehouse.refreshes)) == (2, 1)


def test_a_new_token_is_tried_once(on_route, api, sim, lakehouse):
    sim.inject(start_of(api), ERRORS[api](403, "TokenExpired"), ALWAYS)
    job = on_route.sync(lakehouse, workspace_id="analytics")  # So no listing asks for a token.
    assert failure_of(job)["code"] == "credential_rejected"
    assert (len(sim.calls("token")), len(sim.calls(start_of(api)))) == (2, 2)


def test_an_outage_of_entra_during_a_refresh_loses_nothing(service, sim, lakehouse):
    lakehouse.post_hold_seconds = 0
    job_id = occupy(service, lakehouse)
    outage = sim.inject("token", fabric_error(503, "ServiceUnavailable"))
    sim.entra.expire_tokens()
    lakehouse.release()
    assert service.finished(job_id)["status"] == "succeeded"
    assert (len(outage.calls), len(lakehouse.refreshes)) == (1, 1)


def test_a_lost_operation_is_refreshed_again(on_route, api, sim, lakehouse):
    lakehouse.post_hold_seconds = 0
    code = {"official": "OperationNotFound", "legacy": "EntityNotFound"}[api]
    sim.inject(POLLS[api], ERRORS[api](404, code))
    job = on_route.sync(lakehouse)
    assert (job["status"], faults_of(job)) == ("succeeded", [code, None])


@pytest.mark.parametrize(
    ("status", "cause", "code"),
    [
        (500, "InsufficientPrivileges", "permission_denied"),
        (400, "WorkspaceHasNoCapacityAssigned", "capacity_paused"),
        (400, "BadRequest", "refresh_failed"),
    ],
)
def test_a_lasting_fault_ends_the_job_at_once(on_route, api, sim, lakehouse, status, cause, code):
    injection = sim.inject(start_of(api), ERRORS[api](status, cause), ALWAYS)
    job = on_route.sync(lakehouse)
    [call] = injection.calls
    assert (failure_of(job)["code"], faults_of(job)) == (code, [cause])
    assert call.request_id in job["error"]["message"]
