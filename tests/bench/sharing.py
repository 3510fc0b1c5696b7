"""What do large jobs cost the service, and everyone else who calls it?"""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from threading import Event
from urllib.request import urlopen

from bench.rig import NO_QUOTA, print_table, running_service, sync_through
from harness import request_for, wait_until
from harness.metrics import samples_of
from harness.queueing import enqueue, occupy
from simulator import Simulator

CALLERS, READERS, TARGETS, STORED_JOBS = 200, 10, 100, 20


@contextmanager
def service_and_workspace():
    with Simulator() as sim, running_service(sim, **NO_QUOTA) as service:
        sim.quota.lift()
        yield service, sim.add_workspace("analytics")


def add_lakehouse(workspace, name, tables):
    return workspace.add_lakehouse(name, [f"table_{number:05}" for number in range(tables)])


@contextmanager
def repeating(call, threads=1):
    """Calls it over and over in the background. Yields the list of how long each call took."""
    seconds, over = [], Event()

    def repeat():
        while not over.wait(0.01):
            began = time.monotonic()
            assert call()
            seconds.append(time.monotonic() - began)

    with ThreadPoolExecutor(threads) as pool:
        runs = [pool.submit(repeat) for _ in range(threads)]
        try:
            yield seconds
        finally:
            over.set()
        for run in runs:
            run.result()


def fetch(service, path):
    """Leaves the answer unparsed, which would hold up the benchmark's other threads."""
    with urlopen(service.url + path, timeout=220) as reply:
        return reply.read()


def worst(seconds):
    return f"{max(seconds) * 1000:.0f} ms"


def share_a_refresh(tables):
    """The callers read no answer until every job has ended, as the slowest of readers would."""
    with service_and_workspace() as (service, workspace):
        large, small = add_lakehouse(workspace, "large", tables), add_lakehouse(workspace, "s", 2)
        first = occupy(service, large)
        ids = [enqueue(service, large) for _ in range(CALLERS)]
        waiters = [service.send("GET", f"/jobs/{each}/result?wait=220") for each in ids]
        large.refreshes[0].finish()
        service.finished(first)
        wait_until(lambda: len(large.refreshes) > 1, "the shared refresh")
        with (
            repeating(lambda: sync_through(service, small)) as jobs,
            repeating(lambda: fetch(service, "/healthz")) as checks,
        ):
            began = time.monotonic()
            large.release()
            wait_until(lambda: samples_of(service)["jobs_unfinished"] <= 1, "the jobs to end")
            seconds = time.monotonic() - began
        assert {waiter.reply().status for waiter in waiters} == {200}
        memory = f"{service.memory_mib('VmHWM'):.0f} MiB"
        return (
            f"{tables:,}",
            len(large.refreshes) - 1,
            f"{seconds:.1f} s",
            memory,
            worst(jobs),
            worst(checks),
        )


def read_a_running_job():
    with service_and_workspace() as (service, workspace):
        items = [add_lakehouse(workspace, f"lake{number}", 1000) for number in range(TARGETS)]
        items[-1].hold()
        job_id = service.post("/sync", {"targets": list(map(request_for, items))}).json["id"]
        for done in range(1, TARGETS):
            wait_until(lambda done=done: items[done].refreshes, "a refresh")
        ended = (TARGETS - 1) * 1000
        wait_until(lambda: service.job(job_id)["summary"]["tables"] == ended, "the targets to end")
        with (
            repeating(lambda: fetch(service, f"/jobs/{job_id}"), READERS) as reads,
            repeating(lambda: fetch(service, "/healthz")) as checks,
        ):
            time.sleep(5)
        return READERS, len(reads), worst(reads), worst(checks)


def stored_kib(tables):
    with service_and_workspace() as (service, workspace):
        lakehouse = add_lakehouse(workspace, "gold", tables)

        def used_after(jobs):
            assert all(sync_through(service, lakehouse) for _ in range(jobs))
            with closing(sqlite3.connect(service.database.location)) as database:
                return database.execute(
                    "SELECT (page_count - freelist_count) * page_size"
                    " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
                ).fetchone()[0]

        before = used_after(2)
        return f"{tables:,}", f"{(used_after(STORED_JOBS) - before) / STORED_JOBS / 1024:.1f} KiB"


def main():
    print_table(
        f"{CALLERS} waiting callers share a refresh:",
        [
            "Tables",
            "Refreshes",
            "All ended after",
            "Peak memory",
            "Slowest other job",
            "Slowest `/healthz`",
        ],
        [share_a_refresh(tables) for tables in (3000, 10_000)],
    )
    print_table(
        f"Reading a running job with {TARGETS} targets of 1,000 tables, for 5 s:",
        ["Readers", "Reads", "Slowest read", "Slowest `/healthz`"],
        [read_a_running_job()],
    )
    print_table("A stored job, on SQLite:", ["Tables", "Size"], [stored_kib(1000)])


if __name__ == "__main__":
    main()
