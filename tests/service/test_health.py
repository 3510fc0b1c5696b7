"""An endpoint's health speaks of the endpoint, whoever asks and whatever other jobs do."""

import json

import pytest

from harness import failure_of, outcomes_of, request_for, wait_until
from harness.credentials import bearer
from harness.deadlines import await_idle, time_out
from harness.metrics import samples_of
from harness.onelake import FORBIDDEN, doubts_of
from harness.queueing import occupy, run_request
from simulator.faults import ALWAYS, entra_error, fabric_error

pytestmark = pytest.mark.store

OWNERS = "AdalRetryException"  # The one failure that is not tried again.


def endpoints(service, query=""):
    return {each["name"]: each for each in service.get("/endpoints" + query).json["endpoints"]}


def healths(service):
    return {name: each["health"] for name, each in endpoints(service).items()}


def path_of(item):
    return f"/endpoints/{item.endpoint_id}"


def by_name(service, name, **members):
    return run_request(service, workspace="analytics", lakehouse=name, **members)


def test_a_paused_capacity_shows_until_the_endpoint_syncs(service, sim, workspace, lakehouse):
    workspace.capacity_paused = True
    job = service.sync(lakehouse)
    sim.add_workspace("other").add_lakehouse("silver", ["a"])
    for _ in range(3):
        failure_of(run_request(service, workspace="other", lakehouse="silvre"))
    [gold] = endpoints(service, "?health=failing").values()
    assert (gold["error"], gold["last_job_id"]) == (failure_of(job), job["id"])
    assert gold["error"]["code"] == "capacity_paused"
    assert samples_of(service)['endpoints{health="failing"}'] == 1

    workspace.capacity_paused = False
    service.sync(lakehouse)
    healed = endpoints(service)["gold"]
    assert (healed["health"], healed["error"]) == ("healthy", None)
    assert healed["health_since"] == healed["last_full_success_at"] > gold["health_since"]


@pytest.mark.parametrize("naming", ["ids", "names", "all"])
@pytest.mark.parametrize("trouble", ["secret", "access"])
def test_known_endpoints_fail_though_no_job_reaches_them(service, sim, workspace, trouble, naming):
    items = [workspace.add_lakehouse(name, ["a"]) for name in ("bronze", "silver", "gold")]
    sim.add_workspace("other").add_lakehouse("spare", ["a"])
    run_request(service, workspace="other", lakehouse="spare")
    by_name(service, "*")
    assert service.stop() == 0
    if trouble == "secret":
        sim.inject("token", entra_error(7000215), times=ALWAYS)
    else:
        workspace.role = None
    service.start()
    for item in items:
        name = item.name.upper() if naming == "names" else "*"
        job = service.sync(item) if naming == "ids" else by_name(service, name)
        failure_of(job)
    await_idle(service)
    assert healths(service) == {"spare": "healthy", **{item.name: "failing" for item in items}}
    found = service.get(f"/jobs?item={items[-1].endpoint_id}&limit=1").json["jobs"]
    assert [each["id"] for each in found] == [job["id"]]


def test_a_success_for_another_table_heals_nothing(service, lakehouse):
    service.sync(lakehouse)
    before = endpoints(service)["gold"]
    lakehouse.add_table("a").overlooked = True
    assert outcomes_of(service.sync(lakehouse, tables=["a"])) == {"a": "missing"}
    assert service.sync(lakehouse, tables=["orders"])["status"] == "succeeded"
    gold = endpoints(service)["gold"]
    assert gold["health"] == "failing"
    assert gold["error"]["message"] == "1 table is failing: a (missing)"
    assert gold["last_full_success_at"] == before["last_full_success_at"]
    assert gold["last_success_at"] > before["last_success_at"]


def test_an_older_job_that_ends_later_does_not_undo_a_healing(service, workspace, lakehouse):
    slow = workspace.add_lakehouse("slow", ["a"])
    slow.hold()
    lakehouse.tables["orders"].fail(OWNERS)
    older = service.post("/sync", {"targets": [request_for(lakehouse), request_for(slow)]}).json
    wait_until(lambda: healths(service).get("gold") == "failing", "gold to fail")
    lakehouse.tables["orders"].heal()
    service.sync(lakehouse)
    slow.release()
    failure_of(service.finished(older["id"]))
    assert healths(service) == {"gold": "healthy", "slow": "healthy"}


def test_a_callers_mistakes_leave_it_as_it_was(service, lakehouse):
    by_name(service, "gold")
    before = endpoints(service)["gold"]
    failure_of(by_name(service, "glod"))
    failure_of(by_name(service, "gold", tables=["odrers"]))
    failure_of(run_request(service, workspace="analytic", lakehouse="gold"))
    failure_of(time_out(service, occupy(service, lakehouse, timeout_seconds=300)))
    service.post(f"/jobs/{service.submit(lakehouse)}/cancel")
    lakehouse.release()
    await_idle(service)
    [after] = endpoints(service).values()
    assert (after["health"], after["health_since"]) == ("healthy", before["health_since"])
    assert samples_of(service)["tables_failing"] == 0


