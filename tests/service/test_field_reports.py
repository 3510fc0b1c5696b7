"""Trouble that users of other refresh tools have reported, each played against the service."""

import pytest

from harness import failure_of, outcomes_of, request_for, tables_of, wait_until
from harness.queueing import enqueue, occupy, run_request, scopes_of
from simulator.faults import ALWAYS, fabric_error, rewrite


def test_a_guide_spells_failure_as_failed(service, sim, lakehouse):
    rows = [{"tableName": "orders", "status": "Failed"}]
    sim.inject("refresh", rewrite(body={"value": rows}))
    service.sync(lakehouse, ignore_tables=["orders"])
    [endpoint] = service.get("/endpoints").json["endpoints"]
    assert [table["name"] for table in endpoint["failing_tables"]] == ["orders"]


def test_a_202_is_shown_as_a_green_tick(service, sim, lakehouse):
    lakehouse.post_hold_seconds = 0
    job_id = occupy(service, lakehouse)
    wait_until(lambda: sim.calls("operation"))
    assert service.get(f"/jobs/{job_id}/result").status == 202
    lakehouse.release()
    assert set(outcomes_of(service.finished(job_id)).values()) == {"refreshed"}


def test_the_sync_never_discovers_a_table(service, lakehouse):
    lakehouse.add_table("new").overlooked = True
    job = service.sync(lakehouse, tables=["new"])
    assert (job["status"], outcomes_of(job)) == ("failed", {"new": "missing"})


def test_an_idle_endpoint_serves_old_rows_to_the_step_after_a_copy(service, lakehouse):
    for _ in range(2):
        lakehouse.tables["orders"].write()
        assert service.post("/sync?wait=60", request_for(lakehouse)).status == 200
        assert lakehouse.caught_up()


def test_a_mirrored_database_stalls_silently(service, workspace):
    mirror = workspace.add_item("erp", "MirroredDatabase", ["orders"])
    assert run_request(service, workspace="analytics", item="erp")["status"] == "succeeded"
    assert mirror.caught_up()


def test_a_second_refresh_meets_the_lock_while_shortcuts_trickle_in(service, lakehouse):
    holder = lakehouse.lock_from_outside()
    for number in range(776):
        lakehouse.add_table(f"shortcut{number}")
    job_id = service.submit(lakehouse)
    wait_until(lambda: lakehouse.conflicts)
    holder.finish()
    job = service.finished(job_id)
    assert (job["status"], job["summary"]["tables"]) == ("succeeded", 778)
    assert lakehouse.caught_up()


def test_refreshes_in_a_row_fail_while_writers_are_active(service, lakehouse):
    ids = [occupy(service, lakehouse)]
    for _ in range(5):
        lakehouse.tables["orders"].write()
        ids.append(enqueue(service, lakehouse))
    lakehouse.running.finish("InternalError")
    lakehouse.release()
    assert {service.finished(each)["status"] for each in ids} == {"succeeded"}
    assert lakehouse.caught_up()


def test_a_timeout_is_needed_and_may_not_pass_a_day(service, lakehouse):
    assert service.sync(lakehouse, timeout_seconds=86400)["status"] == "succeeded"
    assert lakehouse.refreshes[0].call.json["timeout"] == {"timeUnit": "Minutes", "value": 1440}


def test_many_lakehouses_crowd_one_workspace(start_service, workspace):
    items = [workspace.add_lakehouse(f"l{n}", ["t"], refresh_seconds=0.05) for n in range(24)]
    assert run_request(start_service(), workspace="analytics", item="*")["status"] == "succeeded"
    runs = [refresh for item in items for refresh in item.refreshes]
    assert len(runs) == 24
    assert max(sum(a.began_at <= b.began_at < a.ended_at for a in runs) for b in runs) <= 8


def test_a_429_without_a_status_crashes_a_poller(service, sim, lakehouse):
    lakehouse.post_hold_seconds = 0
    sim.inject("result", fabric_error(429, "RequestBlocked", retry_after=1))
    assert service.sync(lakehouse)["status"] == "succeeded"
    assert [call.status for call in sim.calls("result")] == [429, 200]


def test_a_paused_capacity_shows_as_a_404(service, sim, lakehouse):
    sim.inject("details", fabric_error(404, "CapacityNotActive"), ALWAYS)
    assert failure_of(service.sync(lakehouse))["code"] == "capacity_paused"


def test_a_paused_capacity_shows_as_a_500_that_is_not_retriable(service, sim, lakehouse):
    sim.inject("refresh", fabric_error(500, "InternalServerError", isRetriable=False), ALWAYS)
    error = failure_of(service.sync(lakehouse))
    assert error["code"] == "refresh_failed"
    assert "capacity" in error["hint"]
    assert len(sim.calls("refresh")) == 3


@pytest.mark.parametrize("body", [[], {"value": []}])
def test_an_empty_lakehouse_breaks_a_library(service, sim, workspace, body):
    sim.inject("refresh", rewrite(body=body))
    job = service.sync(workspace.add_lakehouse("empty"))
    assert (job["status"], job["summary"]["tables"]) == ("succeeded", 0)


def test_a_new_endpoint_is_not_found_though_it_is_provisioned(service, sim, lakehouse):
    sim.inject("refresh", fabric_error(404, "EntityNotFound"))
    assert service.sync(lakehouse)["status"] == "succeeded"
    assert lakehouse.caught_up()


def test_a_service_principal_may_not_list_endpoints(service, sim, lakehouse):
    assert run_request(service, workspace="analytics", sql_endpoint="gold")["status"] == "succeeded"
    assert sim.calls("endpoints") == []


def test_the_owners_sign_in_is_taken_for_the_callers(service, sim, lakehouse):
    lakehouse.tables["orders"].fail("AdalRetryException")
    assert "owner" in failure_of(service.sync(lakehouse))["hint"]
    assert len(sim.calls("token")) == 1


def test_tables_of_a_lakehouse_with_schemas_cannot_be_listed(service, sim, workspace):
    lakehouse = workspace.add_lakehouse("gold", ["sales.orders"], schemas=True)
    assert outcomes_of(service.sync(lakehouse)) == {"sales.orders": "refreshed"}
    routes = [call.route for call in sim.calls() if call.route != "workspaces"]
    assert routes == ["token", "details", "refresh"]


def test_column_mapping_row_security_or_a_shortcuts_credential_fail_tables(service, lakehouse):
    lakehouse.tables["orders"].fail("BadRequest")
    lakehouse.tables["returns"].fail("InternalError")

    job = service.sync(lakehouse)

    assert all(cause in failure_of(job)["hint"] for cause in ("foreign keys", "row security"))
    codes = {name: table["error"]["code"] for name, table in tables_of(job).items()}
    assert codes == {"orders": "BadRequest", "returns": "InternalError"}


def test_people_want_to_refresh_some_tables_only(service, lakehouse):
    assert service.sync(lakehouse, tables=["orders"])["status"] == "succeeded"
    assert scopes_of(lakehouse.refreshes) == [{"orders"}]
    assert not lakehouse.tables["returns"].has_reached(1)
