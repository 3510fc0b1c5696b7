"""/openapi.json says what the service does."""

import json
import re

import jsonschema
import pytest

from harness import request_for, wait_until
from harness.openapi import Description, validate
from harness.process import ROOT
from harness.queueing import occupy
from simulator.faults import RESET

KEY = "a-key-for-tests-0123456789-abcdefghij"
READER_KEY = "a-readers-key-0123456789-abcdefghijkl"
READER = {"name": "reader", "key": READER_KEY, "workspaces": "*", "allow": ["read_all"]}
NO_SUCH_JOB = "019b5a3e-7c10-7e2a-9d41-5c0f6b1a2e33"


@pytest.fixture
def service(start_service, receiver):
    callers = json.dumps([READER])
    service = start_service(LAKESYNC_API_KEY=KEY, LAKESYNC_CALLERS=callers, **receiver.variables)
    service.headers = {"X-API-Key": KEY}
    return service


@pytest.fixture
def api(service):
    return Description(service.get("/openapi.json").json)


def test_it_has_the_services_version_and_exactly_its_routes(service, api):
    index = service.get("/").json
    assert api.document["info"]["version"] == index["version"]
    assert sorted(api.operations) == sorted(index["routes"])


def test_it_has_exactly_the_services_error_codes(api):
    header = (ROOT / "include/lakesync/base/error.h").read_text()
    statuses = dict(re.findall(r'X\(ERROR_\w+,[\s\\]+"(\w+)",[\s\\]+(\d+)', header))
    of_jobs = {code for code, status in statuses.items() if status == "424"}
    refusals = api.schemas["Refusal"]["properties"]["error"]["properties"]["code"]["enum"]
    failures = api.schemas["Failure"]["properties"]["code"]["enum"]
    assert set(refusals) == statuses.keys() - of_jobs
    assert of_jobs <= set(failures) <= statuses.keys()


def test_the_routes_that_it_calls_open_are_the_open_ones(service, api):
    service.headers = {}
    for route, operation in api.operations.items():
        name = "index.html" if "/ui" in route else NO_SUCH_JOB
        reply = service.send(*route.format(id=name).split()).reply()
        assert reply.status == (200 if operation.get("security") == [] else 401), route


def test_its_example_works(service, api, lakehouse):
    request = api.operations["POST /sync"]["requestBody"]["content"]["application/json"]
    validate(request["example"], request["schema"])
    assert service.post("/sync?wait=60", request["example"]).status == 200


def test_a_missing_or_undocumented_member_is_noticed(service, api, lakehouse):
    job = service.sync(lakehouse)
    validate(job, api.schemas["Job"])
    with pytest.raises(jsonschema.ValidationError, match="surprise"):
        validate({**job, "links": {**job["links"], "surprise": 1}}, api.schemas["Job"])
    del job["targets"][0]["tables"][0]["evidence"]
    with pytest.raises(jsonschema.ValidationError, match="evidence"):
        validate(job, api.schemas["Job"])


@pytest.mark.parametrize("status", ["succeeded", "failed"])
@pytest.mark.parametrize(
    ("name", "path", "member"),
    [("finished", "/sync", "callback_url"), ("webhook", "/sync?mode=webhook", "callBackUri")],
)
def test_callbacks_are_as_described(service, api, lakehouse, receiver, name, path, member, status):
    if status == "failed":
        lakehouse.tables["orders"].fail("AdalRetryException")
    reply = service.post(path, request_for(lakehouse, **{member: receiver.url}))
    api.check_answer("POST /sync", reply)
    api.check_callback(name, receiver.delivery())
    assert service.job(reply.json["id"])["status"] == status


class Tour:
    """Draws answers from the service, checks each, and notes which it has seen."""

    def __init__(self, service, api):
        self.service, self.api, self.seen = service, api, set()

    def visit(self, status, route, query="", body=None, headers=None, job_id=NO_SUCH_JOB):
        method, path = route.format(id=job_id).split()
        reply = self.service.send(method, path + query, body, headers).reply()
        assert reply.status == status, reply
        self.api.check_answer(route, reply)
        self.seen.add((route, str(status)))
        return reply.content

    def visit_job(self, result_status, job_id):
        self.visit(200, "GET /jobs/{id}", job_id=job_id)
        self.visit(result_status, "GET /jobs/{id}/result", job_id=job_id)


