"""`recreate_tables` drops SQL tables, so it must never reach further than it was asked to."""

import pytest

from harness import failure_of, request_for, target_of
from harness.queueing import refusal_of, scopes_of, sync_together
from simulator.faults import ALWAYS, fabric_error


def recreate(*tables):
    return {"recreate_tables": True, "tables": list(tables)}


def rebuilt(item):
    return {name: table.recreations for name, table in item.tables.items() if table.recreations}


def test_without_tables_every_table_is_rebuilt(service, lakehouse):
    assert service.sync(lakehouse, recreate_tables=True)["status"] == "succeeded"
    assert rebuilt(lakehouse) == {"orders": 1, "returns": 1}


@pytest.mark.parametrize("other", [{}, {"tables": ["returns"]}])
@pytest.mark.parametrize("order", [1, -1], ids=["first", "second"])
@pytest.mark.store
def test_a_recreate_is_not_widened_by_a_plain_sync(service, lakehouse, other, order):
    jobs, refreshes = sync_together(service, lakehouse, *[recreate("orders"), other][::order])
    assert [job["status"] for job in jobs] == ["succeeded"] * 2
    assert [each.recreate for each in refreshes] == [True, False][::order]
    assert rebuilt(lakehouse) == {"orders": 1}


@pytest.mark.store
def test_recreates_share_a_refresh_only_with_the_same_scope(service, lakehouse):
    requests = recreate("orders", "returns"), recreate("orders"), recreate("returns", "orders")
    _, refreshes = sync_together(service, lakehouse, *requests)
    assert scopes_of(refreshes) == [{"orders", "returns"}, {"orders"}]


def test_many_tables_are_rebuilt_in_batches(service, workspace):
    names = [f"t{number}" for number in range(60)]
    wide = workspace.add_lakehouse("wide", [*names, "spared"])
    assert service.sync(wide, **recreate(*names))["summary"]["refreshed"] == 60
    assert [len(each.scope) for each in wide.refreshes] == [25, 25, 10]
    assert rebuilt(wide) == dict.fromkeys(names, 1)


@pytest.mark.parametrize("members", [{"recreate_tables": True}, recreate("orders", "returns")])
def test_a_second_try_rebuilds_nothing(service, lakehouse, members):
    lakehouse.tables["returns"].fail(times=1)
    assert service.sync(lakehouse, **members)["status"] == "succeeded"
    assert [each.recreate for each in lakehouse.refreshes] == [True, False]


def test_the_search_for_a_missing_table_rebuilds_nothing(service, lakehouse):
    job = service.sync(lakehouse, **recreate("nowhere"))
    assert failure_of(job)["code"] == "tables_failed"
    assert [warning["code"] for warning in target_of(job)["warnings"]] == ["not_recreated"]
    assert scopes_of(lakehouse.refreshes) == [{"nowhere"}, "all"]
    assert rebuilt(lakehouse) == {}


def test_a_recreate_that_fabric_refuses_fails_rather_than_widens(service, sim, lakehouse):
    sim.inject("refresh", fabric_error(400, "BadRequest"), ALWAYS, lambda c: "tables" in c.json)
    assert failure_of(service.sync(lakehouse, **recreate("orders")))["code"] == "refresh_failed"
    assert len(sim.calls("refresh")) == 1


def test_a_blank_list_of_tables_is_refused_at_any_level(service, sim, lakehouse):
    for blank in (None, "", []):
        for members in (
            {"recreate_tables": True, "tables": blank},
            {"recreate_tables": True, "tables": ["orders"], "targets": [{"tables": blank}]},
            {"tables": blank, "targets": [{"recreate_tables": True}]},
        ):
            reply = service.post("/sync", request_for(lakehouse, **members))
            assert "recreate_tables" in refusal_of(reply)
    assert sim.calls() == []


def test_a_whole_workspace_cannot_be_rebuilt(service, lakehouse):
    body = request_for(lakehouse, lakehouse_id="*", recreate_tables=True)
    assert "recreate_tables" in refusal_of(service.post("/sync", body))


def test_the_legacy_route_cannot_recreate(start_service, lakehouse):
    service = start_service(LAKESYNC_REFRESH_API="legacy")
    body = request_for(lakehouse, **recreate("orders"))
    assert "legacy" in refusal_of(service.post("/sync", body))
