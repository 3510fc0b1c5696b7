"""The service's requests and the simulator's answers, against Microsoft's schemas."""

from fabric_spec import Operation, needs_spec
from harness.client import request
from harness.queueing import run_request

pytestmark = needs_spec

# Where the simulator departs from the schemas on purpose. Unless noted, real traffic does too.
KNOWN_DIFFERENCES = {
    ("continuationToken", "null"),
    ("continuationUri", "null"),
    ("createdTimeUtc", "format"),  # No Z.
    ("lastUpdatedTimeUtc", "format"),
    ("percentComplete", "null"),
    ("error", "null"),
    ("value.error", "null"),
    ("value.lastSuccessfulSyncDateTime", "null"),  # Never synced; the real value is not known.
    ("properties.sqlEndpointProperties", "null"),
    ("properties.sqlEndpointProperties.connectionString", "null"),
    ("properties.sqlEndpointProperties.id", "null"),
}
# Members of a refresh request that only later editions of the specification have.
NEWER_REQUEST_MEMBERS = {"tables"}
TIMEOUT = {"timeout": {"timeUnit": "Minutes", "value": 15}}


def test_the_services_requests_follow_the_specification(service, sim, lakehouse):
    lakehouse.post_hold_seconds = 0
    lakehouse.tables["returns"].fail(times=1)
    assert service.sync(lakehouse)["status"] == "succeeded"

    calls = [call for call in sim.calls() if call.route != "token"]
    assert {call.route for call in calls} >= {"details", "refresh", "operation", "result"}
    for call in calls:
        operation = Operation(call)
        assert set(call.query) <= {each["name"] for each in operation.parameters("query")}
        for body in operation.parameters("body"):
            assert operation.violations(call.json, body["schema"]) == set()
            assert set(call.json) <= operation.members(body["schema"]) | NEWER_REQUEST_MEMBERS


def test_a_mirrors_status_is_asked_and_answered_as_specified(service, sim, workspace):
    mirror = workspace.add_item("erp", "MirroredDatabase", ["orders", "returns"])
    mirror.stopped_tables["returns"] = "Failed"
    sim.catalog.page_size = 1
    run_request(service, workspace=workspace.id, item=mirror.id, verify="onelake")

    calls = sim.calls("mirror", "mirror_tables")
    assert {name for call in calls for name in call.query} == {"continuationToken"}
    for call in calls:
        assert set(call.query) <= {each["name"] for each in Operation(call).parameters("query")}
        assert differences_of(call, sim) == set()


def test_the_simulators_answers_differ_only_as_listed(sim, workspace, lakehouse):
    headers = {"Authorization": f"Bearer {sim.entra.issue().token}"}

    def ask(path, body=None):
        return request("POST" if body else "GET", f"{sim.url}/fabric/v1{path}", body, headers)

    look_everything_up(ask, sim, workspace)
    refresh_in_every_way(ask, lakehouse)
    sim.quota.per_minute["platform"] = 0
    ask("/workspaces")

    assert {call.status for call in sim.calls()} == {200, 202, 400, 404, 409, 429}
    assert set().union(*(differences_of(call, sim) for call in sim.calls())) == KNOWN_DIFFERENCES


def look_everything_up(ask, sim, workspace):
    base = f"/workspaces/{workspace.id}"
    new = {"provisioning": "InProgress"}
    mirrors = [workspace.add_item("mirror", "MirroredDatabase", **each) for each in ({}, new)]
    lakehouses = [workspace.add_lakehouse("lake", **each) for each in ({"schemas": True}, new)]
    for mirror, lakehouse in zip(mirrors, lakehouses, strict=True):
        ask(f"{base}/mirroredDatabases/{mirror.id}")
        ask(f"{base}/lakehouses/{lakehouse.id}")
        ask(f"{base}/items/{lakehouse.id}")
    sim.catalog.page_size = 2
    sim.catalog.last_page_nulls = True
    for path in ("/workspaces", base, base + "/items", base + "/lakehouses"):
        ask(path)
    ask(f"{base}/lakehouses/{workspace.id}")


def refresh_in_every_way(ask, lakehouse):
    path = f"/workspaces/{lakehouse.workspace.id}/sqlEndpoints/{lakehouse.endpoint_id}"
    path += "/refreshMetadata"
    lakehouse.add_table("broken").fail()
    ask(path, TIMEOUT)
    ask(path, {"recreateTables": False})
    lakehouse.post_hold_seconds = 0
    lakehouse.hold()
    for error_code in (None, "InternalError"):
        operation = "/operations/" + ask(path, TIMEOUT).headers["x-ms-operation-id"]
        ask(path, TIMEOUT)
        ask(operation)
        lakehouse.running.finish(error_code)
        ask(operation)
        ask(operation + "/result")


def differences_of(call, sim):
    """An operation's result has the shape of the immediate answer of the route that began it."""
    is_report = call.route == "result" and call.status == 200
    operation = Operation(sim.calls("refresh")[0] if is_report else call)
    described = operation.response(call.status)
    if call.status in (202, 429):
        assert set(described["headers"]) <= set(call.response.headers)
    return operation.violations(call.response.body, described.get("schema", {}))
