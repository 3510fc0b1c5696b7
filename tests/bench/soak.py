"""Do memory and open files stay flat while jobs keep coming and Fabric keeps failing?"""

import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from bench.rig import NO_QUOTA, print_table, running_service
from harness import request_for
from harness.metrics import samples_of
from harness.receiver import Receiver
from simulator import Simulator, delta
from simulator.faults import ALWAYS, RESET, Response, cut_off, fabric_error, lost_answer

PERIODS, PERIOD_SECONDS = 5, 120
CALLERS, LAKEHOUSES, COMMITS_KEPT = 24, 12, 100
GROWTH_MAX = 1.1  # From the second period, when it is warm, to the last.
ROUTES = ("token", "items", "details", "refresh", "operation", "result", "list", "get_blob", "sql")
FAULTS = (
    RESET,
    cut_off,
    lost_answer,
    Response(200, b"<html>"),
    fabric_error(401, "TokenExpired"),
    fabric_error(429, "RequestBlocked", retry_after=1),
    fabric_error(503, "ServiceUnavailable"),
)
MEMBERS = (
    {},
    {"lakehouse_id": "nowhere"},
    {"tables": ["absent"]},
    {"verify": "onelake"},
    {"verify": "sql"},
)
FAULT_CHANCE = 0.005  # Of each, on every call.


def make_trouble(sim):
    dice = random.Random(0)
    sim.entra.token_seconds = 60
    for route in ROUTES:
        for fault in FAULTS:
            sim.inject(route, fault, ALWAYS, when=lambda _: dice.random() < FAULT_CHANCE)


def write(table):
    """With log retention, or OneLake's answers would grow for as long as the soak runs."""
    expired = table.write() - COMMITS_KEPT
    if expired < 0:
        return
    for name in delta.log_files(expired, True, 0).keys() - {"_last_checkpoint"}:
        table.lake.remove(f"{table.folder}/_delta_log/{name}")


def call_once(service, lakehouse, callback_url, dice):
    write(lakehouse.tables["orders"])
    heads = lakehouse.versions()
    members = dice.choice(
        [*MEMBERS, {"lakehouse_id": lakehouse.name}, {"callback_url": callback_url}]
    )
    job_id = service.post("/sync", request_for(lakehouse, timeout_seconds=20, **members)).json["id"]
    if dice.random() < 0.1:
        service.post(f"/jobs/{job_id}/cancel")
    if dice.random() < 0.1:
        service.send("GET", f"/jobs/{job_id}?wait=60").abandon()
    job = service.finished(job_id)
    assert job["status"] != "succeeded" or lakehouse.caught_up(heads), job
    assert service.get(dice.choice(["/jobs", "/endpoints", "/ui"])).status == 200


def watch_period(service):
    """The jobs ended so far, and the medians of a reading each second."""
    readings = []
    for _ in range(PERIOD_SECONDS):
        time.sleep(1)
        readings.append((service.memory_mib(), service.open_files()))
    jobs = samples_of(service)["job_duration_seconds_count"]
    return jobs, *map(statistics.median, zip(*readings, strict=True))


def soak(service, lakehouses, callback_url):
    until = time.monotonic() + PERIODS * PERIOD_SECONDS

    def keep_calling(seed):
        dice = random.Random(seed)
        while time.monotonic() < until:
            call_once(service, dice.choice(lakehouses), callback_url, dice)

    with ThreadPoolExecutor(CALLERS) as pool:
        callers = pool.map(keep_calling, range(CALLERS))
        periods = [watch_period(service) for _ in range(PERIODS)]
        list(callers)  # Raises what they raised.
    return periods


def main():
    with Simulator() as sim, Receiver() as receiver:
        sim.quota.lift()
        make_trouble(sim)
        workspace = sim.add_workspace("analytics")
        lakehouses = [workspace.add_lakehouse(f"lake{n}", ["orders"]) for n in range(LAKEHOUSES)]
        for number, lakehouse in enumerate(lakehouses):
            lakehouse.refresh_seconds, lakehouse.post_hold_seconds = 0.1, 30 * (number % 2)
        variables = {"LAKESYNC_RETENTION": "1m", "LAKESYNC_SQL_QUOTA_PER_MINUTE": 10**9}
        with running_service(sim, **variables, **NO_QUOTA, **receiver.variables) as service:
            periods = soak(service, lakehouses, receiver.url)
    print_table(
        f"{CALLERS} callers, and a fault on {len(FAULTS) * FAULT_CHANCE:.1%} of calls:",
        ["Up to minute", "Jobs ended", "Memory", "Open files"],
        [
            (number * PERIOD_SECONDS // 60, f"{jobs:,.0f}", f"{mib:.1f} MiB", f"{files:.0f}")
            for number, (jobs, mib, files) in enumerate(periods, 1)
        ],
    )
    if any(periods[-1][figure] > periods[1][figure] * GROWTH_MAX for figure in (1, 2)):
        sys.exit("memory or open files grew")


if __name__ == "__main__":
    main()