def tour_jobs(tour, sim, lakehouse):
    body = request_for(lakehouse, labels={"run": "1"})
    sim.inject("refresh", RESET)
    tour.visit_job(200, tour.visit(200, "POST /sync", "?wait=60", body)["id"])
    lakehouse.tables["orders"].write()
    lakehouse.tables["orders"].fail("AdalRetryException")
    for members in ({"tables": ["orders", "absent"]}, {}, {"lakehouse_id": "nowhere"}):
        tour.visit_job(424, tour.visit(424, "POST /sync", "?wait=60", {**body, **members})["id"])

    lakehouse.hold()
    repeatable = {"Idempotency-Key": "first"}
    job_id = tour.visit(202, "POST /sync", "", body, repeatable)["id"]
    tour.visit(422, "POST /sync", "", request_for(lakehouse), repeatable)
    wait_until(lambda: lakehouse.running, "the refresh to begin")
    tour.visit_job(202, job_id)
    tour.visit(403, "POST /jobs/{id}/cancel", headers={"X-API-Key": READER_KEY}, job_id=job_id)
    tour.visit(409, "POST /jobs/{id}/retry", job_id=job_id)
    tour.visit(200, "POST /jobs/{id}/cancel", job_id=job_id)
    tour.visit_job(424, job_id)
    tour.visit(403, "POST /jobs/{id}/retry", headers={"X-API-Key": READER_KEY}, job_id=job_id)
    tour.visit(202, "POST /jobs/{id}/retry", job_id=job_id)
    lakehouse.release()
    tour.visit(424, "POST /jobs/{id}/retry", "?wait=60", job_id=job_id)

    assert tour.visit(200, "GET /jobs", "?limit=4")["next"]
    assert tour.visit(200, "GET /endpoints")["endpoints"][0]["failing_tables"]
    assert tour.visit(200, "GET /endpoints/{id}", job_id=lakehouse.endpoint_id)["tables"]
    tour.visit(403, "DELETE /endpoints/{id}", headers={"X-API-Key": READER_KEY})
    tour.visit(200, "DELETE /endpoints/{id}", job_id=lakehouse.endpoint_id)
    lakehouse.tables["orders"].heal()
    tour.visit(200, "POST /jobs/{id}/retry", "?wait=60", job_id=job_id)


def tour_watches(tour, lakehouse):
    body = request_for(lakehouse)
    tour.visit(200, "POST /sync", "?wait=60", {**body, "only_changed": True})
    tour.visit(200, "POST /check", "?wait=60", body)
    lakehouse.tables["orders"].write()
    tour.visit(424, "POST /check", "?wait=60", body)
    tour.service.finished(tour.visit(202, "POST /check", "", body)["id"])
    assert tour.visit(200, "GET /endpoints/{id}/history", job_id=lakehouse.endpoint_id)["hours"]

    body["quiet_seconds"] = body["max_delay_seconds"] = 3600
    tour.visit(201, "PUT /watches/{id}", "", body, job_id="gold")
    wait_until(lambda: tour.visit(200, "GET /watches/{id}", job_id="gold")["behind_since"])
    tour.visit(200, "PUT /watches/{id}", "", body, job_id="gold")
    assert tour.visit(200, "GET /watches")["watches"]
    tour.visit(200, "DELETE /watches/{id}", job_id="gold")
    for route in ("POST /check", "PUT /watches/{id}"):
        tour.visit(400, route, "", b"{")
    for route in tour.api.operations:
        if "/watches" in route or "/check" in route:
            sent = request_for(lakehouse) if "POST" in route else None
            tour.visit(403, route, "", sent, {"X-API-Key": READER_KEY})


def tour_refusals(tour, lakehouse):
    for route, operation in tour.api.operations.items():
        if operation.get("security") != []:
            tour.visit(401, route, headers={"X-API-Key": "wrong"})
        if "{id}" in route and not route.startswith("PUT"):
            tour.visit(404, route)
        if route.startswith("GET") and "400" in operation["responses"]:
            tour.visit(400, route, "?wait=soon")
    tour.visit(400, "POST /sync", "", b"{")
    tour.visit(403, "POST /sync", "", request_for(lakehouse), {"X-API-Key": READER_KEY})
    tour.visit(413, "POST /sync", headers={"Content-Length": str(1024 * 1024)})


def tour_trouble(tour, lakehouse):
    service = tour.service
    assert service.stop() == 0
    service.database.execute("UPDATE counters SET value = 99999 WHERE name = 'unfinished_jobs'")
    job_id = occupy(service.start(), lakehouse)
    tour.visit(429, "POST /sync", "", request_for(lakehouse))

    with service.database.full(service):
        tour.visit(503, "GET /readyz")
        tour.visit(503, "POST /jobs/{id}/cancel", job_id=job_id)
    tour.visit(200, "POST /jobs/{id}/cancel", job_id=job_id)
    with service.database.full(service):
        tour.visit(503, "POST /sync", "", request_for(lakehouse))

    service.restart(LAKESYNC_REQUEST_TIMEOUT="1s")
    tour.visit(408, "POST /sync", headers={"Content-Length": "100"})


@pytest.mark.store
def test_every_documented_answer_is_given_as_described(service, api, sim, workspace, lakehouse):
    tour = Tour(service, api)
    for path in ("/", "/healthz", "/readyz", "/openapi.json", "/metrics", "/ui", "/caller"):
        tour.visit(200, f"GET {path}")
    tour.visit(200, "GET /ui/{id}", job_id="index.html")
    tour_jobs(tour, sim, lakehouse)
    tour_watches(tour, workspace.add_lakehouse("bronze", ["orders"]))
    tour_refusals(tour, lakehouse)
    tour_trouble(tour, workspace.add_lakehouse("silver", ["invoices"]))

    assert tour.seen == {
        (route, status)
        for route, operation in api.operations.items()
        for status in operation["responses"].keys() - {"default"}
    }
