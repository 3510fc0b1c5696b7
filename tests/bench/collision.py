"""Many callers arrive on one endpoint during one refresh. Who is served, and when?"""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from bench.baselines import BASELINES
from bench.rig import print_table, running_service, sync_through
from simulator import Simulator

CALLERS = 50
REFRESH_SECONDS = 2
RETRY_AFTER_SECONDS = 5


def crowd(name, sim, sync):
    """Each caller writes and then syncs. It is served if the endpoint then has its write."""
    sim.quota.lift()
    sim.official.retry_after = RETRY_AFTER_SECONDS
    lakehouse = sim.add_workspace("analytics").add_lakehouse(
        "gold", ["orders"], refresh_seconds=REFRESH_SECONDS, post_hold_seconds=0
    )

    def caller(number):
        time.sleep(number / CALLERS * REFRESH_SECONDS / 2)
        with sim.world.lock:
            written = {"orders": lakehouse.tables["orders"].write()}
        return sync(lakehouse) and lakehouse.caught_up(written)

    began = time.monotonic()
    with ThreadPoolExecutor(CALLERS) as callers:
        served = sum(callers.map(caller, range(CALLERS)))
    seconds = time.monotonic() - began
    calls = len(sim.calls()) - len(sim.calls("token"))
    return name, served, len(lakehouse.refreshes), calls, f"{seconds:.1f} s"


def measure_service():
    with Simulator() as sim, running_service(sim) as service:
        return crowd("lakesync", sim, partial(sync_through, service))


def measure_baseline(baseline):
    with Simulator() as sim:
        return crowd(baseline.name, sim, partial(baseline.sync, sim))


def main():
    rows = [measure_service()]
    with ThreadPoolExecutor(len(BASELINES)) as side_by_side:  # They do little but sleep.
        rows += side_by_side.map(measure_baseline, BASELINES)
    print_table(
        f"{CALLERS} callers arrive during one refresh of {REFRESH_SECONDS} s:",
        ["Client", "Served", "Refreshes", "Calls to Fabric", "Last done after"],
        rows,
    )


if __name__ == "__main__":
    main()
