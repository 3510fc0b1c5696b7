"""Three replicas under load, while replicas and the database come and go."""

import signal
import subprocess

import pytest

from harness import request_for, target_of, wait_until
from harness.databases import PostgresDatabase
from harness.metrics import samples_of
from harness.postgres import Postgres
from harness.queueing import occupy
from load import Load

pytestmark = pytest.mark.heavy

NOW_MS = "extract(epoch FROM clock_timestamp()) * 1000"


@pytest.fixture
def database(new_database):
    return new_database()


@pytest.fixture
def start_replica(start_service, sim):
    sim.quota.lift()
    return lambda database: start_service(database=database, LAKESYNC_QUOTA_PER_MINUTE=10**6)


@pytest.fixture
def lakehouses(workspace):
    """Half of them answer the POST itself, and half have to be polled."""
    items = [workspace.add_lakehouse(f"lake{number}", ["orders"]) for number in range(8)]
    for number, item in enumerate(items):
        item.refresh_seconds, item.post_hold_seconds = 0.2, 30 * (number % 2)
    return items


def test_the_work_of_a_killed_replica_is_taken_over(start_replica, database, lakehouse, lakehouses):
    doomed = start_replica(database)
    orphan = occupy(doomed, lakehouse)  # Its POST is being held.
    others = [start_replica(database) for _ in range(2)]

    with Load([doomed, *others], lakehouses) as load:
        doomed.kill()
        is_short = f"SELECT max(due_at) - {NOW_MS} <= 10000 FROM task_queue WHERE lease <> 0"
        assert database.execute(is_short) == "t", "no lease outlasts its holder by more than 10 s"
        lakehouse.release()
        assert others[0].finished(orphan)["status"] == "succeeded"
        load.await_progress()

    load.check(others)


def test_a_replica_that_thaws_after_its_lease_changes_nothing(
    start_replica, database, lakehouse, lakehouses
):
    sleeper = start_replica(database)
    job_id = occupy(sleeper, lakehouse)
    others = [start_replica(database) for _ in range(2)]

    with Load([sleeper, *others], lakehouses) as load:
        load.serving.remove(sleeper)  # As a load balancer would, though not for calls under way.
        with sleeper.process.frozen():
            lakehouse.release()  # A green answer now waits for the sleeper.
            wait_until(lambda: not lakehouse.running)
            lakehouse.tables["orders"].fail("AdalRetryException")
            ended = others[0].finished(job_id)
        load.serving.append(sleeper)
        load.await_progress()

    load.check([sleeper, *others])
    assert ended["status"] == "failed"
    assert target_of(sleeper.job(job_id)) == target_of(ended)


def test_a_replica_that_goes_silent_while_it_writes_stops_no_other(
    start_replica, database, lakehouse
):
    replica = start_replica(database)
    command = [*database.server.client("psql", database.name), "-XAtqU", "lakesync"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={}) as silent:
        silent.stdin.write(b"BEGIN; SELECT pg_advisory_xact_lock(1818323813, 1937337955);\n")
        silent.stdin.flush()
        assert silent.stdout.readline(), "it holds the writers' lock"

        assert replica.sync(lakehouse)["status"] == "succeeded"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGQUIT], ids=["shutdown", "crash"])
def test_the_service_outlives_its_database(start_replica, lakehouses, how):
    with Postgres() as server:
        database = PostgresDatabase(server)
        replicas = [start_replica(database) for _ in range(3)]

        with Load(replicas, lakehouses) as load:
            server.stop(how)
            for replica in replicas:
                refused = replica.post("/sync", request_for(lakehouses[0]))
                assert (refused.status, refused.json["error"]["code"]) == (503, "store_unavailable")
                assert [replica.get(path).status for path in ("/readyz", "/healthz")] == [503, 200]
                assert samples_of(replica)["store_up"] == 0
            server.start()
            load.await_progress()

        load.check(replicas)


def test_all_replicas_are_replaced_in_turn(start_replica, database, lakehouses):
    old = [start_replica(database) for _ in range(3)]

    with Load(old, lakehouses) as load:
        for replica in old:
            load.serving.append(start_replica(database))
            assert replica.stop() == 0
            load.await_progress()

    load.check(load.serving[len(old) :])


def test_a_crash_of_the_database_forgets_no_refresh_that_was_sent(start_replica, workspace):
    lakehouse = workspace.add_lakehouse("gold")
    table = lakehouse.add_table("orders", synced=True)
    table.write()
    table.fail(times=1, then_not_run=True)
    with Postgres() as server:
        replica = start_replica(PostgresDatabase(server))
        job_id = occupy(replica, lakehouse)
        server.stop(signal.SIGQUIT)
        lakehouse.release()
        wait_until(lambda: replica.logs(message="a step could not use the store"))
        server.start()

        assert replica.finished(job_id)["status"] == "failed"
