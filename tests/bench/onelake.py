"""How long does it take to read the heads of many idle tables, and what does it cost?"""

import sys

from bench.rig import print_table, running_service
from harness.queueing import enqueue, occupy
from simulator import Simulator

SIZES = (250, 1000, 4000)
ROUTES = ("list", "get_blob", "head_blob")
CALLERS = 20
DELAY_SECONDS = 0.03
SECONDS_FOR_1000_MAX = 5
CALLS_PER_TABLE_MAX = 1.05  # The first job also reads each table's definition.
GROWTH_MAX = 2  # Of the memory that a table costs, from the middle size to the largest.


def add_idle_lakehouse(workspace, size):
    lakehouse = workspace.add_lakehouse(f"lake{size}")
    for number in range(size):
        lakehouse.add_table(f"table{number}", synced=True)
    return lakehouse


def run_job(service, sim, lakehouse):
    """Returns the seconds of reading heads and of the whole job, and the calls."""
    calls_before = len(sim.calls(*ROUTES))
    job = service.sync(lakehouse, verify="onelake")
    assert job["summary"]["unchanged"] == len(lakehouse.tables)
    assert not job["targets"][0]["warnings"]
    calls = sim.calls(*ROUTES)[calls_before:]
    return sim.calls("refresh")[-1].at - calls[0].at, job["duration_ms"] / 1000, len(calls)


def measure(size):
    """Returns that for the first job and a later one, and the added MiB."""
    with Simulator() as sim, running_service(sim) as service:
        sim.onelake.delay_seconds = DELAY_SECONDS
        workspace = sim.add_workspace("analytics")
        service.sync(add_idle_lakehouse(workspace, 1), verify="onelake")
        lakehouse, mib_before = add_idle_lakehouse(workspace, size), service.memory_mib("VmHWM")
        first, later = run_job(service, sim, lakehouse), run_job(service, sim, lakehouse)
        return first, later, service.memory_mib("VmHWM") - mib_before


def calls_a_table_when_shared(arrive):
    """`arrive(service, lakehouse)` starts the callers' jobs, and returns their ids."""
    with Simulator() as sim, running_service(sim) as service:
        sim.onelake.delay_seconds = DELAY_SECONDS
        lakehouse = add_idle_lakehouse(sim.add_workspace("analytics"), SIZES[0])
        jobs = [service.finished(each) for each in arrive(service, lakehouse)]
        assert {job["summary"]["unchanged"] for job in jobs} == {SIZES[0]}
        return f"{len(sim.calls(*ROUTES)) / SIZES[0]:.2f}", len(lakehouse.refreshes)


def at_once(service, lakehouse):
    return [service.submit(lakehouse, verify="onelake") for _ in range(CALLERS)]


def during_a_refresh(service, lakehouse):
    occupy(service, lakehouse)
    ids = [enqueue(service, lakehouse, verify="onelake") for _ in range(CALLERS)]
    lakehouse.release()
    return ids


def time_and_calls(job):
    _, seconds, calls = job
    return f"{seconds:.1f} s", calls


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
        [
            "Tables",
            "Heads read in",
            "First job",
            "Calls",
            "Later job",
            "Calls",
            "Added peak memory",
        ],
        [
            (
                size,
                f"{later[0]:.1f} s",
                *time_and_calls(first),
                *time_and_calls(later),
                f"{mib:.1f} MiB",
            )
            for size, (first, later, mib) in results.items()
        ],
    )
    mib_per_table = [mib / size for size, (*_, mib) in results.items()]
    if max(reading for reading, _, _ in results[1000][:2]) >= SECONDS_FOR_1000_MAX:
        sys.exit("1,000 tables took too long")
    for size, (first, later, _) in results.items():
        if later[2] > size * CALLS_PER_TABLE_MAX or first[2] > size * (CALLS_PER_TABLE_MAX + 1):
            sys.exit("an idle table took more than about one call, or two in the first job")
    if mib_per_table[-1] > mib_per_table[-2] * GROWTH_MAX:
        sys.exit("memory grows faster than the tables")


if __name__ == "__main__":
    main()
