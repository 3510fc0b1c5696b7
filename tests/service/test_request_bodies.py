"""Bodies as pipelines and people send them. tests/unit/sync/test_request.c has every form."""

import json

import pytest

from harness import outcomes_of, request_for

CLEAN = {"workspace": "analytics", "lakehouse": "Café", "tables": ["orders"], "timeout_seconds": 60}
TEXT = json.dumps(CLEAN, ensure_ascii=False, indent=2)
FROM_A_PIPELINE = {
    "WorkspaceName": "analytics",
    "lakehouseId": " Café ",
    "tables": '["orders"]',
    "ignore-tables": "",
    "recreateTables": "False",
    "timeoutSeconds": "60",
    "datasets": [],
    "linkedServices": [{"connectionString": "Password=not-for-keeping"}],
}
VARIANTS = {
    "no content type": (TEXT.encode(), None),
    "curl -d": (TEXT.encode(), "application/x-www-form-urlencoded"),
    "Notepad": (TEXT.replace("\n", "\r\n").encode("utf-8-sig"), "text/plain"),
    "PowerShell": (TEXT.encode("utf-16"), "application/json"),
    "wrapped": (json.dumps(TEXT).encode(), "application/json"),
    "pipeline": (FROM_A_PIPELINE, "application/json;charset=utf8"),
}


@pytest.mark.parametrize(("body", "content_type"), VARIANTS.values(), ids=VARIANTS)
def test_a_variant_gives_the_same_job_as_the_clean_body(service, workspace, body, content_type):
    workspace.add_lakehouse("Café", ["orders", "returns"])
    key = {"Idempotency-Key": "once"}
    headers = {**key, "Content-Type": content_type} if content_type else key

    job = service.finished(service.post("/sync", body, headers).json["id"])

    assert outcomes_of(job) == {"orders": "refreshed"}
    assert service.post("/sync", CLEAN, key).json["id"] == job["id"]


@pytest.mark.store
def test_linked_services_are_kept_nowhere(start_service, workspace):
    workspace.add_lakehouse("Café", ["orders"])
    service = start_service(LAKESYNC_LOG_LEVEL="debug")

    job = service.finished(service.post("/sync", FROM_A_PIPELINE).json["id"])

    stored = service.database.contents()
    assert job["id"].encode() in stored
    assert "not-for-keeping" not in f"{job}{service.log_text}{stored}"


REFUSED = [
    (b"", "invalid_json", "empty"),
    (b'{"recreate_tables": True}', "invalid_json", "line 1, column 21"),
    (TEXT.encode("cp1252"), "invalid_json", "not UTF-8"),
    ({**CLEAN, "workspace": "@{pipeline().DataFactory}"}, "invalid_request", "unevaluated"),
    ({**CLEAN, "timeout_second": 5}, "invalid_request", '"timeout_seconds"'),
    ({**CLEAN, "lakehouse_id": "other"}, "invalid_request", "twice"),
    ({**CLEAN, "tables": "", "recreate_tables": "True"}, "invalid_request", "every table"),
]


def test_a_doubtful_body_is_told_why_and_starts_nothing(service):
    for body, code, cause in REFUSED:
        reply = service.post("/sync", body)
        error = reply.json["error"]
        assert (reply.status, error["code"]) == (400, code)
        assert cause in error["message"]
        assert error["hint"]
    assert service.get("/jobs").json["jobs"] == []


def test_a_body_may_fill_256_kib(service, lakehouse):
    body = json.dumps(request_for(lakehouse)).encode().ljust(256 * 1024)
    assert service.post("/sync?wait=60", body).json["status"] == "succeeded"
