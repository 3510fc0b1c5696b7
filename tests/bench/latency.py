"""Fabric answers at once. How long does a whole sync take?"""

import statistics
import time
from functools import partial

from bench.baselines import BASELINES
from bench.rig import NO_QUOTA, print_table, running_service, sync_through
from simulator import Simulator

WARM_UP = 20
SYNCS = 500


def time_one_ms(sync, lakehouse):
    lakehouse.tables["orders"].write()
    began = time.perf_counter()
    succeeded = sync(lakehouse)
    elapsed = time.perf_counter() - began
    assert succeeded and lakehouse.caught_up()
    return 1000 * elapsed


def measure(name, sync, lakehouse):
    times_ms = [time_one_ms(sync, lakehouse) for _ in range(WARM_UP + SYNCS)][WARM_UP:]
    percentiles = statistics.quantiles(times_ms, n=100)
    return name, *(f"{percentiles[rank - 1]:.1f} ms" for rank in (50, 90, 99))


def main():
    with Simulator() as sim, running_service(sim, **NO_QUOTA) as service:
        sim.quota.lift()
        lakehouse = sim.add_workspace("analytics").add_lakehouse("gold", ["orders", "returns"])
        rows = [
            measure("lakesync, `POST /sync?wait`", partial(sync_through, service), lakehouse),
            measure("any baseline, straight to Fabric", partial(BASELINES[0].sync, sim), lakehouse),
        ]
    print_table(
        f"{SYNCS} syncs in a row, when Fabric answers at once:",
        ["Client", "Median", "90th percentile", "99th percentile"],
        rows,
    )


if __name__ == "__main__":
    main()
