"""What does a watch over many lakehouses cost, and does it hold up a caller's job?"""

import sys
import time
from dataclasses import dataclass

from bench.onelake import DELAY_SECONDS, ROUTES
from bench.rig import print_table, running_service
from harness.watches import watch_of
from simulator import Simulator

SIZES = (25, 100)  # Lakehouses.
TABLES_EACH = 100
MEMORY_MIB_MAX = 128
ADDED_SECONDS_MAX = 1
GROWTH_MAX = 1.5  # Of the calls and the processor time that a table costs.
EVERY_SECONDS = 60  # The default.
CALLER_GAP_SECONDS = 1
PATIENCE_SECONDS = 900


@dataclass
class Figures:
    tables: int
    start_seconds: float
    calls: int
    processor_seconds: float
    mib: float
    alone: float
    beside_start: float
    beside_looks: float


def slowest_job_until(is_over, service, lakehouse):
    """Keeps loading and syncing the lakehouse, and returns the seconds of the slowest job."""
    slowest, began = 0, time.monotonic()
    while not is_over(time.monotonic() - began):
        assert time.monotonic() - began < PATIENCE_SECONDS, "the watch did not come to rest"
        lakehouse.tables["orders"].write()
        job_began = time.monotonic()
        assert service.sync(lakehouse, verify="onelake")["status"] == "succeeded"
        slowest = max(slowest, time.monotonic() - job_began)
        time.sleep(CALLER_GAP_SECONDS)
    return slowest


def is_at_rest(service, size):
    watch = watch_of(service)
    is_whole = watch["status"] == "watching" and watch["endpoint_count"] == size
    return is_whole and not watch["behind_since"]


def measure(size):
    with Simulator() as sim, running_service(sim) as service:
        sim.onelake.delay_seconds = DELAY_SECONDS
        workspace = sim.add_workspace("watched")
        lakehouses = [workspace.add_lakehouse(f"lake{number}") for number in range(size)]
        for lakehouse in lakehouses:
            for number in range(TABLES_EACH):
                lakehouse.add_table(f"table{number}", synced=True)
        own = sim.add_workspace("analytics").add_lakehouse("own", ["orders"])
        alone = slowest_job_until(lambda seconds: seconds > 5, service, own)

        began = time.monotonic()
        body = {"workspace": workspace.name, "lakehouse": "*"}
        assert service.send("PUT", "/watches/gold", body).reply().status == 201
        beside_start = slowest_job_until(lambda _: is_at_rest(service, size), service, own)
        start_seconds = time.monotonic() - began

        since, processor_before = time.time(), service.processor_seconds()
        beside_looks = slowest_job_until(lambda seconds: seconds > EVERY_SECONDS, service, own)
        processor_seconds = service.processor_seconds() - processor_before
        calls = sum(
            since <= call.at < since + EVERY_SECONDS and own.id not in call.path + call.query_string
            for call in sim.calls(*ROUTES)
        )
        assert is_at_rest(service, size)
        assert {len(lakehouse.refreshes) for lakehouse in lakehouses} == {1}
        return Figures(
            size * TABLES_EACH,
            start_seconds,
            calls,
            processor_seconds,
            service.memory_mib("VmHWM"),
            alone,
            beside_start,
            beside_looks,
        )


def main():
    small, large = results = [measure(size) for size in SIZES]
    print_table(
        f'A watch of `"*"` on lakehouses of {TABLES_EACH} tables:',
        ["Tables", "At rest after", "Calls a minute", "Processor time a minute", "Peak memory"],
        [
            (
                f"{each.tables:,}",
                f"{each.start_seconds:.0f} s",
                f"{each.calls:,}",
                f"{each.processor_seconds:.1f} s",
                f"{each.mib:.0f} MiB",
            )
            for each in results
        ],
    )
    print_table(
        "A caller's slowest job:",
        ["Tables", "Alone", "While the watch starts", "While it looks"],
        [
            (
                f"{each.tables:,}",
                *(f"{it:.2f} s" for it in (each.alone, each.beside_start, each.beside_looks)),
            )
            for each in results
        ],
    )
    allowed = GROWTH_MAX * large.tables / small.tables
    if large.mib > MEMORY_MIB_MAX:
        sys.exit("the watch took too much memory")
    if max(large.calls / small.calls, large.processor_seconds / small.processor_seconds) > allowed:
        sys.exit("calls or time grow faster than the tables")
    if max(large.beside_start, large.beside_looks) > large.alone + ADDED_SECONDS_MAX:
        sys.exit("the watch held up a caller's job")


if __name__ == "__main__":
    main()
