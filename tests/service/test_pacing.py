"""How often Fabric is called: the shared quota, Retry-After and the pace of polls."""

from itertools import pairwise

import pytest

from harness import failure_of, wait_until
from harness.deadlines import await_idle, time_out
from harness.queueing import await_fault, occupy
from simulator.faults import fabric_error

pytestmark = pytest.mark.store


def test_all_jobs_draw_on_one_quota(start_service, sim, workspace):
    sim.quota.per_minute["platform"] = 6
    service = start_service(LAKESYNC_QUOTA_PER_MINUTE=6)
    items = [workspace.add_lakehouse(f"lake{number}", ["t"]) for number in range(6)]
    assert [service.sync(item)["status"] for item in items[:3]] == ["succeeded"] * 3

    ids = [service.submit(item) for item in items]
    await_idle(service)

    for error in [failure_of(time_out(service, each)) for each in ids]:
        assert error["code"] == "timeout"
        assert "quota" in error["message"]
    assert [call.status for call in sim.calls("details", "refresh")] == [200] * 6


def test_polls_have_a_quota_of_their_own(start_service, lakehouse):
    lakehouse.post_hold_seconds = 0
    service = start_service(LAKESYNC_QUOTA_PER_MINUTE=2)
    assert service.sync(lakehouse)["status"] == "succeeded"


@pytest.mark.parametrize(("api", "route"), [("official", "refresh"), ("legacy", "legacy_refresh")])
def test_one_jobs_429_holds_back_the_others(start_service, sim, workspace, lakehouse, api, route):
    service = start_service(LAKESYNC_REFRESH_API=api)
    throttle = sim.inject(route, fabric_error(429, "RequestBlocked", retry_after=2))
    first = service.submit(lakehouse)
    await_fault(service, first)

    assert service.sync(workspace.add_lakehouse("silver", ["t"]))["status"] == "succeeded"
    assert service.finished(first)["status"] == "succeeded"

    [refused] = throttle.calls
    # The listing for the workspace's name may have been on its way already.
    later = [call.at for call in sim.calls() if call.at > refused.at and call.route != "workspaces"]
    assert min(later) - refused.at > 1.99


def test_a_429_holds_back_no_other_tenant(start_service, sim, lakehouse):
    tenant = "7e4a4700-0000-4000-8000-0000000000ff"
    other = sim.add_workspace("theirs", tenant_id=tenant).add_lakehouse("gold", ["t"])
    service = start_service(LAKESYNC_TENANTS=tenant)
    sim.inject("refresh", fabric_error(429, "RequestBlocked", retry_after=59))
    blocked = service.submit(lakehouse)
    await_fault(service, blocked)

    assert service.sync(other, tenant_id=tenant)["status"] == "succeeded"
    assert service.job(blocked)["status"] == "running"


@pytest.mark.parametrize(("mode", "header", "least"), [("adaptive", 60, 1), ("retry-after", 2, 2)])
def test_polls_keep_their_distance(start_service, sim, lakehouse, mode, header, least):
    sim.official.retry_after, lakehouse.post_hold_seconds = header, 0
    service = start_service(LAKESYNC_POLL=mode)
    job_id = occupy(service, lakehouse)
    wait_until(lambda: sim.calls("operation"))
    lakehouse.release()

    assert service.finished(job_id)["status"] == "succeeded"
    calls = sim.calls("refresh", "operation")
    assert min(later.at - earlier.at for earlier, later in pairwise(calls)) > least - 0.01
