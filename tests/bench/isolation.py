"""How much longer does a healthy job take beside somebody else's trouble?"""

import itertools
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from bench.rig import NO_QUOTA, print_table, running_service, sync_through
from harness import troubles
from simulator import Simulator

ADDED_SECONDS_MAX = 1
SAMPLES = 5
MISSES_PER_SECOND = 10
MISSING_SECONDS = 25  # A call for each miss would have spent the quota by then.

TROUBLES = {
    "64 callers on a hung OneLake item": (troubles.hung_onelake_item, 64),
    "64 callers on a hung look-up": (troubles.hung_look_up, 64),
    "64 callers of a tenant whose sign-in hangs": (troubles.hung_sign_in, 64),
    "8 hung polls": (troubles.hung_polls, 8),
    "32 hung SQL endpoints": (troubles.hung_sql_endpoints, 32),
    "100 slow refreshes in 100 workspaces": (troubles.held_posts, 100),
}


def seconds_of_sync(service, lakehouse):
    began = time.monotonic()
    assert sync_through(service, lakehouse)
    return time.monotonic() - began


def slowest_new(service, workspace, **options):
    """The slowest of some syncs, each of a lakehouse that was made just before."""
    return max(
        seconds_of_sync(service, workspace.add_lakehouse(f"at{time.time_ns()}", ["t"], **options))
        for _ in range(SAMPLES)
    )


def beside_trouble(name):
    trouble, count = TROUBLES[name]
    options = {"post_hold_seconds": 0} if trouble is troubles.hung_polls else {}
    variables = {"LAKESYNC_TENANTS": troubles.OTHER_TENANT, "LAKESYNC_SQL_QUOTA_PER_MINUTE": 10**9}
    with Simulator() as sim, running_service(sim, **NO_QUOTA, **variables) as service:
        sim.quota.lift()
        workspace = sim.add_workspace("analytics")
        alone = slowest_new(service, workspace, **options)
        trouble(sim, service, count)
        return name, alone, slowest_new(service, workspace, **options)


@contextmanager
def sending_unknown(service, kind, workspace):
    stopped = threading.Event()

    def send():
        for number in itertools.count():
            service.post("/sync", troubles.unknown_request(kind, workspace, number))
            if stopped.wait(1 / MISSES_PER_SECOND):
                return

    sender = threading.Thread(target=send)
    sender.start()
    try:
        yield
    finally:
        stopped.set()
        sender.join()


def beside_misses(kind):
    with Simulator() as sim, running_service(sim) as service:
        workspace = sim.add_workspace("analytics")
        alone = slowest_new(service, workspace)
        with sending_unknown(service, kind, workspace):
            time.sleep(MISSING_SECONDS)
            return (
                f"{MISSES_PER_SECOND} unknown {kind} a second",
                alone,
                slowest_new(service, workspace),
            )


def main():
    results = [beside_trouble(name) for name in TROUBLES]
    with ThreadPoolExecutor(len(troubles.UNKNOWN)) as threads:
        results += threads.map(beside_misses, troubles.UNKNOWN)
    print_table(
        f"The slowest of {SAMPLES} syncs of a new lakehouse:",
        ["Beside", "Alone", "Beside it"],
        [(name, f"{alone:.2f} s", f"{beside:.2f} s") for name, alone, beside in results],
    )
    if any(beside > alone + ADDED_SECONDS_MAX for _, alone, beside in results):
        sys.exit("a healthy job was held up")


if __name__ == "__main__":
    main()
