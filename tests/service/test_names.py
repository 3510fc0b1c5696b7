"""From the names and ids in a request to one SQL endpoint."""

import pytest

from harness import failure_of, target_of, wait_until
from harness.queueing import run_request
from simulator.faults import fabric_error
from simulator.items import KINDS_WITH_ENDPOINT

LOOK_UPS = ("workspace", "items", "item", "collection", "details")


@pytest.mark.parametrize("member", ["lakehouse", "item", "sql_endpoint"])
@pytest.mark.parametrize("awkward", [False, True])
def test_names_are_found_on_the_last_page(service, sim, member, awkward):
    sim.catalog.page_size = 2
    sim.catalog.tokens_encoded, sim.catalog.last_page_nulls = not awkward, awkward
    *_, workspace = [sim.add_workspace(f"Sales & Ops {number}") for number in range(5)]
    *_, lakehouse = [workspace.add_lakehouse(f"lake{number}", ["t"]) for number in range(5)]

    job = run_request(service, workspace="sales & ops 4", **{member: "lake4"})

    target = target_of(job)
    assert (job["status"], target["name"]) == ("succeeded", "lake4")
    assert target["workspace_id"] == workspace.id
    assert target["sql_endpoint_id"] == lakehouse.endpoint_id
    assert lakehouse.caught_up()


def test_a_long_list_is_read_once_despite_a_fault(service, sim, workspace):
    sim.catalog.page_size = 1
    *_, last = [workspace.add_lakehouse(f"lake{number}", ["t"]) for number in range(45)]
    sim.inject(
        "collection", fabric_error(503, "Busy"), when=lambda _: len(sim.calls("collection")) > 30
    )
    assert service.sync(last, lakehouse_id="lake44")["status"] == "succeeded"
    assert len(sim.calls("collection")) == 46


def test_item_takes_every_kind_that_has_an_endpoint(service, workspace):
    for kind in sorted(KINDS_WITH_ENDPOINT):
        item = workspace.add_item(f"my{kind}", kind, ["t"])
        for wanted in (item.name, item.id):
            item.tables["t"].write()
            target = target_of(run_request(service, workspace=workspace.id, item=wanted))
            assert target["status"] == "succeeded", target
            assert (target["item_id"], target["item_type"]) == (item.id, kind)
            assert item.caught_up()


def test_a_warehouse_has_no_endpoint_to_refresh(service, workspace):
    workspace.add_item("sales", "Warehouse")
    error = failure_of(run_request(service, workspace=workspace.id, item="sales"))
    assert error["code"] == "endpoint_unavailable"
    assert "sql_endpoint" in error["hint"]


@pytest.mark.parametrize("provisioning", ["Success", "InProgress"])
def test_a_database_is_not_given_its_namesakes_endpoint(service, sim, workspace, provisioning):
    workspace.add_lakehouse("sales", ["t"])
    database = workspace.add_item("sales", "SQLDatabase", ["t"], provisioning=provisioning)
    error = failure_of(run_request(service, workspace=workspace.id, item=database.id))
    assert error["code"] == "endpoint_unavailable"
    assert "sql_endpoint" in error["hint"]
    assert sim.calls("refresh") == []


def test_a_database_is_followed_beside_its_semantic_model(service, workspace):
    database = workspace.add_item("sales", "SQLDatabase", ["t"])
    workspace.add_item("sales", "SemanticModel")
    assert run_request(service, workspace=workspace.id, item="sales")["status"] == "succeeded"
    assert database.caught_up()


def test_an_endpoint_id_must_be_in_the_named_workspace(flow, service, sim, lakehouse):
    other = sim.add_workspace("finance")
    job = run_request(service, workspace=other.id, sql_endpoint=lakehouse.endpoint_id)
    assert failure_of(job)["code"] == "item_not_found"
    assert lakehouse.refreshes == []


@pytest.mark.parametrize(
    ("body", "code", "near"),
    [
        ({"workspace": "analytcs", "lakehouse": "gold"}, "workspace_not_found", "analytics"),
        ({"workspace": "analytics", "lakehouse": "glod"}, "item_not_found", "gold"),
        ({"workspace": "analytics", "item": "golt"}, "item_not_found", "gold"),
    ],
)
def test_a_wrong_name_gets_the_near_ones(service, lakehouse, body, code, near):
    error = failure_of(run_request(service, **body))
    assert error["code"] == code
    assert near in error["message"]


@pytest.mark.parametrize(("member", "shown"), [("item", "id"), ("sql_endpoint", "endpoint_id")])
def test_an_ambiguous_name_gets_the_ids(service, sim, workspace, lakehouse, member, shown):
    sim.catalog.page_size = 1
    twin = workspace.add_item("gold", "MirroredDatabase")
    error = failure_of(run_request(service, workspace=workspace.id, **{member: "gold"}))
    assert error["code"] == "ambiguous_name"
    assert all(getattr(item, shown) in error["message"] for item in (lakehouse, twin))


def test_the_exact_case_decides_between_names(service, workspace, lakehouse):
    twin = workspace.add_lakehouse("Gold")
    assert target_of(service.sync(twin, lakehouse_id="Gold"))["item_id"] == twin.id
    assert failure_of(service.sync(twin, lakehouse_id="GOLD"))["code"] == "ambiguous_name"


def test_a_look_up_by_id_is_made_once(service, sim, lakehouse):
    assert [service.sync(lakehouse)["status"] for _ in range(3)] == ["succeeded"] * 3
    assert len(sim.calls(*LOOK_UPS)) == 1


def test_a_look_up_in_flight_is_shared(service, sim, lakehouse):
    look_up = sim.hang("collection")
    ids = [service.submit(lakehouse, lakehouse_id="gold") for _ in range(10)]
    wait_until(lambda: look_up.calls)
    look_up.clear()
    assert {service.finished(each)["status"] for each in ids} == {"succeeded"}
    assert len(sim.calls(*LOOK_UPS)) == 1


def test_a_miss_is_not_remembered(service, sim, lakehouse):
    body = {"workspace": "finance", "lakehouse": "gold"}
    assert failure_of(run_request(service, **body))["code"] == "workspace_not_found"
    workspace = sim.add_workspace("finance")
    assert failure_of(run_request(service, **body))["code"] == "item_not_found"
    workspace.add_lakehouse("gold")
    assert run_request(service, **body)["status"] == "succeeded"


@pytest.mark.parametrize("api", ["official", "legacy"])
def test_a_name_follows_a_lakehouse_that_was_made_anew(start_service, workspace, lakehouse, api):
    service = start_service(LAKESYNC_REFRESH_API=api)
    service.sync(lakehouse, lakehouse_id="gold")
    workspace.remove(lakehouse)
    successor = workspace.add_lakehouse("gold", ["orders"])
    assert service.sync(successor, lakehouse_id="gold")["status"] == "succeeded"
    assert successor.caught_up()


def test_a_name_follows_a_workspace_that_was_made_anew(service, sim, workspace, lakehouse):
    run_request(service, workspace="analytics", lakehouse="gold")
    del sim.world.workspaces[workspace.id]
    successor = sim.add_workspace("analytics").add_lakehouse("silver", ["orders"])
    assert run_request(service, workspace="analytics", lakehouse="silver")["status"] == "succeeded"
    assert successor.caught_up()


def test_a_deleted_lakehouse_is_not_served_from_memory(service, workspace, lakehouse):
    service.sync(lakehouse)
    workspace.remove(lakehouse)
    assert failure_of(service.sync(lakehouse))["code"] == "item_not_found"
