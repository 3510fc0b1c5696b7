"""What a caller can do with a job: cancel it, repeat its request safely, and label it."""

import pytest

from harness import request_for, target_of, wait_until
from harness.queueing import enqueue, occupy, refusal_of

pytestmark = pytest.mark.store

KEY = {"Idempotency-Key": "run-42"}


def cancel(service, job_id):
    reply = service.post(f"/jobs/{job_id}/cancel")
    assert reply.status == 200, reply
    return reply.json


def test_a_cancel_ends_the_job_and_wakes_its_waiters(service, lakehouse):
    job_id = occupy(service, lakehouse)
    waiter = service.send("GET", f"/jobs/{job_id}/result?wait=60")

    job = cancel(service, job_id)

    assert job["status"] == job["error"]["code"] == target_of(job)["status"] == "canceled"
    reply = waiter.reply()
    assert (reply.status, reply.json) == (424, job)


def test_a_canceled_jobs_refresh_keeps_the_endpoint_until_it_ends(flow, service, lakehouse):
    canceled = cancel(service, occupy(service, lakehouse))
    lakehouse.tables["orders"].write()
    later = enqueue(service, lakehouse)
    lakehouse.release()

    assert service.finished(later)["status"] == "succeeded"
    assert lakehouse.caught_up()
    assert lakehouse.conflicts == 0
    assert service.job(canceled["id"]) == canceled


def test_a_job_canceled_while_it_waits_is_never_sent(service, lakehouse):
    occupy(service, lakehouse)
    cancel(service, enqueue(service, lakehouse, recreate_tables=True))
    lakehouse.release()
    assert service.sync(lakehouse)["status"] == "succeeded"
    assert [each.recreate for each in lakehouse.refreshes] == [False, False]


def test_a_cancel_leaves_the_others_in_a_shared_refresh(service, lakehouse):
    occupy(service, lakehouse)
    leaving, staying = enqueue(service, lakehouse), enqueue(service, lakehouse)
    lakehouse.running.finish()
    wait_until(lambda: len(lakehouse.refreshes) == 2)
    cancel(service, leaving)
    lakehouse.release()
    assert service.finished(staying)["status"] == "succeeded"
    assert len(lakehouse.refreshes) == 2


def test_a_cancel_changes_no_ended_job_and_finds_no_unknown_one(service, lakehouse):
    job = service.sync(lakehouse)
    assert cancel(service, job["id"]) == job
    assert service.post(f"/jobs/{lakehouse.id}/cancel").status == 404


def test_repeats_of_a_key_give_one_job_while_it_runs_and_after(service, lakehouse):
    lakehouse.hold()
    pending = [service.send("POST", "/sync", request_for(lakehouse), KEY) for _ in range(8)]
    [job_id] = {each.reply().json["id"] for each in pending}
    lakehouse.release()
    service.finished(job_id)
    service.restart()

    repeat = service.post("/sync?wait=60", request_for(lakehouse), KEY)

    assert (repeat.status, repeat.json["id"]) == (200, job_id)
    assert len(lakehouse.refreshes) == 1


def test_a_key_with_another_request_is_a_conflict(service, lakehouse):
    service.post("/sync", request_for(lakehouse), KEY)
    for change in ({"tables": ["orders"]}, {"recreate_tables": True}, {"lakehouse_id": "silver"}):
        reply = service.post("/sync", request_for(lakehouse, **change), KEY)
        assert (reply.status, reply.json["error"]["code"]) == (422, "idempotency_conflict")


@pytest.mark.parametrize("ending", ["failed", "canceled"])
def test_a_job_that_did_not_succeed_frees_its_key(service, lakehouse, ending):
    lakehouse.provisioning = "Failed" if ending == "failed" else "InProgress"
    first = service.post("/sync", request_for(lakehouse), KEY).json["id"]
    job = service.finished(first) if ending == "failed" else cancel(service, first)
    assert job["status"] == ending
    lakehouse.provisioning = "Success"

    retry = service.post("/sync?wait=60", request_for(lakehouse), KEY)

    assert retry.status == 200
    assert retry.json["id"] != first


def test_labels_stay_on_the_job(service, lakehouse):
    labels = {"pipeline": 'Nightly "größe"', **{f"n{number}": "x" for number in range(15)}}
    assert service.sync(lakehouse, labels=labels)["labels"] == labels
    assert service.get("/jobs").json["jobs"][0]["labels"] == labels
    too_many = request_for(lakehouse, labels={**labels, "one": "more"})
    assert "16" in refusal_of(service.post("/sync", too_many))
