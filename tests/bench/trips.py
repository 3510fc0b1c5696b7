"""PostgreSQL is some milliseconds away. What does that cost?"""

import statistics
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from bench.rig import NO_QUOTA, print_table, running_service
from harness import request_for
from harness.databases import PostgresDatabase
from harness.distance import DistantDatabase, awaited
from harness.postgres import Postgres
from simulator import Simulator

DELAY_SECONDS = 0.002
SYNCS = 50


@contextmanager
def distant_replicas(postgres, count, lakehouse_count):
    """Each lakehouse has a workspace of its own, and every replica has looked it up."""
    with Simulator() as sim, ExitStack() as stack:
        sim.quota.lift()
        lakehouses = [
            sim.add_workspace(f"team{number}").add_lakehouse("gold", ["orders", "returns"])
            for number in range(lakehouse_count)
        ]
        database = stack.enter_context(DistantDatabase(PostgresDatabase(postgres)))
        replicas = [
            stack.enter_context(running_service(sim, database=database, **NO_QUOTA))
            for _ in range(count)
        ]
        for replica in replicas:
            call_at_once([replica], lakehouses, lakehouse_count)
        yield database, replicas, lakehouses


def sync_through(service, lakehouse):
    """With a key, as `lakesync sync` sends one."""
    headers = {"Idempotency-Key": str(uuid.uuid4())}
    return service.post("/sync?wait=100", request_for(lakehouse), headers).status == 200


def call_at_once(replicas, lakehouses, callers, rounds=1):
    """Returns jobs a second."""

    def call(number):
        replica, lakehouse = replicas[number % len(replicas)], lakehouses[number % len(lakehouses)]
        return all(sync_through(replica, lakehouse) for _ in range(rounds))

    began = time.perf_counter()
    with ThreadPoolExecutor(callers) as threads:
        assert all(threads.map(call, range(callers)))
    return callers * rounds / (time.perf_counter() - began)


def one_sync(postgres):
    with distant_replicas(postgres, 1, 1) as (database, [service], [lakehouse]):
        database.add_delay(DELAY_SECONDS)
        counts = []
        for _ in range(SYNCS):
            database.take_transactions()
            assert sync_through(service, lakehouse)
            time.sleep(0.05)  # What a sync leaves to be done counts too.
            seen = database.take_transactions()
            trips = [trip for transaction in seen for trip in awaited(transaction)]
            counts.append(
                (len(seen), sum(map(len, trips)), len(trips), sum(map(len, seen)) - len(trips))
            )
    print_table(
        f"One sync, as the median of {SYNCS}:",
        ["Transactions", "Statements", "Round trips", "ROLLBACKs that nobody waits for"],
        [[statistics.median_low(column) for column in zip(*counts, strict=True)]],
    )


def hundred_callers(postgres, lakehouse_count):
    with distant_replicas(postgres, 1, lakehouse_count) as (database, replicas, lakehouses):
        rates = {0: [], DELAY_SECONDS: []}
        for delay_seconds in 3 * list(rates):
            database.add_delay(delay_seconds)
            rates[delay_seconds].append(call_at_once(replicas, lakehouses, 100, 2))
    near, far = map(statistics.median, rates.values())
    return lakehouse_count, f"{near:.0f}", f"{far:.0f}", f"{near / far:.1f}"


def slowest_probe(replica, load):
    slowest = 0
    while not load.done():
        began = time.perf_counter()
        assert replica.get("/readyz").status == 200
        slowest = max(slowest, time.perf_counter() - began)
        time.sleep(0.05)
    return slowest


def thousand_callers(postgres):
    with (
        distant_replicas(postgres, 2, 100) as (database, replicas, lakehouses),
        ThreadPoolExecutor() as threads,
    ):
        database.add_delay(DELAY_SECONDS)
        load = threads.submit(call_at_once, replicas, lakehouses, 1000)
        slowest = max(threads.map(slowest_probe, replicas, [load] * len(replicas)))
    print_table(
        "1,000 callers at once on two replicas and 100 lakehouses, with 2 ms added:",
        ["Jobs a second", "Slowest `/readyz`"],
        [[f"{load.result():.0f}", f"{slowest:.2f} s"]],
    )


def main():
    with Postgres() as postgres:
        one_sync(postgres)
        print_table(
            "100 callers at once, in jobs a second:",
            ["Lakehouses", "Nothing added", "2 ms added", "Ratio"],
            [hundred_callers(postgres, count) for count in (100, 1)],
        )
        thousand_callers(postgres)


if __name__ == "__main__":
    main()
