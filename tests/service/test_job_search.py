"""A job keeps its request, says what it waits for, and can be found and run again."""

import json
from urllib.parse import quote

import pytest

from harness import request_for, target_of, wait_until
from harness.credentials import bearer
from harness.deadlines import time_out
from harness.queueing import enqueue, occupy, refusal_of, run_request

pytestmark = pytest.mark.store


def found(service, query):
    reply = service.get("/jobs?" + query)
    assert reply.status == 200, reply
    return [job["id"] for job in reply.json["jobs"]]


def waiting_for(service, job_id):
    return target_of(service.job(job_id))["waiting_for"] or {}


def test_a_timed_out_job_shows_its_request_in_plain_spelling(start_service, lakehouse, receiver):
    service = start_service(LAKESYNC_VERIFY="onelake", **receiver.variables)
    members = {"Tables": "orders, [a.b].[c]]d]", "timeoutSeconds": "600", "labels": {"run": "1"}}
    job = time_out(service, occupy(service, lakehouse, callback_url=receiver.url, **members))
    assert job["request"] == {
        "workspace": lakehouse.workspace.id,
        "lakehouse": lakehouse.id,
        "tables": ["orders", "[a.b].[c]]d]"],
        "timeout_seconds": 600,
        "labels": {"run": "1"},
    }
    assert target_of(job)["waiting_for"] is None


def test_a_list_that_targets_inherit_is_kept_once(service):
    names = [f"table_{n}_{'x' * 100}" for n in range(1000)]
    targets = [{"lakehouse": f"absent_{n}"} for n in range(10)]
    job = run_request(service, workspace="absent", tables=names, targets=targets)
    assert job["request"]["tables"] == names
    assert job["request"]["targets"][9] == {"workspace": "absent", "lakehouse": "absent_9"}
    assert service.get("/jobs").json["jobs"][0]["request"] is None
    assert service.post(f"/jobs/{job['id']}/retry").json["request"] == job["request"]


def test_a_retry_is_a_new_job_with_the_same_request(service, lakehouse):
    lakehouse.tables["orders"].fail("AdalRetryException")
    first = occupy(service, lakehouse, tables=["orders"], min_evidence="consistent")
    refusal = service.post(f"/jobs/{first}/retry")
    assert (refusal.status, refusal.json["error"]["code"]) == (409, "cannot_retry")
    lakehouse.release()
    failed = service.finished(first)
    lakehouse.tables["orders"].heal()
    key = {"Idempotency-Key": "again"}
    again = service.post(f"/jobs/{first}/retry?wait=60", None, key)
    assert (again.status, again.json["request"]) == (200, failed["request"])
    assert service.post(f"/jobs/{first}/retry", None, key).json["id"] == again.json["id"] != first
    assert service.job(first) == failed


def test_other_callers_jobs_stay_within_the_readers_own_rights(start_service, lakehouse):
    allowed = {"owner": ["sync", "recreate"], "team": ["sync"], "support": ["sync", "read_all"]}
    callers = [
        {"name": name, "key": f"the-secret-key-of-{name}", "workspaces": "*", "allow": allow}
        for name, allow in allowed.items()
    ]
    service = start_service(LAKESYNC_CALLERS=json.dumps(callers))

    def sign_in(name):
        service.headers = bearer(f"the-secret-key-of-{name}")

    sign_in("owner")
    first = occupy(service, lakehouse, recreate_tables=True)
    sign_in("team")
    second = enqueue(service, lakehouse)
    assert waiting_for(service, second) == {"reason": "earlier_refresh", "job_id": None}
    sign_in("support")
    assert waiting_for(service, first) == {"reason": "refresh", "job_id": None}
    assert waiting_for(service, second) == {"reason": "earlier_refresh", "job_id": first}
    lakehouse.release()
    service.finished(first)
    assert service.post(f"/jobs/{first}/retry").status == 403
    sign_in("team")
    assert service.post(f"/jobs/{first}/retry").status == 404


@pytest.mark.parametrize(
    "reason", ["look_up", "onelake", "lock", "workspace_limit", "quota", "sql"]
)
def test_a_job_says_what_it_waits_for(start_service, sim, workspace, lakehouse, reason):
    quota = "1" if reason == "quota" else "200"
    service = start_service(LAKESYNC_WORKSPACE_CONCURRENCY="1", LAKESYNC_QUOTA_PER_MINUTE=quota)
    if reason == "lock":
        lakehouse.lock_from_outside()
    elif reason == "workspace_limit":
        occupy(service, workspace.add_lakehouse("silver", ["a"]))
    elif reason != "quota":
        sim.hang({"look_up": "details", "onelake": "list", "sql": "sql"}[reason])
    job_id = service.submit(lakehouse, verify="sql")
    wait_until(lambda: waiting_for(service, job_id).get("reason") == reason, reason)
    if reason == "sql":
        assert not service.logs(message="target met a fault"), "it said so only after a time-out"


def test_jobs_are_found_by_item_label_and_time(service, sim, workspace, lakehouse):
    sim.add_workspace("test").add_lakehouse("gold", ["a"])
    silver = workspace.add_lakehouse("silver", ["a"])
    by_id = service.sync(lakehouse, labels={"pipeline": "nightly", "at": "a:b"})
    in_test = run_request(service, workspace="test", lakehouse="Gold", labels={"pipeline": "x"})
    of_all = run_request(service, workspace="analytics", lakehouse="*")
    misspelt = run_request(service, workspace="test", lakehouse="glod", labels={"pipeline": "x"})
    a, b, c, d = (job["id"] for job in (by_id, in_test, of_all, misspelt))

    assert found(service, "item=GOLD") == [c, b, a]
    assert found(service, "item=test/gold") == [b]
    assert found(service, f"item={lakehouse.id.upper()}") == [c, a]
    assert found(service, f"item={silver.endpoint_id}") == [c]
    assert found(service, "item=glod") == [d]
    assert found(service, "label=at:a:b") == [a]
    assert found(service, "label=pipeline:x") == [d, b]
    assert found(service, "label=pipeline:x&item=gold&status=succeeded") == [b]
    assert found(service, f"item=gold&workspace_id={workspace.id}&cursor={c}") == [a]
    assert found(service, "item=" + quote("' OR 1 = 1 --")) == []

    at = in_test["created_at"]
    assert found(service, f"since={at}") == [d, c, b]
    assert found(service, f"until={at.replace('Z', '+00:00')}") == [a]
    assert found(service, f"item=gold&since={at}&until={of_all['created_at']}") == [b]
    assert found(service, "since=12h") == found(service, "since=2020-01-01") == [d, c, b, a]
    assert found(service, "until=12h") == []
    assert "12h" in refusal_of(service.get("/jobs?since=yesterday"))
    assert "NAME:VALUE" in refusal_of(service.get("/jobs?label=nightly"))


def test_a_damaged_request_costs_only_the_retry(service, lakehouse):
    job_id = service.post("/sync?wait=60", request_for(lakehouse)).json["id"]
    assert service.stop() == 0
    service.database.execute("UPDATE jobs SET request = substr(request, 1, 20)")
    assert service.start().job(job_id)["request"] is None
    assert service.post(f"/jobs/{job_id}/retry").status == 409
