"""How long does it take to read the heads of many idle tables, and what does it cost?"""

import sys

from bench.rig import print_table, running_service
from harness.queueing import enqueue, occupy
from simulator import Simulator

SIZES = (250, 1000, 4000)
CALLERS = 20
DELAY_SECONDS = 0.03
SECONDS_FOR_1000_MAX = 5
CALLS_PER_TABLE_MAX = 1.05
GROWTH_MAX = 2  # Of the memory that a table costs, from the middle size to the largest.


def add_idle_lakehouse(workspace, size):
    lakehouse = workspace.add_lakehouse(f"lake{size}")
    for number in range(size):
        lakehouse.add_table(f"table{number}", synced=True)
    return lakehouse


def measure(size):
    """Returns the seconds of reading and of the whole job, the calls, and the added MiB."""
    with Simulator() as sim, running_service(sim) as service:
        sim.onelake.delay_seconds = DELAY_SECONDS
        workspace = sim.add_workspace("analytics")
        service.sync(add_idle_lakehouse(workspace, 1), verify="onelake")
        calls_before, mib_before = len(sim.calls("list", "get_blob")), service.memory_mib("VmHWM")

        job = service.sync(add_idle_lakehouse(workspace, size), verify="onelake")

        assert job["summary"]["unchanged"] == size and not job["targets"][0]["warnings"]
        calls = sim.calls("list", "get_blob")[calls_before:]
        reading = sim.calls("refresh")[-1].at - calls[0].at
        return (
            reading,
            job["duration_ms"] / 1000,
            len(calls),
            service.memory_mib("VmHWM") - mib_before,
        )


def calls_a_table_when_shared(arrive):
    """`arrive(service, lakehouse)` starts the callers' jobs, and returns their ids."""
    with Simulator() as sim, running_service(sim) as service:
        sim.onelake.delay_seconds = DELAY_SECONDS
        lakehouse = add_idle_lakehouse(sim.add_workspace("analytics"), SIZES[0])
        jobs = [service.finished(each) for each in arrive(service, lakehouse)]
        assert {job["summary"]["unchanged"] for job in jobs} == {SIZES[0]}
        return f"{len(sim.calls('list', 'get_blob')) / SIZES[0]:.2f}", len(lakehouse.refreshes)


def at_once(service, lakehouse):
    return [service.submit(lakehouse, verify="onelake") for _ in range(CALLERS)]


def during_a_refresh(service, lakehouse):
    occupy(service, lakehouse)
    ids = [enqueue(service, lakehouse, verify="onelake") for _ in range(CALLERS)]
    lakehouse.release()
    return ids


def main():
    print_table(
        f"{CALLERS} callers under `verify: onelake`, on {SIZES[0]} idle tables:",
        ["They arrive", "Calls to OneLake a table", "Refreshes"],
        [
            ("all at once", *calls_a_table_when_shared(at_once)),
            ("one by one during a refresh", *calls_a_table_when_shared(during_a_refresh)),
        ],
    )
    results = {size: measure(size) for size in SIZES}
    print_table(
        f"Idle tables under `verify: onelake`, at {DELAY_SECONDS * 1000:.0f} ms a call:",
        ["Tables", "Heads read in", "Whole job", "Calls to OneLake", "Added peak memory"],
        [
            (size, f"{reading:.1f} s", f"{whole:.1f} s", calls, f"{mib:.1f} MiB")
            for size, (reading, whole, calls, mib) in results.items()
        ],
    )
    mib_per_table = [mib / size for size, (*_, mib) in results.items()]
    if results[1000][0] >= SECONDS_FOR_1000_MAX:
        sys.exit("1,000 tables took too long")
    if any(calls > size * CALLS_PER_TABLE_MAX for size, (_, _, calls, _) in results.items()):
        sys.exit("an idle table took more than about one call")
    if mib_per_table[-1] > mib_per_table[-2] * GROWTH_MAX:
        sys.exit("memory grows faster than the tables")


if __name__ == "__main__":
    main()
