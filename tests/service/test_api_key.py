"""With LAKESYNC_API_KEY set, jobs are only for those who know it."""

from base64 import b64encode

import pytest

from harness import request_for

KEY = "a-key-for-tests-0123456789-abcdefghij"
WITH_KEY = {"X-API-Key": KEY}


def basic(password):
    return {"Authorization": "Basic " + b64encode(f"anyone:{password}".encode()).decode()}


@pytest.fixture
def service(start_service):
    return start_service(LAKESYNC_API_KEY=KEY)


@pytest.mark.parametrize("headers", [{"Authorization": f"Bearer {KEY}"}, WITH_KEY, basic(KEY)])
def test_the_key_is_accepted_in_each_form(service, lakehouse, headers):
    reply = service.post("/sync?wait=60", request_for(lakehouse), headers)
    assert reply.status == 200
    assert KEY not in reply.body.decode() + service.log_text


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Authorization": "Bearer"},
        {"Authorization": f"Bearer {KEY[:-1]}"},
        {"X-API-Key": KEY + "x"},
        {"X-API-Key": KEY.upper()},
        basic(""),
    ],
)
def test_without_the_key_no_job_starts(service, sim, lakehouse, headers):
    reply = service.post("/sync", request_for(lakehouse), headers)
    assert (reply.status, reply.json["error"]["code"]) == (401, "unauthorized")
    assert sim.calls() == []


def test_without_the_key_no_job_is_read(service, lakehouse):
    links = service.post("/sync", request_for(lakehouse), WITH_KEY).json["links"]
    assert [service.get(url).status for url in links.values()] == [401, 401]
    assert service.get(links["self"], WITH_KEY).status == 200


def test_probes_need_no_key(service):
    for path in ("/", "/healthz", "/readyz"):
        reply = service.get(path)
        assert reply.status == 200, path
        assert isinstance(reply.json, dict), path


def test_the_key_can_come_from_a_file(start_service, lakehouse, tmp_path):
    (tmp_path / "key").write_text(KEY + "\n")
    service = start_service(LAKESYNC_API_KEY_FILE=tmp_path / "key")
    assert service.post("/sync", request_for(lakehouse)).status == 401
    assert service.post("/sync", request_for(lakehouse), WITH_KEY).status == 202
