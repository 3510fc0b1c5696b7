"""A page on another origin cannot use a visitor's browser against the service."""

import json

import pytest

from harness import request_for
from harness.credentials import basic

KEY = "a-key-that-the-browser-repeats"
FOREIGN = [
    {"Sec-Fetch-Site": "cross-site", "Origin": "https://other.test"},
    {"Sec-Fetch-Site": "same-site"},
    {"Origin": "http://other.test"},
    {"Origin": "http://127.0.0.1:1"},
    {"Origin": "null"},
]


@pytest.mark.parametrize("key", [None, KEY])
def test_another_origin_neither_starts_nor_cancels(start_service, lakehouse, key):
    service = start_service(LAKESYNC_API_KEY=key)
    service.headers = basic(KEY)
    lakehouse.hold()
    job_id = service.submit(lakehouse)
    body = json.dumps(request_for(lakehouse)).encode()
    for headers in FOREIGN:
        for path in ("/sync", f"/jobs/{job_id}/cancel"):
            reply = service.post(path, body, {"Content-Type": "text/plain", **headers})
            assert (reply.status, reply.json["error"]["code"]) == (403, "forbidden"), headers
    [job] = service.get("/jobs").json["jobs"]
    assert job["status"] != "canceled"


def test_another_origin_is_granted_no_reading(service):
    asking = {"Origin": "https://other.test", "Access-Control-Request-Method": "POST"}
    for reply in (
        service.get("/jobs", asking),
        service.send("OPTIONS", "/sync", None, asking).reply(),
    ):
        assert "Access-Control-Allow-Origin" not in reply.headers


def test_the_own_page_works_directly_and_behind_a_proxy(start_service, lakehouse):
    service = start_service(LAKESYNC_API_KEY=KEY, LAKESYNC_PUBLIC_URL="https://public.test/sync")
    service.headers = basic(KEY)
    for headers in (
        {"Origin": service.url},
        {"Origin": "https://proxy.test", "Sec-Fetch-Site": "same-origin"},
        {"Origin": "https://proxy.test", "Host": "proxy.test"},
        {"Origin": "https://public.test"},
    ):
        assert service.post("/sync", request_for(lakehouse), headers).status == 202, headers


def test_a_name_rebound_to_loopback_gets_nothing(service, sim, lakehouse):
    for host in ("other.test:8080", "localhost.other.test", "127.0.0.1.other.test"):
        headers = {"Host": host, "Origin": f"http://{host}"}
        assert service.post("/sync", request_for(lakehouse), headers).status == 403
        assert service.get("/jobs", {"Host": host}).status == 403
        assert service.get("/healthz", {"Host": host}).status == 200
    assert sim.calls() == []


def test_loopback_answers_to_its_own_names(start_service):
    service = start_service(LAKESYNC_PUBLIC_URL="https://public.test")
    for host in ("LocalHost:8080", "127.0.0.1", "[::1]", "[::1]:8080", "public.test:443"):
        assert service.get("/jobs", {"Host": host}).status == 200, host
