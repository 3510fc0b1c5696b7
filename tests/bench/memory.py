"""How much memory does the service hold: idle, with many jobs, and with many waiting callers?"""

import resource
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

from bench.rig import NO_QUOTA, print_table, running_service
from harness import wait_until
from harness.metrics import samples_of
from harness.queueing import occupy
from simulator import Simulator

COUNT, LAKEHOUSES = 10_000, 100


def idle(service, workspace):
    assert service.sync(workspace.add_lakehouse("gold", ["orders"]))["status"] == "succeeded"
    return service.memory_mib("VmHWM")


def unfinished_jobs(service, workspace):
    items = [workspace.add_lakehouse(f"lake{number}", ["orders"]) for number in range(LAKEHOUSES)]
    for item in items:
        item.hold()
    with ThreadPoolExecutor(16) as callers:
        list(callers.map(service.submit, items * (COUNT // LAKEHOUSES)))
    wait_until(lambda: samples_of(service)["work_overdue_seconds"] == 0, "the jobs to queue")
    assert samples_of(service)["jobs_unfinished"] == COUNT
    return service.memory_mib("VmHWM")


def waiting_connections(service, workspace):
    lakehouse = workspace.add_lakehouse("gold", ["orders"])
    request = f"GET /jobs/{occupy(service, lakehouse)}/result?wait=220 HTTP/1.1\r\n"
    address = urlsplit(service.url)
    with ExitStack() as stack:
        waiters = []
        for _ in range(COUNT):
            waiter = socket.create_connection((address.hostname, address.port), timeout=60)
            waiters.append(stack.enter_context(waiter))
            waiter.sendall(f"{request}Host: {address.netloc}\r\n\r\n".encode())
        wait_until(lambda: service.open_files() > COUNT, "the connections to be taken")
        lakehouse.release()
        assert {waiter.recv(12) for waiter in waiters} == {b"HTTP/1.1 200"}
    return service.memory_mib("VmHWM")


def measure(state):
    with Simulator() as sim, running_service(sim, **NO_QUOTA) as service:
        sim.quota.lift()
        return f"{state(service, sim.add_workspace('analytics')):.0f} MiB"


def main():
    _, files_max = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (files_max, files_max))
    print_table(
        "Peak resident memory:",
        ["State", "Measured", "Aim"],
        [
            ("idle, after one sync", measure(idle), "20 MiB"),
            (f"{COUNT:,} unfinished jobs", measure(unfinished_jobs), "64 MiB"),
            (f"{COUNT:,} waiting connections", measure(waiting_connections), "200 MiB"),
        ],
    )


if __name__ == "__main__":
    main()
