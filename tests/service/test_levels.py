"""min_evidence and LAKESYNC_VERIFY. The request's rules are in tests/unit/jobs/test_request.c."""

from harness import failure_of, request_for, tables_of
from harness.openapi import Description, validate
from harness.queueing import run_request


def evidence_of(job):
    return {table["evidence"] for table in tables_of(job).values()}


def test_the_setting_is_for_requests_that_name_no_level_and_can_have_it(start_service, lakehouse):
    service = start_service("--verify", "onelake")
    assert evidence_of(service.sync(lakehouse)) == {"consistent"}
    assert evidence_of(service.sync(lakehouse, verify="fabric")) == {"reported"}
    job = run_request(service, workspace=lakehouse.workspace.id, sql_endpoint=lakehouse.endpoint_id)
    assert (job["status"], evidence_of(job)) == ("succeeded", {"reported"})


def test_a_repeat_is_the_same_request_after_the_setting_has_changed(service, lakehouse):
    def send(**members):
        return service.post("/sync", request_for(lakehouse, **members), {"Idempotency-Key": "k"})

    first = send().json["id"]
    service.restart(LAKESYNC_VERIFY="onelake")
    assert send().json["id"] == first
    assert send(min_evidence="consistent").status == 422


def test_a_table_that_passes_on_too_little_is_unverified(service, lakehouse):
    job = service.sync(lakehouse, min_evidence="verified", ignore_tables=["returns"])

    assert failure_of(job)["code"] == "tables_failed"
    assert (job["summary"]["unverified"], job["summary"]["ignored"]) == (1, 1)
    table = tables_of(job)["orders"]
    assert (table["outcome"], table["evidence"]) == ("unverified", "visible")
    assert (table["error"]["code"], table["endpoint_version"]) == ("insufficient_evidence", None)
    validate(job, Description(service.get("/openapi.json").json).schemas["Job"])


def test_the_new_engine_gives_enough(service, lakehouse):
    lakehouse.engine = "V2"

    job = service.sync(lakehouse, min_evidence="verified")

    assert (job["status"], job["summary"]["unverified"]) == ("succeeded", 0)
    table = tables_of(job)["orders"]
    assert (table["engine"], table["endpoint_version"]) == ("V2", lakehouse.versions()["orders"])
    validate(job, Description(service.get("/openapi.json").json).schemas["Job"])
