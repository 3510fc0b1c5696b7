"""Does the service slow down as finished jobs pile up?"""

import random
import sqlite3
import statistics
import time
from contextlib import ExitStack, closing

from bench.rig import NO_QUOTA, print_table, running_service, sync_through
from simulator import Simulator

SIZES = (10_000, 1_000_000)
SAMPLES = 1000
ID = "%08x-0000-7000-8000-000000000000"  # Older than any real one.
OTHER_WORKSPACE = "00000000-0000-4000-8000-000000000000"


def pile_up(service, lakehouse, size):
    """Copies one real finished job. A hundredth of the copies have failed, as many are the real
    workspace's and lakehouse's, a fiftieth have a label, and they have ended in the order of
    their ids."""
    model = service.sync(lakehouse)["id"]
    assert service.stop() == 0
    numbers = f"WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT {size}) "
    with closing(sqlite3.connect(service.database.location)) as database, database:
        database.execute("PRAGMA journal_mode = OFF")
        database.execute(
            numbers
            + "INSERT INTO jobs (id, caller, status, deadline_at, finished_at, state, document)"
            " SELECT printf(:id, i), caller, iif(i % 100, status, 'failed'), deadline_at,"
            " finished_at - :size + i, state, document FROM n, jobs WHERE id = :model",
            {"id": ID, "size": size, "model": model},
        )
        database.execute(
            numbers + "INSERT INTO job_workspaces SELECT printf(?, i), iif(i % 100, ?, ?) FROM n",
            (ID, OTHER_WORKSPACE, lakehouse.workspace.id),
        )
        for term, rare in (("item gold", 100), ("label pipeline:nightly", 50)):
            database.execute(
                numbers + "INSERT INTO job_terms SELECT printf(?, i), iif(i % ?, ? || i, ?) FROM n",
                (ID, rare, term, term),
            )
    service.start()


def operations(lakehouse):
    """Each takes a service and the id of any of its jobs, and tells whether it worked."""

    def page(query):
        return lambda service, job: service.get("/jobs?" + query.format(job=job)).status == 200

    return {
        "read any job": lambda service, job: service.get(f"/jobs/{job}").status == 200,
        "list the newest 50": page(""),
        "list 50 from anywhere": page("cursor={job}"),
        "list 50 failed ones": page("status=failed"),
        "list 50 of a workspace": page(f"workspace_id={lakehouse.workspace.id}"),
        "list 50 of a lakehouse": page("item=gold"),
        "list 50 with a label": page("label=pipeline:nightly"),
        "list 50 by lakehouse, label and status": page(
            "item=gold&label=pipeline:nightly&status=failed"
        ),
        "list 50 from before yesterday": page("until=1d"),
        "list none, as none is running": page("status=running"),
        "read `/metrics`": lambda service, _: service.get("/metrics").status == 200,
        "a whole sync, with its claims": lambda service, _: sync_through(service, lakehouse),
    }


def compare(operation, services):
    """The two take turns, so that a busy moment falls on both."""
    dice, times_ms = random.Random(1), {size: [] for size in SIZES}
    for _ in range(SAMPLES):
        for size, service in services.items():
            job, began = ID % dice.randrange(100, size), time.perf_counter()
            assert operation(service, job)
            times_ms[size].append(1000 * (time.perf_counter() - began))
    few, many = map(statistics.median, times_ms.values())
    return f"{few:.2f} ms", f"{many:.2f} ms", f"{many / few:.2f}"


def main():
    with Simulator() as sim, ExitStack() as stack:
        sim.quota.lift()
        lakehouse = sim.add_workspace("analytics").add_lakehouse("gold", ["orders", "returns"])
        services = {size: stack.enter_context(running_service(sim, **NO_QUOTA)) for size in SIZES}
        for size, service in services.items():
            pile_up(service, lakehouse, size)
        rows = [(name, *compare(each, services)) for name, each in operations(lakehouse).items()]
    print_table("Median time:", ["Work", *(f"{size:,} jobs" for size in SIZES), "Ratio"], rows)


if __name__ == "__main__":
    main()
