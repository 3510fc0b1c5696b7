"""Answers that Fabric really gave, replayed to the service."""

import json
import re
from email.utils import parsedate_to_datetime

import pytest

from fabric_spec import load, needs_spec
from harness import failure_of, outcomes_of, target_of
from harness.queueing import run_request
from simulator.faults import ALWAYS, Response

pytestmark = needs_spec


@pytest.fixture
def recorded(sim):
    """Finds an answer by the start of its description. Its URLs are turned to the decoy."""

    def find(about):
        [answer] = [e["response"] for e in load("recorded.json") if e["about"].startswith(about)]
        answer = json.loads(re.sub(r"https://[\w.-]+", sim.decoy_url, json.dumps(answer)))
        return Response(answer["status"], answer["body"], answer["headers"])

    return find


def test_an_operation_is_followed_to_microsofts_example_report(service, sim, lakehouse, recorded):
    example = load("sqlEndpoint/examples/RefreshAllTablesInSqlEndpoint.json")
    report = example["responses"]["200"]["body"]
    accepted = recorded("202")
    operation_id = accepted.headers["x-ms-operation-id"]
    sim.inject("refresh", accepted)
    sim.inject("operation", recorded("Poll, Running"))
    sim.inject("operation", recorded("Poll, Succeeded: no Retry-After"))
    sim.inject("result", Response(200, report))

    job = service.sync(lakehouse)

    meaning = {"Success": "refreshed", "NotRun": "unchanged", "Failure": "failed"}
    assert outcomes_of(job) == {row["tableName"]: meaning[row["status"]] for row in report["value"]}
    assert failure_of(job)["code"] == "tables_failed"
    assert target_of(job)["refreshes"][0]["operation_id"] == operation_id
    polled = [call.path.partition("/operations/")[2] for call in sim.calls("operation", "result")]
    assert polled == [operation_id, operation_id, operation_id + "/result"]


def test_an_operation_without_a_result_is_not_a_success(service, sim, lakehouse, recorded):
    sim.inject("refresh", recorded("202"), ALWAYS)
    sim.inject("operation", recorded("Poll, Succeeded, for an operation with no result"), ALWAYS)
    sim.inject("result", recorded("400 OperationHasNoResult"), ALWAYS)
    error = failure_of(service.sync(lakehouse))
    assert error["code"] in ("bad_upstream_response", "refresh_failed")
    assert "OperationHasNoResult" in error["message"]


@pytest.mark.parametrize("about", ["New lakehouse", "New mirrored database"])
def test_an_item_without_an_endpoint_is_looked_up_again(service, sim, workspace, recorded, about):
    answer = recorded(about)
    item = workspace.add_item("sales", answer.body["type"], ["t"], id=answer.body["id"])
    sim.inject("details", answer)
    assert run_request(service, workspace=workspace.id, item=item.id)["status"] == "succeeded"
    assert len(sim.calls("details")) == 2


@pytest.mark.parametrize(
    ("member", "kinds"),
    [("sql_endpoint", {"SQLEndpoint"}), ("item", {"Lakehouse", "MirroredDatabase", "SQLDatabase"})],
)
def test_namesakes_in_a_real_list_are_ambiguous(service, sim, workspace, recorded, member, kinds):
    answer = recorded("Item list")
    entries = answer.body["value"]
    if member == "sql_endpoint":  # The recorded call had no filter by type.
        answer.body = {"value": [each for each in entries if each["type"] in kinds]}
    sim.inject("items", answer, ALWAYS)

    error = failure_of(run_request(service, workspace=workspace.id, **{member: "sales"}))

    assert error["code"] == "ambiguous_name"
    named = {each["id"] for each in entries if each["id"] in error["message"]}
    assert named == {e["id"] for e in entries if e["displayName"] == "sales" and e["type"] in kinds}


def test_a_lakehouse_is_told_from_its_endpoint_in_a_real_list(service, sim, workspace, recorded):
    answer = recorded("Item list")
    ids = {e["type"]: e["id"] for e in answer.body["value"] if e["displayName"] == "staging_lake"}
    lakehouse = workspace.add_lakehouse(
        "staging_lake", ["t"], id=ids["Lakehouse"], endpoint_id=ids["SQLEndpoint"]
    )
    sim.inject("items", answer, ALWAYS)
    job = run_request(service, workspace=workspace.id, item="staging_lake")
    assert (job["status"], target_of(job)["item_id"]) == ("succeeded", lakehouse.id)
    assert lakehouse.caught_up()


def test_the_endpoint_is_refreshed_under_its_own_id(service, sim, recorded):
    answer = recorded("Provisioned lakehouse")
    endpoint_id = answer.body["properties"]["sqlEndpointProperties"]["id"]
    workspace = sim.add_workspace("recorded", id=answer.body["workspaceId"])
    lakehouse = workspace.add_lakehouse(
        "gold", ["t"], id=answer.body["id"], endpoint_id=endpoint_id
    )
    sim.inject("details", answer, ALWAYS)

    assert target_of(service.sync(lakehouse))["sql_endpoint_id"] == endpoint_id
    assert lakehouse.caught_up()


@pytest.mark.parametrize("about", ["429 RequestBlocked without", "429 RequestBlocked with is"])
def test_a_block_is_respected(service, sim, lakehouse, recorded, about):
    sim.inject("refresh", recorded(about))
    error = failure_of(service.sync(lakehouse, timeout_seconds=3))
    assert error["code"] == "timeout"
    assert "RequestBlocked" in error["message"]
    assert len(sim.calls("refresh")) == 1


def test_a_file_in_a_real_listing_is_not_taken_for_a_table(service, sim, workspace, recorded):
    sim.inject("list", recorded("OneLake DFS listing of a file"))
    job = service.sync(workspace.add_lakehouse("gold"), verify="onelake")
    assert (job["status"], target_of(job)["warnings"]) == ("succeeded", [])
    assert len(sim.calls("list")) == 1


def test_each_directory_in_a_real_listing_is_looked_into(service, sim, workspace, recorded):
    answer = recorded("OneLake DFS listing of directories")
    names = [entry["name"].rpartition("/")[2] for entry in answer.body["paths"]]
    lakehouse = workspace.add_lakehouse("gold", names)
    lakehouse.tables[names[0]].overlooked = True
    sim.inject("list", answer)
    job = service.sync(lakehouse, verify="onelake")
    assert outcomes_of(job) == {**dict.fromkeys(names, "refreshed"), names[0]: "missing"}


@pytest.mark.parametrize(("seconds_later", "outcome"), [(3, "unchanged"), (-2, "stale")])
def test_a_commit_is_dated_by_a_real_last_modified(
    service, sim, workspace, recorded, seconds_later, outcome
):
    """The recorded file, renamed to a commit. It was created 4 s before it was last modified."""
    answer = recorded("OneLake DFS listing of a file")
    [entry] = answer.body["paths"]
    lakehouse = workspace.add_lakehouse("gold")
    table = lakehouse.add_table("orders")
    table.catch_up(at=parsedate_to_datetime(entry["lastModified"]).timestamp() + seconds_later)
    entry["name"] = f"{lakehouse.id}/{table.commit_path(0)}"
    sim.inject("list", answer, ALWAYS, when=lambda call: "_delta_log" in call.query["directory"])
    job = service.sync(lakehouse, verify="onelake")
    assert (outcomes_of(job), target_of(job)["warnings"]) == ({"orders": outcome}, [])