def test_a_job_that_waited_in_vain_for_its_usual_time_counts(service, lakehouse):
    time_out(service, occupy(service, lakehouse))
    assert endpoints(service)["gold"]["error"]["code"] == "timeout"


def test_a_failure_that_no_job_waited_for_counts(service, lakehouse):
    lakehouse.tables["orders"].fail(OWNERS)
    service.post(f"/jobs/{occupy(service, lakehouse)}/cancel")
    lakehouse.release()
    wait_until(lambda: healths(service) == {"gold": "failing"}, "the report to count")


def test_an_ignored_table_is_shown_but_does_not_count(service, lakehouse):
    lakehouse.add_table("tmp_a").fail(OWNERS)
    for _ in range(2):
        service.sync(lakehouse, ignore_tables=["tmp_*"])
        gold = endpoints(service)["gold"]
        assert [(each["name"], each["ignored"]) for each in gold["failing_tables"]] == [
            ("tmp_a", True)
        ]
        assert (gold["health"], samples_of(service)["tables_failing"]) == ("healthy", 0)
    service.sync(lakehouse)
    assert (healths(service), samples_of(service)["tables_failing"]) == ({"gold": "failing"}, 1)


@pytest.mark.parametrize("noticed_by", ["id", "name", "all", "successor", "time"])
def test_a_deleted_lakehouse_is_forgotten(service, workspace, lakehouse, noticed_by):
    lakehouse.tables["orders"].fail(OWNERS)
    workspace.add_lakehouse("silver", ["a"])
    by_name(service, "*")
    workspace.remove(lakehouse)
    if noticed_by == "id":
        failure_of(service.sync(lakehouse))
    elif noticed_by == "successor":
        service.sync(workspace.add_lakehouse("gold", ["a"]))
    elif noticed_by == "time":
        assert service.stop() == 0
        service.database.execute("UPDATE task_queue SET due_at = 1")
        service.start()
    else:
        by_name(service, "gold" if noticed_by == "name" else "*")
    wait_until(lambda: service.get(path_of(lakehouse)).status == 404, "gold to be forgotten")
    assert set(healths(service).values()) == {"healthy"}
    assert samples_of(service)["tables_failing"] == 0


def test_a_renamed_lakehouse_or_workspace_is_not_taken_for_gone(service, workspace, lakehouse):
    lakehouse.tables["orders"].fail(OWNERS)
    workspace.add_lakehouse("silver", ["a"])
    by_name(service, "*")
    lakehouse.name = "platinum"
    failure_of(by_name(service.restart(), "gold"))
    wait_until(lambda: "platinum" in healths(service), "the new name to be found")
    workspace.name = "reporting"
    failure_of(by_name(service.restart(), "silver"))
    expected = {"platinum": "failing", "silver": "healthy"}
    wait_until(lambda: healths(service) == expected, "Fabric to be asked")


@pytest.mark.parametrize("can_read_onelake", [True, False])
def test_forgetting_is_no_way_to_a_green_job(service, sim, lakehouse, can_read_onelake):
    lakehouse.tables["orders"].fail(OWNERS, times=1, then_not_run=True)
    service.sync(lakehouse)
    assert service.send("DELETE", path_of(lakehouse)).reply().status == 200
    assert (healths(service), service.get(path_of(lakehouse)).status) == ({}, 404)
    if can_read_onelake:
        assert outcomes_of(service.sync(lakehouse))["orders"] == "stale"
        assert healths(service) == {"gold": "failing"}
    else:
        sim.inject("list", FORBIDDEN, times=ALWAYS)
        assert "cannot confirm" in doubts_of(service.sync(lakehouse))


def test_each_caller_sees_its_workspaces_and_forgets_only_if_allowed(start_service, sim, lakehouse):
    other = sim.add_workspace("other")
    callers = [
        {"name": "team", "workspaces": [lakehouse.workspace.id]},
        {"name": "stranger", "workspaces": [other.id], "allow": ["forget"]},
        {"name": "operator", "workspaces": "*", "allow": ["sync", "forget"]},
    ]
    keys = {each["name"]: f"the-secret-key-of-{each['name']}" for each in callers}
    service = start_service(
        LAKESYNC_CALLERS=json.dumps([{**each, "key": keys[each["name"]]} for each in callers]),
        LAKESYNC_METRICS_BY_ENDPOINT="true",
    )
    lakehouse.name = 'go"ld\\'
    lakehouse.tables["orders"].fail(OWNERS)
    service.headers = bearer(keys["operator"])
    service.sync(lakehouse)

    service.headers = bearer(keys["team"])
    assert service.get("/caller").json == {"name": "team", "allow": ["sync"]}
    assert service.get(path_of(lakehouse)).json["health"] == "failing"
    [sample] = [each for each in samples_of(service) if each.startswith("endpoint_health")]
    assert r'name="go\"ld\\"' in sample
    assert 'health="failing"' in sample
    assert service.send("DELETE", path_of(lakehouse)).reply().status == 403

    service.headers = bearer(keys["stranger"])
    assert lakehouse.endpoint_id not in service.get("/metrics").content
    assert service.get(path_of(lakehouse)).status == 404
    assert service.send("DELETE", path_of(lakehouse)).reply().status == 404


