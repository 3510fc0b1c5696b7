"""Writes the dumps in schema1/ with the release that had schema 1. They need never change.

Usage: PYTHONPATH=tests:tests/service python3 -m upgrade.record RELEASED_BINARY
"""

import json
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from harness import Service, request_for, wait_until
from harness.databases import PostgresDatabase, SqliteFile
from harness.postgres import Postgres
from harness.receiver import Receiver
from simulator import Simulator
from simulator.faults import ALWAYS, lost_answer

from . import scene
from .released import start_released

FOLDER = Path(__file__).parent / "schema1"


def end_jobs(service, sim, lakehouses, receiver):
    """Returns their ids by name."""
    for name in ("failing", "lost_report"):
        lakehouses[name].tables["orders"].fail("AdalRetryException", times=1, then_not_run=True)
    receiver.status = 503
    jobs = {
        "succeeded": service.sync(lakehouses["healthy"], verify="onelake", labels={"run": "1"}),
        "failed": service.sync(lakehouses["failing"]),
        "owes_callback": service.sync(lakehouses["healthy"], callback_url=receiver.url),
    }
    wait_until(lambda: service.job(jobs["owes_callback"]["id"])["callback"]["attempts"])

    # The job is canceled, so only the endpoint's row tells of the report that nobody saw.
    lost = lakehouses["lost_report"]
    sim.inject("refresh", lost_answer)
    lost.hold()
    canceled = service.submit(lost)
    wait_until(lambda: lost.running)
    jobs["canceled"] = service.post(f"/jobs/{canceled}/cancel").json
    lost.release()
    wait_until(lambda: "unseen_refresh_at" in stored_endpoint(service.database, lost))
    return {name: job["id"] for name, job in jobs.items()}


def stored_endpoint(database, lakehouse):
    rows = dump(database).splitlines()
    return "".join(
        row
        for row in rows
        if re.match(r"INSERT INTO \S*endpoints", row) and lakehouse.endpoint_id in row
    )


def begin_jobs(service, sim, lakehouses):
    """Leaves a job in each stage. Returns their ids by name."""

    def submit(body, *stages, headers=None):
        body = {**body, "timeout_seconds": scene.DAY_SECONDS}
        job_id = service.post("/sync", body, headers).json["id"]
        wait_until(lambda: tuple(t["stage"] for t in service.job(job_id)["targets"]) == stages)
        return job_id

    def hang(route, name):
        wanted = lakehouses[name].id
        sim.hang(route, ALWAYS, lambda call: wanted in f"{call.path} {call.query}")

    requests = {name: request_for(lakehouse) for name, lakehouse in lakehouses.items()}
    polled, interrupted = lakehouses["polled"], lakehouses["interrupted"]
    hang("details", "resolving")
    hang("list", "preparing")
    sim.hang("sql", ALWAYS)
    polled.post_hold_seconds = 0
    polled.hold()
    interrupted.hold()
    both = {"targets": [requests["failing"], requests["polled"]]}
    jobs = {
        "resolving": submit(requests["resolving"], "resolving"),
        "preparing": submit({**requests["preparing"], "verify": "onelake"}, "preparing"),
        "verifying": submit({**requests["verifying"], "verify": "sql"}, "verifying"),
        "behind": submit({**requests["behind"], "verify": "sql"}, "verifying"),
        "polled": submit(requests["polled"], "refreshing", headers=scene.REPEATABLE),
        "interrupted": submit(requests["interrupted"], "refreshing"),
        "waiting": submit({**requests["polled"], "tables": ["orders"]}, "waiting"),
        "half_done": submit(both, "done", "waiting"),
    }
    wait_until(lambda: interrupted.running and sim.calls("operation"))
    return jobs


def dump(database):
    if isinstance(database, SqliteFile):
        with closing(sqlite3.connect(database.location)) as connection:
            return "\n".join(connection.iterdump()) + "\n"
    command = [*database.server.client("pg_dump", database.name), "--inserts", "--no-owner"]
    lines = subprocess.check_output(command, env={}, text=True).splitlines(keepends=True)
    return "".join(line for line in lines if not re.match(r"--|SET |SELECT |\\|$", line))


def record(binary, kind, database, directory):
    began = int(time.time())
    with Simulator() as sim, Receiver() as receiver:
        lakehouses = scene.build(sim, began)
        service = Service(sim, directory, database=database, **receiver.variables)
        start_released(service, binary)
        try:
            ended = end_jobs(service, sim, lakehouses, receiver)
            unfinished = begin_jobs(service, sim, lakehouses)
            documents = {name: service.job(job_id) for name, job_id in ended.items()}
        finally:
            service.kill()
            receiver.shutdown()
    facts = {
        "began": began,
        "stopped": int(time.time()) + 1,
        "ended": documents,
        "unfinished": unfinished,
    }
    (FOLDER / f"{kind}.sql").write_text(dump(database).replace(receiver.url, scene.RECEIVER))
    (FOLDER / f"{kind}.json").write_text(json.dumps(facts, indent=1) + "\n")


def main(binary):
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name, Postgres() as server:
        record(binary, "sqlite", SqliteFile(Path(name)), Path(name))
        record(binary, "postgres", PostgresDatabase(server), Path(name))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
