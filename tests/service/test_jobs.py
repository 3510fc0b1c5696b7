"""The job's routes and document, on which pipelines depend."""

import re
import uuid
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

import pytest

from harness import failure_of, request_for, tables_of, target_of, wait_until
from simulator.formats import new_id

pytestmark = pytest.mark.store

MEMBERS = {
    "job": "id status error created_at finished_at duration_ms caller labels summary targets "
    "targets_omitted callback links",
    "summary": "targets tables refreshed unchanged failed missing stale unverified ignored "
    "findings",
    "target": "workspace_id item_id item_type name sql_endpoint_id status stage error warnings "
    "refreshes tables tables_omitted findings findings_omitted",
    "refresh": "sent_at finished_at shared_with operation_id request_id fault",
    "table": "name outcome evidence ignored fabric_status last_synced_at delta_version error",
}


def assert_has_every_member(job):
    target = target_of(job)
    parts = [("job", job), ("summary", job["summary"]), ("target", target)]
    parts += [("refresh", refresh) for refresh in target["refreshes"]]
    parts += [("table", table) for table in target["tables"]]
    for kind, part in parts:
        assert set(MEMBERS[kind].split()) <= set(part), kind


def epoch_seconds(text):
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", text)
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


def test_an_accepted_job_says_where_and_when_to_ask(service, lakehouse):
    lakehouse.hold()
    reply = service.post("/sync", request_for(lakehouse))

    job_url = f"{service.url}/jobs/{reply.json['id']}"
    location = urlsplit(reply.headers["Location"])
    assert reply.status == 202
    assert reply.headers.get_content_type() == "application/json"
    assert uuid.UUID(reply.json["id"]).version == 7
    assert location._replace(query="").geturl() == job_url + "/result"
    assert parse_qs(location.query)["wait"] == ["25"]
    assert reply.headers["Operation-Location"].partition("?")[0] == job_url
    assert int(reply.headers["Retry-After"]) >= 1
    assert reply.json["links"] == {"self": job_url, "result": job_url + "/result"}


def test_urls_start_with_the_public_url(start_service, lakehouse):
    service = start_service(LAKESYNC_PUBLIC_URL="https://sync.example/base")
    reply = service.post("/sync", request_for(lakehouse))
    assert reply.headers["Location"].startswith("https://sync.example/base/jobs/")


def test_a_result_is_202_while_the_job_runs_and_then_200(service, lakehouse):
    lakehouse.hold()
    job_id = service.submit(lakehouse)

    running = service.get(f"/jobs/{job_id}/result")
    assert running.status == 202
    assert running.headers["Retry-After"]
    assert service.get(f"/jobs/{job_id}").headers["Retry-After"]

    lakehouse.release()
    done = service.get(running.headers["Location"])
    assert (done.status, done.json["status"]) == (200, "succeeded")
    assert "Retry-After" not in service.get(f"/jobs/{job_id}").headers


def test_the_result_of_a_failed_job_is_424_and_the_job_still_200(service, lakehouse):
    lakehouse.tables["orders"].fail("AdalRetryException")
    job = service.sync(lakehouse)

    result = service.get(f"/jobs/{job['id']}/result")

    assert result.status == 424
    assert "Retry-After" not in result.headers
    assert failure_of(result.json) == failure_of(job)


@pytest.mark.parametrize(
    ("path", "headers"), [("/sync?wait=60", {}), ("/sync", {"Prefer": "wait=60"})]
)
def test_a_waiting_post_is_held_until_the_job_ends(service, lakehouse, path, headers):
    lakehouse.hold()
    pending = service.send("POST", path, request_for(lakehouse), headers)
    wait_until(lambda: lakehouse.running)

    lakehouse.release()

    reply = pending.reply()
    assert (reply.status, reply.json["status"]) == (200, "succeeded")


def test_a_waiting_post_fails_with_its_job(service, lakehouse):
    lakehouse.workspace.role = None
    assert service.post("/sync?wait=60", request_for(lakehouse)).status == 424