def test_an_endpoint_shows_its_tables_in_pages(service, workspace, lakehouse):
    lakehouse.add_table("trips", columns={"id": "long", "at": "timestamp_ntz"})
    lakehouse.add_table("events", features=["v2Checkpoint"]).overlooked = True
    service.sync(lakehouse, verify="onelake")
    first = service.get(path_of(lakehouse) + "?limit=3").json
    rest = service.get(path_of(lakehouse) + f"?cursor={first['next']}").json
    assert (len(first["tables"]), rest["next"]) == (3, None)
    tables = {each["name"]: each for each in first["tables"] + rest["tables"]}
    assert {name: each["state"] for name, each in tables.items()} == {
        "events": "missing",
        **dict.fromkeys(["orders", "returns", "trips"], "synced"),
    }
    assert tables["orders"]["passed_version"] == lakehouse.tables["orders"].version
    assert [each["subject"] for each in tables["trips"]["findings"]] == ["at"]
    assert "DROP FEATURE" in first["error"]["hint"]
    assert endpoints(service, f"?workspace_id={workspace.id.upper()}").keys() == {"gold"}
    assert endpoints(service, f"?workspace_id={lakehouse.id}") == {}
    assert service.get("/endpoints?health=red").status == 400


def test_a_damaged_record_of_health_does_not_read_as_healthy(service, lakehouse):
    service.sync(lakehouse)
    assert service.stop() == 0
    service.database.execute("UPDATE endpoints SET health_state = '{'")
    assert endpoints(service.start())["gold"]["error"]["code"] == "store_damaged"
    service.sync(lakehouse)
    assert healths(service) == {"gold": "healthy"}


def test_a_workspaces_old_name_does_not_heal_a_paused_capacity(service, workspace, lakehouse):
    workspace.capacity_paused = True
    by_name(service, "gold")
    workspace.name = "reporting"
    assert failure_of(by_name(service.restart(), "gold"))["code"] == "workspace_not_found"
    await_idle(service)
    gold = endpoints(service)["gold"]
    assert (gold["health"], gold["error"]["code"]) == ("failing", "capacity_paused")


def test_its_error_names_no_other_workspace(service, sim, workspace, lakehouse):
    sim.add_workspace("analytics-payroll")
    by_name(service, "gold")
    workspace.role = None
    assert "payroll" in failure_of(by_name(service.restart(), "gold"))["message"]
    assert endpoints(service)["gold"]["error"]["code"] == "workspace_not_found"
    assert "payroll" not in json.dumps(endpoints(service))


def test_a_fault_counts_under_either_form_of_an_accent(service, sim):
    sim.add_workspace("caf\u00e9").add_lakehouse("th\u00e9", ["a"])
    body = {"workspace": "cafe\u0301", "lakehouse": "the\u0301"}
    assert run_request(service, **body)["status"] == "succeeded"
    assert service.stop() == 0
    sim.inject("token", entra_error(7000215), times=ALWAYS)
    failure_of(run_request(service.start(), **body))
    assert healths(service) == {"th\u00e9": "failing"}


@pytest.mark.parametrize("name", ["gold", "*"])
def test_a_known_endpoint_whose_provisioning_has_failed_is_failing(service, lakehouse, name):
    by_name(service, "gold")
    lakehouse.provisioning = "Failed"
    assert failure_of(by_name(service.restart(), name))["code"] == "endpoint_unavailable"
    await_idle(service)
    assert healths(service) == {"gold": "failing"}


def test_a_refused_look_up_counts_for_a_known_endpoint(service, sim, lakehouse):
    service.sync(lakehouse)
    sim.inject("details", fabric_error(400, "BadRequest"), times=ALWAYS)
    failure_of(service.restart().sync(lakehouse))
    assert healths(service) == {"gold": "failing"}


@pytest.mark.parametrize("is_dropped", [False, True])
def test_a_forgotten_missing_table_is_looked_for_in_onelake(service, lakehouse, is_dropped):
    lakehouse.add_table("a").overlooked = True
    service.sync(lakehouse, tables=["a"])
    assert service.send("DELETE", path_of(lakehouse)).reply().status == 200
    if is_dropped:
        lakehouse.drop_table("a")
    assert outcomes_of(service.sync(lakehouse)).get("a") == (None if is_dropped else "missing")
    assert healths(service) == {"gold": "healthy" if is_dropped else "failing"}
