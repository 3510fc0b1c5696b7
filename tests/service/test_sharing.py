"""Callers do not collide: who shares a refresh, who waits, and how many run at once."""

import pytest

from harness import failure_of, outcomes_of, target_of, wait_until
from harness.queueing import enqueue, occupy, scopes_of, sync_together
from simulator.faults import fabric_error

pytestmark = pytest.mark.store


def test_all_who_arrive_during_a_refresh_share_the_next(flow, service, lakehouse):
    first = occupy(service, lakehouse)
    later = []
    for _ in range(20):
        lakehouse.tables["orders"].write()
        later.append(enqueue(service, lakehouse))
    lakehouse.release()

    jobs = [service.finished(each) for each in (first, *later)]

    assert {job["status"] for job in jobs} == {"succeeded"}
    assert lakehouse.caught_up()
    assert (len(lakehouse.refreshes), lakehouse.conflicts) == (2, 0)
    shared = [[each["shared_with"] for each in target_of(job)["refreshes"]] for job in jobs]
    assert shared == [[0]] + [[19]] * 20


def test_nobody_joins_a_refresh_that_is_on_its_way_to_fabric(service, sim, lakehouse):
    post = sim.hang("refresh")
    first = service.submit(lakehouse)
    wait_until(lambda: post.calls)
    second = enqueue(service, lakehouse)
    post.clear()

    attempts = [target_of(service.finished(each))["refreshes"] for each in (first, second)]

    sent = [[call.request_id] for call in sim.calls("refresh")]
    assert [[each["request_id"] for each in tries] for tries in attempts] == sent


def test_callers_share_however_they_name_the_endpoint(service, lakehouse):
    by_name = {"lakehouse_id": "gold"}
    by_item = {"lakehouse_id": None, "item": lakehouse.id}
    by_endpoint = {"lakehouse_id": None, "sql_endpoint": lakehouse.endpoint_id}
    jobs, refreshes = sync_together(service, lakehouse, by_name, by_item, by_endpoint)
    assert [job["status"] for job in jobs] == ["succeeded"] * 3
    assert (len(refreshes), lakehouse.conflicts) == (1, 0)


def test_the_scope_is_the_union_and_each_is_judged_on_its_own_tables(service, lakehouse):
    lakehouse.tables["returns"].fail("AdalRetryException")

    (good, bad), refreshes = sync_together(
        service, lakehouse, {"tables": ["orders"]}, {"tables": ["returns"]}
    )

    assert scopes_of(refreshes) == [{"orders", "returns"}]
    assert (good["status"], outcomes_of(good)) == ("succeeded", {"orders": "refreshed"})
    assert (bad["status"], outcomes_of(bad)) == ("failed", {"returns": "failed"})


def test_one_caller_who_wants_all_makes_the_refresh_full(service, lakehouse):
    (some, _), refreshes = sync_together(service, lakehouse, {"tables": ["orders"]}, {})
    assert scopes_of(refreshes) == ["all"]
    assert outcomes_of(some) == {"orders": "refreshed"}
    assert lakehouse.caught_up()


def test_a_union_beyond_fabrics_limit_is_a_full_refresh(service, workspace):
    names = [f"t{number}" for number in range(26)]
    wide = workspace.add_lakehouse("wide", names)
    jobs, refreshes = sync_together(service, wide, {"tables": names[:13]}, {"tables": names[13:]})
    assert scopes_of(refreshes) == ["all"]
    assert [job["summary"]["refreshed"] for job in jobs] == [13, 13]


def test_a_name_that_fabric_refuses_does_not_fail_the_others(service, sim, lakehouse):
    sim.inject("refresh", fabric_error(400, "BadRequest"), when=lambda call: b"odd" in call.body)

    (good, bad), refreshes = sync_together(
        service, lakehouse, {"tables": ["orders"]}, {"tables": ["odd"]}
    )

    assert scopes_of(refreshes) == ["all"]
    assert good["status"] == "succeeded"
    assert (bad["status"], outcomes_of(bad)) == ("failed", {"odd": "missing"})


def test_fabric_is_given_the_latest_deadline_and_at_least_15_minutes(service, lakehouse):
    service.sync(lakehouse, timeout_seconds=60)
    sync_together(service, lakehouse, {"timeout_seconds": 100}, {"timeout_seconds": 7200})
    short, _, shared = [each.call.json["timeout"] for each in lakehouse.refreshes]
    assert short == {"timeUnit": "Minutes", "value": 15}
    assert shared == {"timeUnit": "Minutes", "value": 120}


def test_a_workspace_runs_no_more_refreshes_than_its_cap(start_service, sim, workspace):
    service = start_service(LAKESYNC_WORKSPACE_CONCURRENCY=2)
    items = [workspace.add_lakehouse(f"lake{number}", ["t"]) for number in range(5)]
    ids = [occupy(service, item) for item in items[:2]]
    ids += [enqueue(service, item) for item in items[2:]]

    elsewhere = sim.add_workspace("finance").add_lakehouse("gold", ["t"])
    assert service.sync(elsewhere)["status"] == "succeeded"
    assert [len(item.refreshes) for item in items] == [1, 1, 0, 0, 0]

    items[0].release()
    assert {service.finished(each)["status"] for each in ids[2:]} == {"succeeded"}
    assert items[1].running, "one free place was enough for the rest"
    assert all(item.caught_up() for item in items[2:])


def test_held_posts_starve_neither_polls_nor_deadlines(start_service, sim, workspace, lakehouse):
    service = start_service(LAKESYNC_WORKERS=4)
    lakehouse.post_hold_seconds = 0
    polled = occupy(service, lakehouse)
    posts = sim.hang("refresh", times=6)
    items = [workspace.add_lakehouse(f"lake{number}", ["t"]) for number in range(6)]
    ids = [service.submit(item) for item in items]
    wait_until(lambda: len(posts.calls) >= 2, "POSTs to take their workers")
    hurried = service.submit(items[0], timeout_seconds=1)
    lakehouse.release()

    assert service.finished(polled)["status"] == "succeeded"
    assert failure_of(service.finished(hurried))["code"] == "timeout"
    assert not any(call.response for call in posts.calls)

    posts.clear()
    assert {service.finished(each)["status"] for each in ids} == {"succeeded"}