def test_a_wait_that_runs_out_gives_the_running_job(service, lakehouse):
    lakehouse.hold()
    reply = service.post("/sync?wait=1", request_for(lakehouse))
    assert reply.status == 202
    assert reply.json["status"] in ("queued", "running")
    assert reply.headers["Location"]


def test_every_waiter_hears_of_the_end(service, lakehouse):
    lakehouse.hold()
    job_id = service.submit(lakehouse)
    paths = [f"/jobs/{job_id}?wait=60", f"/jobs/{job_id}/result?wait=60"] * 10
    waiters = [service.send("GET", path) for path in paths]

    lakehouse.release()

    assert {waiter.reply().json["status"] for waiter in waiters} == {"succeeded"}


@pytest.mark.parametrize("suffix", ["", "/result?wait=60"])
def test_an_unknown_job_is_not_found(service, suffix):
    reply = service.get(f"/jobs/{new_id()}{suffix}")
    assert (reply.status, reply.json["error"]["code"]) == (404, "not_found")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"workspace_id": None}, "workspace"),
        ({"lakehouse_id": ""}, "lakehouse"),
        ({"timeout_seconds": 0}, "timeout_seconds"),
        ({"timeout_seconds": 86401}, "timeout_seconds"),
        ({"colour": "blue"}, "colour"),
    ],
)
def test_a_wrong_request_is_refused_with_the_members_name(service, sim, lakehouse, change, named):
    reply = service.post("/sync", request_for(lakehouse, **change))
    assert (reply.status, reply.json["error"]["code"]) == (400, "invalid_request")
    assert named in reply.json["error"]["message"]
    assert sim.calls() == []


def test_every_member_is_present_at_every_stage(service, lakehouse):
    lakehouse.hold()
    lakehouse.tables["returns"].fail("AdalRetryException")
    accepted = service.post("/sync", request_for(lakehouse)).json
    wait_until(lambda: lakehouse.running)
    running = service.job(accepted["id"])
    lakehouse.release()
    failed = service.finished(accepted["id"])
    unresolved = service.sync(lakehouse, lakehouse_id=new_id())

    for job in (accepted, running, failed, unresolved):
        assert_has_every_member(job)
    assert [running[member] for member in ("error", "finished_at", "callback")] == [None] * 3


def test_a_finished_job_tells_what_was_done(service, sim, lakehouse):
    lakehouse.post_hold_seconds = 0
    lakehouse.add_table("customers", synced=True)

    job = service.sync(lakehouse)

    assert job["error"] is None
    assert job["summary"] == {
        **dict.fromkeys(MEMBERS["summary"].split(), 0),
        **{"targets": 1, "tables": 3, "refreshed": 2, "unchanged": 1},
    }
    elapsed = epoch_seconds(job["finished_at"]) - epoch_seconds(job["created_at"])
    assert job["duration_ms"] == round(elapsed * 1000)
    expected_target = {
        "workspace_id": lakehouse.workspace.id,
        "item_id": lakehouse.id,
        "item_type": "Lakehouse",
        "name": "gold",
        "sql_endpoint_id": lakehouse.endpoint_id,
        "status": "succeeded",
        "stage": "done",
    }
    target = target_of(job)
    assert {member: target[member] for member in expected_target} == expected_target
    [refresh] = target["refreshes"]
    assert refresh["operation_id"] == lakehouse.refreshes[0].id
    assert refresh["request_id"] in [call.request_id for call in sim.calls()]
    assert refresh["fault"] is None


def test_a_table_carries_fabrics_status_and_time(flow, service, lakehouse):
    customers = lakehouse.add_table("customers", synced=True)
    table = tables_of(service.sync(lakehouse))["customers"]
    assert (table["fabric_status"], table["evidence"]) == ("NotRun", "reported")
    assert epoch_seconds(table["last_synced_at"]) == pytest.approx(customers.synced_at, abs=0.002)


def test_problems_come_first(service, lakehouse):
    lakehouse.tables["returns"].fail("AdalRetryException")
    assert list(tables_of(service.sync(lakehouse))) == ["returns", "orders"]
