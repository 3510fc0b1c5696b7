"""The service takes over a database that the release with schema 1 left behind (record.py)."""

import json
import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import failure_of, outcomes_of, request_for, tables_of, wait_until
from harness.databases import SqliteFile
from harness.openapi import Description, validate
from harness.postgres import USER
from simulator.faults import ALWAYS, entra_error
from upgrade import scene

pytestmark = pytest.mark.store

FOLDER = Path(__file__).parent / "schema1"


def restore(database, script):
    if isinstance(database, SqliteFile):
        with closing(sqlite3.connect(database.location)) as connection:
            connection.executescript(script)
    else:
        database.execute(f"SET ROLE {USER}; {script}")


def shifted(script, seconds):
    """Every number of 13 digits in a dump is a time in milliseconds."""
    return re.sub(r"(?<![\w-])\d{13}(?![\w-])", lambda ms: str(int(ms[0]) + seconds * 1000), script)


@pytest.fixture
def upgraded(request, sim, new_service, receiver):
    """The service, as if the release had been killed a moment ago. It may take SQL to run first."""
    service = new_service(
        LAKESYNC_SQL_WAIT="1s", LAKESYNC_SQL_QUOTA_PER_MINUTE=1000, **receiver.variables
    )
    kind = "sqlite" if isinstance(service.database, SqliteFile) else "postgres"
    facts = json.loads((FOLDER / f"{kind}.json").read_text())
    seconds = int(time.time()) - facts["stopped"] - 10  # So that its leases have run out.
    script = shifted((FOLDER / f"{kind}.sql").read_text(), seconds)
    restore(service.database, script.replace(scene.RECEIVER, receiver.url))
    if hasattr(request, "param"):
        service.database.execute(request.param)

    lakehouses = scene.build(sim, facts["began"] + seconds)
    for name in ("healthy", "verifying"):
        lakehouses[name].tables["orders"].catch_up()
    for name in ("failing", "lost_report", "interrupted"):  # It failed, and is now passed over.
        lakehouses[name].tables["orders"].skip()
    return SimpleNamespace(service=service.start(), lakehouses=lakehouses, **facts)


def test_ended_jobs_are_as_they_were_and_the_owed_callback_arrives(upgraded, receiver):
    service = upgraded.service
    schema = Description(service.get("/openapi.json").json).schemas["Job"]
    for recorded in upgraded.ended.values():
        job = service.job(recorded["id"])
        validate(job, schema)
        for member in recorded.keys() - {"links", "callback"}:
            assert job[member] == recorded[member]
    listed = {job["id"] for job in service.get("/jobs").json["jobs"]}
    assert listed == {
        *(job["id"] for job in upgraded.ended.values()),
        *upgraded.unfinished.values(),
    }

    owing = upgraded.ended["owes_callback"]["id"]
    assert owing in receiver.delivery().body.decode()
    wait_until(lambda: service.job(owing)["callback"]["status"] == "delivered")


def test_jobs_in_every_stage_reach_the_true_verdict(upgraded):
    service, lakehouses = upgraded.service, upgraded.lakehouses
    jobs = {name: service.finished(job_id) for name, job_id in upgraded.unfinished.items()}

    schema = Description(service.get("/openapi.json").json).schemas["Job"]
    for job in jobs.values():
        validate(job, schema)
    failed = {name for name, job in jobs.items() if job["status"] != "succeeded"}
    assert failed == {"interrupted", "behind", "half_done"}
    assert {failure_of(jobs[name])["code"] for name in failed} == {"tables_failed"}
    assert all(lakehouses[name].caught_up() for name in ("resolving", "preparing", "polled"))
    assert outcomes_of(jobs["interrupted"])["orders"] == "stale"
    assert outcomes_of(jobs["behind"])["orders"] == "stale"
    assert tables_of(jobs["preparing"])["orders"]["evidence"] == "consistent"
    assert tables_of(jobs["verifying"])["orders"]["evidence"] == "verified"
    assert list(tables_of(jobs["waiting"])) == ["orders"]
    half_done = jobs["half_done"]
    statuses = {target["name"]: target["status"] for target in half_done["targets"]}
    assert statuses == {"failing": "failed", "polled": "succeeded"}
    assert (half_done["summary"]["tables"], half_done["summary"]["failed"]) == (4, 1)

    again = request_for(lakehouses["polled"], timeout_seconds=scene.DAY_SECONDS)
    assert service.post("/sync", again, scene.REPEATABLE).json["id"] == jobs["polled"]["id"]


@pytest.mark.parametrize(("name", "outcome"), [("failing", "failed"), ("lost_report", "stale")])
def test_a_failure_seen_or_unseen_is_remembered_until_the_table_syncs(upgraded, name, outcome):
    service, lakehouse = upgraded.service, upgraded.lakehouses[name]
    assert outcomes_of(service.sync(lakehouse)) == {"orders": outcome, "idle": "unchanged"}
    lakehouse.tables["orders"].heal()
    assert service.sync(lakehouse)["status"] == "succeeded"
    assert lakehouse.caught_up()


def test_an_endpoint_keeps_its_failing_table_and_last_success(upgraded):
    endpoints = {
        each["name"]: each for each in upgraded.service.get("/endpoints").json["endpoints"]
    }
    [table] = endpoints["failing"]["failing_tables"]
    assert (table["name"], table["error"]["code"]) == ("orders", "AdalRetryException")
    assert table["since"]
    assert endpoints["healthy"]["last_success_at"]
    assert endpoints["healthy"]["failing_tables"] == []


def test_endpoints_get_their_health_and_jobs_move_it(upgraded, sim):
    service, lakehouses = upgraded.service, upgraded.lakehouses

    def endpoint(name):
        return service.get(f"/endpoints/{lakehouses[name].endpoint_id}").json

    for job_id in upgraded.unfinished.values():
        service.finished(job_id)
    assert [endpoint(name)["health"] for name in ("healthy", "failing")] == ["healthy", "failing"]
    assert endpoint("failing")["error"]["message"].endswith("orders (AdalRetryException)")
    assert endpoint("healthy")["health_since"]

    lakehouses["failing"].tables["orders"].heal()
    service.sync(lakehouses["failing"])
    assert service.stop() == 0
    sim.inject("token", entra_error(7000215), times=ALWAYS)
    service.start().sync(lakehouses["healthy"])
    assert [endpoint(name)["health"] for name in ("healthy", "failing")] == ["failing", "healthy"]


def test_ended_jobs_are_found_by_item_and_label_but_not_run_again(upgraded):
    def found(query):
        return [job["id"] for job in upgraded.service.get("/jobs?" + query).json["jobs"]]

    first, second = (upgraded.ended[name]["id"] for name in ("succeeded", "owes_callback"))
    healthy = upgraded.lakehouses["healthy"]
    for item in ("Healthy", healthy.id, healthy.endpoint_id):
        assert found(f"item={item}") == [second, first]
    assert found("label=run:1") == [first]
    assert upgraded.service.post(f"/jobs/{first}/retry").json["error"]["code"] == "cannot_retry"


@pytest.mark.parametrize("upgraded", ["UPDATE endpoints SET state = 'damage'"], indirect=True)
def test_a_failure_that_was_unreadable_before_the_upgrade_does_not_turn_green(upgraded):
    job = upgraded.service.sync(upgraded.lakehouses["failing"], tables=["orders"])
    assert outcomes_of(job) == {"orders": "stale"}
    assert upgraded.service.get("/endpoints").status == 200
