"""Replicas on one database behave as one service."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import failure_of, request_for
from harness.alerts import break_table, healths_in, notify
from harness.deadlines import await_idle, time_out
from harness.queueing import await_fault, enqueue, occupy, scopes_of
from harness.watches import await_rest, put_watch
from simulator.faults import fabric_error


@pytest.fixture
def start_replicas(new_service, new_database):
    def start(count, **variables):
        database = new_database()
        services = [new_service(database=database, **variables) for _ in range(count)]
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(lambda service: service.start(), services))

    return start


def test_replicas_that_start_together_migrate_once(start_replicas, lakehouse):
    replicas = start_replicas(6)
    assert (
        replicas[0].database.execute("SELECT count(*) = max(version) FROM schema_migrations") == "t"
    )
    assert all(each.get("/readyz").status == 200 for each in replicas)


def test_any_replica_answers_for_a_job_and_wakes_its_waiters(start_replicas, lakehouse):
    replicas = start_replicas(3)
    job_id = occupy(replicas[0], lakehouse)
    waiters = [each.send("GET", f"/jobs/{job_id}/result?wait=220") for each in replicas]
    assert [each.job(job_id)["status"] for each in replicas] == ["running"] * 3

    lakehouse.release()

    # The client gives up long before such a wait would run out.
    assert [waiter.reply().status for waiter in waiters] == [200] * 3
    assert [each.stop() for each in replicas] == [0] * 3  # Only now are their logs complete.
    assert sum(len(each.logs(message="job ended")) for each in replicas) == 1


def test_a_cancel_on_one_replica_ends_the_wait_on_another(start_replicas, lakehouse):
    first, second = start_replicas(2)
    job_id = occupy(first, lakehouse)
    waiter = first.send("GET", f"/jobs/{job_id}?wait=220")
    assert second.post(f"/jobs/{job_id}/cancel").status == 200
    assert waiter.reply().json["status"] == "canceled"


def test_callers_of_different_replicas_share_a_refresh(start_replicas, lakehouse):
    replicas = start_replicas(3)
    occupy(replicas[0], lakehouse)
    ids = [enqueue(each, lakehouse) for each in replicas * 3]

    lakehouse.release()

    assert {replicas[1].finished(each)["status"] for each in ids} == {"succeeded"}
    assert (len(lakehouse.refreshes), lakehouse.conflicts) == (2, 0)


def test_an_idempotency_key_holds_across_replicas(start_replicas, lakehouse):
    replicas = start_replicas(3)
    key = {"Idempotency-Key": "run-7"}
    sent = [each.send("POST", "/sync", request_for(lakehouse), key) for each in replicas * 3]
    assert len({each.reply().json["id"] for each in sent}) == 1


def test_the_quota_is_shared(start_replicas, sim, workspace):
    replicas = start_replicas(3, LAKESYNC_QUOTA_PER_MINUTE=6)
    items = [workspace.add_lakehouse(f"lake{number}", ["t"]) for number in range(3)]
    for replica, item in zip(replicas, items, strict=True):
        assert replica.sync(item)["status"] == "succeeded"

    ids = [replica.submit(items[0]) for replica in replicas]
    await_idle(replicas[0])

    assert all("quota" in failure_of(time_out(replicas[0], each))["message"] for each in ids)
    assert len(sim.calls("details", "refresh")) == 6


def test_a_429_holds_back_a_replica_that_never_saw_it(start_replicas, sim, workspace, lakehouse):
    first, second = start_replicas(2)
    assert second.stop() == 0
    sim.inject("refresh", fabric_error(429, "RequestBlocked", retry_after=600))
    blocked = first.submit(lakehouse)
    await_fault(first, blocked)
    assert first.stop() == 0
    calls = len(sim.calls("details", "refresh"))

    job_id = second.start().submit(workspace.add_lakehouse("silver", ["t"]))
    await_idle(second)

    assert failure_of(time_out(second, job_id))["code"] == "timeout"
    assert len(sim.calls("details", "refresh")) == calls


def test_a_watch_runs_once_and_outlives_the_replica_that_took_it(start_replicas, lakehouse):
    first, second, _ = start_replicas(3)
    put_watch(first, request_for(lakehouse))
    await_rest(second, lakehouse)
    assert first.stop() == 0
    lakehouse.tables["orders"].write()
    await_rest(second, lakehouse)
    assert scopes_of(lakehouse.refreshes) == ["all", {"orders"}]
    assert len(second.get("/jobs").json["jobs"]) == 2


def test_one_replica_sends_an_alert(start_replicas, lakehouse, receiver):
    first, second, _ = start_replicas(3, **notify(receiver))
    break_table(first, lakehouse)
    receiver.delivery()
    lakehouse.tables["orders"].heal()
    second.sync(lakehouse)
    told = [healths_in(receiver.delivery(number)) for number in (1, 2)]
    assert told == [{"gold": "failing"}, {"gold": "healthy"}]
