"""One team's trouble holds up nobody else.

The crowds are so large that a job which had to wait for their calls to time out would outlast the
harness's patience.
"""

import time

import pytest

from harness import failure_of, troubles, wait_until
from harness.deadlines import await_idle, time_out
from harness.queueing import enqueue, run_request
from simulator.faults import ALWAYS

TROUBLES = [
    (troubles.hung_onelake_item, 40),
    (troubles.hung_look_up, 40),
    (troubles.hung_sign_in, 40),
    (troubles.hung_polls, 6),
    (troubles.hung_sql_endpoints, 3),
    (troubles.held_posts, 16),
]


@pytest.mark.parametrize(("trouble", "count"), TROUBLES)
def test_a_healthy_job_passes_those_that_are_stuck(start_service, sim, lakehouse, trouble, count):
    service = start_service(LAKESYNC_WORKERS=6, LAKESYNC_TENANTS=troubles.OTHER_TENANT)
    trouble(sim, service, count)
    lakehouse.post_hold_seconds = 0 if trouble is troubles.hung_polls else 30

    assert service.sync(lakehouse, verify="onelake")["status"] == "succeeded"


def test_a_list_serves_on_while_a_miss_has_it_read_again(service, sim, workspace, lakehouse):
    known = {"workspace": workspace.id, "item": lakehouse.id}
    run_request(service, **known)
    hang = sim.hang("items", ALWAYS)
    service.post("/sync", {**known, "item": "absent"})
    wait_until(lambda: hang.calls)

    assert run_request(service, **known)["status"] == "succeeded"


@pytest.mark.parametrize("kind", ["lakehouse names", "lakehouse ids", "workspace ids"])
@pytest.mark.heavy
def test_misses_leave_the_quota_to_others(start_service, sim, workspace, kind):
    quota, began = 80, time.monotonic()
    service = start_service(LAKESYNC_WORKERS=2, LAKESYNC_QUOTA_PER_MINUTE=quota)
    bodies = [troubles.unknown_request(kind, workspace, number) for number in range(quota)]
    ids = [service.post("/sync", body).json["id"] for body in bodies]

    codes = {failure_of(service.finished(each))["code"] for each in ids}

    assert codes == {"workspace_not_found" if "workspace" in kind else "item_not_found"}
    minutes = (time.monotonic() - began) / 60
    assert len(sim.calls("workspaces", "collection", "details")) < quota * (0.5 + minutes)
    new = sim.add_workspace("new") if "workspace" in kind else workspace
    assert service.sync(new.add_lakehouse("new", ["orders"]))["status"] == "succeeded"


@pytest.fixture
def star(start_service, workspace):
    """A service, a "*" job whose workspace has one slot, and its held lakehouses."""
    service = start_service(LAKESYNC_WORKSPACE_CONCURRENCY=1)
    items = [workspace.add_lakehouse(f"lake{n}", ["t"], post_hold_seconds=0) for n in range(4)]
    for item in items:
        item.hold()
    job_id = service.post("/sync", {"workspace": workspace.id, "lakehouse": "*"}).json["id"]
    wait_until(lambda: any(item.running for item in items))
    await_idle(service)
    return service, job_id, items


@pytest.mark.store
def test_a_quick_job_gets_the_next_slot_of_its_workspace(star, workspace):
    service, _, items = star
    quick = enqueue(service, workspace.add_lakehouse("quick", ["t"]))
    await_idle(service)

    next(item for item in items if item.running).release()

    assert service.finished(quick)["status"] == "succeeded"


def test_a_time_out_behind_the_workspaces_limit_names_it(star):
    service, job_id, _ = star

    error = failure_of(time_out(service, job_id))

    assert error["code"] == "timeout"
    assert "LAKESYNC_WORKSPACE_CONCURRENCY" in error["message"]
    assert "timeout_seconds" in error["hint"]
