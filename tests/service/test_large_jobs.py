"""Jobs of many tables: how they are stored, and how they are answered."""

import pytest

from harness import request_for, target_of
from harness.queueing import enqueue, occupy, sync_together

pytestmark = pytest.mark.store


def add_large(workspace, name="large", tables=500):
    return workspace.add_lakehouse(name, [f"table_{number:04}" for number in range(tables)])


def test_callers_of_a_large_refresh_each_get_their_own_verdict(service, workspace):
    large = add_large(workspace)
    large.tables["table_0007"].fail()
    lenient = {"ignore_tables": ["table_0007"]}

    jobs, _ = sync_together(service, large, lenient, {"tables": ["table_0007"]}, lenient, lenient)

    assert [job["status"] for job in jobs] == ["succeeded", "failed", "succeeded", "succeeded"]
    assert [len(target_of(job)["tables"]) for job in jobs] == [501, 1, 501, 501]


def test_a_large_job_is_stored_small_and_read_whole_by_every_route(service, workspace):
    request = request_for(add_large(workspace, tables=1000))
    key = {"Idempotency-Key": "nightly"}
    job = service.post("/sync?wait=100", request, key).json
    path = f"/jobs/{job['id']}"

    assert len(target_of(job)["tables"]) == 1000
    stored = "SELECT length(state) + length(brief) + length(document) FROM jobs"
    assert int(service.database.execute(stored)) < 24 * 1024
    replies = [
        service.get(path),
        service.get(f"{path}/result"),
        service.post(f"{path}/cancel"),
        service.post("/sync", request, key),
    ]
    assert [reply.status for reply in replies] == [200, 200, 200, 202]
    assert all(reply.json == job for reply in replies)
    listed = target_of(service.get("/jobs").json["jobs"][0])
    assert (listed["tables"], listed["tables_omitted"]) == ([], 1000)


def test_a_large_running_job_is_read_and_canceled(service, workspace, lakehouse):
    occupy(service, lakehouse)
    job_id = enqueue(service, lakehouse, ignore_tables=[f"t{each:0100}" for each in range(200)])
    assert int(service.database.execute("SELECT max(size) FROM targets")) > 16 * 1024

    assert service.get(f"/jobs/{job_id}/result").status == 202
    assert service.post(f"/jobs/{job_id}/cancel").json["status"] == "canceled"


def test_a_damaged_compressed_document_is_not_served(service, workspace):
    job_id = service.sync(add_large(workspace, tables=100))["id"]
    service.database.execute(
        "UPDATE jobs SET document = substr(document, 1, 400) || 'AAAAAAAA' || substr(document, 409)"
    )
    target = target_of(service.job(job_id))
    assert (target["tables"], target["warnings"][0]["code"]) == ([], "details_lost")
