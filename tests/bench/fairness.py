"""How many refreshes of a "*" start before that of a quick job which arrives behind it?"""

import sys

from bench.rig import print_table, running_service
from harness import wait_until
from harness.deadlines import await_idle
from harness.queueing import enqueue
from simulator import Simulator

LAKEHOUSES = 100
SLOTS = 8


def measure(is_among_them):
    """Frees one slot at a time, and returns how many went to the "*" first."""
    with Simulator() as sim, running_service(sim) as service:
        workspace = sim.add_workspace("analytics")
        items = [workspace.add_lakehouse(f"lake{n}", ["t"]) for n in range(LAKEHOUSES)]
        for item in items:
            item.post_hold_seconds = 0
            item.hold()
        service.post("/sync", {"workspace": workspace.id, "lakehouse": "*"})
        wait_until(lambda: len(sim.calls("refresh")) == SLOTS)
        await_idle(service)
        waiting = [item for item in items if not item.refreshes]
        quick = waiting[-1] if is_among_them else workspace.add_lakehouse("quick", ["t"])
        enqueue(service, quick)
        await_idle(service)
        for passed in range(LAKEHOUSES):
            next(item for item in items if item.running).release()
            wait_until(lambda n=SLOTS + passed: sum(len(i.refreshes) for i in {*items, quick}) > n)
            if quick.refreshes:
                return passed
        return LAKEHOUSES


def main():
    rows = [("one of the 100", measure(True)), ("another", measure(False))]
    print_table(
        f'A quick job behind a `"*"` over {LAKEHOUSES} lakehouses of its workspace:',
        ["Its lakehouse", "Freed slots that it missed"],
        rows,
    )
    if any(passed for _, passed in rows):
        sys.exit("the quick job did not get the next free slot")


if __name__ == "__main__":
    main()
