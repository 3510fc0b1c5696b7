"""What does `only_changed` cost on a large lakehouse where little or nothing has changed?"""

import sys

from bench.onelake import DELAY_SECONDS, ROUTES, add_idle_lakehouse
from bench.rig import print_table, running_service
from harness.queueing import scopes_of
from simulator import Simulator

TABLES = 1000
CHANGED = {"table7", "table500", "table999"}
SECONDS_MAX = 5
CU_SECONDS_PER_TABLE_MAX = 0.025
CU_SECONDS = {"list": 0.1626, "get_blob": 0.0104, "head_blob": 0.0104}  # OneLake's hot tier.


def run_job(service, sim, lakehouse, **members):
    """Returns the scopes of its refreshes, its seconds, and its CU-seconds a table."""
    calls_before, refreshes_before = len(sim.calls(*ROUTES)), len(lakehouse.refreshes)
    job = service.sync(lakehouse, **members)
    assert (job["status"], job["summary"]["tables"]) == ("succeeded", TABLES)
    assert lakehouse.caught_up()
    assert not sim.calls("sql")
    cost = sum(CU_SECONDS[call.route] for call in sim.calls(*ROUTES)[calls_before:])
    scopes = scopes_of(lakehouse.refreshes[refreshes_before:])
    return scopes, job["duration_ms"] / 1000, cost / TABLES


def row(name, scopes, seconds, cost):
    named = [each if each == "all" else f"{len(each)} tables" for each in scopes]
    return name, ", ".join(named) or "none", f"{seconds:.1f} s", f"{cost:.3f}"


def main():
    with Simulator() as sim, running_service(sim) as service:
        sim.onelake.delay_seconds = DELAY_SECONDS
        lakehouse = add_idle_lakehouse(sim.add_workspace("analytics"), TABLES)
        first = run_job(service, sim, lakehouse, only_changed=True)
        plain = run_job(service, sim, lakehouse, verify="onelake")
        idle = run_job(service, sim, lakehouse, only_changed=True)
        for name in CHANGED:
            lakehouse.tables[name].write()
        changed = run_job(service, sim, lakehouse, only_changed=True)
    print_table(
        f"{TABLES:,} tables, at {DELAY_SECONDS * 1000:.0f} ms a call:",
        ["Job", "Refresh", "Time", "CU-seconds a table"],
        [
            row("the first", *first),
            row("`verify: onelake`, none changed", *plain),
            row("`only_changed`, none changed", *idle),
            row(f"`only_changed`, {len(CHANGED)} changed", *changed),
        ],
    )
    scopes, seconds, cost = idle
    if scopes or changed[0] != [CHANGED]:
        sys.exit("the refreshes did not name just what had changed")
    if cost > CU_SECONDS_PER_TABLE_MAX:
        sys.exit("an unchanged table cost too much capacity")
    if seconds >= SECONDS_MAX:
        sys.exit("1,000 unchanged tables took too long")


if __name__ == "__main__":
    main()
