"""verify=onelake: Fabric's report is held against the Delta logs."""

import json
import time

import pytest

from harness import failure_of, outcomes_of, request_for, tables_of, target_of, wait_until
from harness.onelake import doubts_of, verdict_on, verify
from harness.queueing import enqueue, occupy, refusal_of, run_request, scopes_of
from simulator.faults import ALWAYS, Response

# The verdicts


def test_refreshed_and_idle_tables_are_consistent(flow, service, sim, lakehouse, idle):
    job = verify(service, lakehouse)

    assert doubts_of(job) == ""
    assert lakehouse.caught_up()
    assert verdict_on(job, "orders") == ("refreshed", "consistent", 1)
    assert verdict_on(job, "idle") == ("unchanged", "consistent", 0)
    assert len(sim.calls("list")) == 1 + len(lakehouse.tables)
    assert len(sim.calls("get_blob", "head_blob")) == len(lakehouse.tables)  # Their checksums.


def test_not_run_on_a_changed_table_is_tried_again_and_then_stale(
    flow, service, lakehouse, skipped
):
    job = verify(service, lakehouse)

    error = failure_of(job)
    assert (error["code"], len(lakehouse.refreshes)) == ("tables_failed", 3)
    assert "returns (stale)" in error["message"]
    assert verdict_on(job, "returns") == ("stale", "reported", 1)
    assert verdict_on(job, "orders") == ("refreshed", "consistent", 1)
    assert job["summary"]["stale"] == 1


def test_a_table_skipped_once_is_refreshed_by_the_second_try(service, lakehouse, skipped):
    skipped.skip(times=1)
    job = verify(service, lakehouse)
    assert doubts_of(job) == ""
    assert verdict_on(job, "returns") == ("refreshed", "consistent", 1)
    assert tables_of(job)["returns"]["error"] is None
    assert scopes_of(lakehouse.refreshes) == ["all", {"returns"}]


def test_a_stale_table_that_the_background_sync_reaches_is_consistent(service, sim, lakehouse):
    table = lakehouse.add_table("late", synced=True)
    table.write(at=time.time() - 60)
    table.skip()
    second_try = sim.hang("refresh", when=lambda call: lakehouse.refreshes)
    job_id = service.submit(lakehouse, verify="onelake")
    wait_until(lambda: second_try.calls)
    table.catch_up()
    second_try.clear()
    assert verdict_on(service.finished(job_id), "late") == ("unchanged", "consistent", 1)


def test_a_delta_table_that_the_report_omits_is_missing(flow, service, lakehouse):
    lakehouse.add_table("unseen").overlooked = True
    job = verify(service, lakehouse)
    assert "unseen (missing)" in failure_of(job)["message"]
    assert verdict_on(job, "unseen") == ("missing", "reported", 0)


def test_an_empty_report_leaves_every_table_missing(service, sim, lakehouse):
    sim.inject("refresh", Response(200, {"value": []}), ALWAYS)
    assert outcomes_of(verify(service, lakehouse)) == {"orders": "missing", "returns": "missing"}


def test_fabric_alone_catches_neither_lie_and_asks_onelake_nothing(
    service, sim, lakehouse, skipped
):
    lakehouse.tables["orders"].overlooked = True
    job = service.sync(lakehouse, verify="fabric")
    assert job["status"] == "succeeded"
    assert not lakehouse.caught_up()
    assert verdict_on(job, "returns") == ("unchanged", "reported", None)
    assert sim.calls("list", "get_blob") == []


def test_a_failure_stands_whatever_the_times(service, lakehouse, idle):
    idle.fail("AdalRetryException")
    job = verify(service, lakehouse)
    assert failure_of(job)["code"] == "tables_failed"
    assert verdict_on(job, "idle") == ("failed", "reported", 0)


def test_a_table_that_was_only_compacted_and_vacuumed_is_not_stale(service, lakehouse, idle):
    for _ in range(12):
        idle.write(changes_data=False)
    idle.skip()
    job = verify(service, lakehouse)
    assert doubts_of(job) == ""
    assert verdict_on(job, "idle") == ("unchanged", "consistent", 12)
    assert len(lakehouse.refreshes) == 1


def test_maintenance_does_not_hide_the_write_before_it(service, lakehouse, skipped):
    for _ in range(3):
        skipped.write(changes_data=False)
    job = verify(service, lakehouse)
    assert verdict_on(job, "returns") == ("stale", "reported", 4)
    assert "version 1 " in tables_of(job)["returns"]["error"]["message"]


@pytest.mark.parametrize(
    "action",
    [
        {"metaData": {"id": "1"}},
        {"protocol": {"minReaderVersion": 3}},
        {"remove": {"path": "a.parquet", "dataChange": True}},
        {"add": {"path": "a.parquet"}},
    ],
    ids=lambda action: next(iter(action)),
)
def test_a_commit_is_judged_by_its_actions_not_its_name(service, lakehouse, idle, action):
    lines = [{"commitInfo": {"operation": "OPTIMIZE"}}, action]
    lakehouse.put(idle.commit_path(1), "\n".join(map(json.dumps, lines)).encode())
    idle.skip()
    assert outcomes_of(verify(service, lakehouse, ignore_tables=["idle"]))["idle"] == "stale"


@pytest.mark.parametrize(
    ("synced_after_seconds", "outcome", "evidence"),
    [
        (2.5, "unchanged", "consistent"),
        (1.5, "unchanged", "reported"),
        (-0.5, "unchanged", "reported"),
        (-1.5, "stale", "reported"),
    ],
)
def test_times_within_the_margin_prove_nothing(
    service, lakehouse, idle, synced_after_seconds, outcome, evidence
):
    written_at = int(time.time()) - 600
    idle.write(at=written_at)
    idle.synced_at = written_at + synced_after_seconds
    idle.skip()
    job = verify(service, lakehouse)
    assert verdict_on(job, "idle") == (outcome, evidence, 1)
    assert bool(target_of(job)["warnings"]) == ((outcome, evidence) == ("unchanged", "reported"))


def test_not_run_without_a_sync_time_is_unknown(service, lakehouse, idle):
    idle.synced_at = None
    job = verify(service, lakehouse)
    assert "idle" in doubts_of(job)
    assert verdict_on(job, "idle") == ("unchanged", "reported", 0)


def test_more_compacted_tables_than_one_step_reads_are_all_judged(service, lakehouse, skipped):
    for number in range(45):
        table = lakehouse.add_table(f"compacted{number}", synced=True)
        table.write(changes_data=False)
        table.skip()
    summary = verify(service, lakehouse)["summary"]
    assert (summary["unchanged"], summary["stale"]) == (45, 1)


# The verdict is about the heads that were read before the refresh


def test_every_head_is_read_before_the_refresh_is_sent(service, sim, lakehouse):
    verify(service, lakehouse)
    assert [call.route for call in sim.calls("list", "refresh")] == ["list"] * 3 + ["refresh"]


def test_what_is_written_during_the_refresh_is_not_held_against_it(service, lakehouse, idle):
    job_id = occupy(service, lakehouse, verify="onelake")
    idle.write()
    lakehouse.tables["orders"].write()
    lakehouse.add_table("newcomer")
    lakehouse.release()

    job = service.finished(job_id)

    assert doubts_of(job) == ""
    assert verdict_on(job, "idle") == ("unchanged", "consistent", 0)
    assert verdict_on(job, "orders") == ("refreshed", "consistent", 1)
    assert "newcomer" not in tables_of(job)


def test_a_refresh_that_began_before_the_heads_were_read_does_not_count(service, lakehouse):
    occupy(service, lakehouse)
    heads = {"orders": lakehouse.tables["orders"].write()}
    job_id = enqueue(service, lakehouse, verify="onelake")
    lakehouse.release()
    assert verdict_on(service.finished(job_id), "orders") == ("refreshed", "consistent", 2)
    assert lakehouse.caught_up(heads)


def test_jobs_that_share_a_refresh_are_each_judged_at_their_own_level(service, lakehouse):
    lakehouse.tables["orders"].overlooked = True
    occupy(service, lakehouse)
    ids = [enqueue(service, lakehouse, verify=level) for level in ("fabric", "onelake")]
    lakehouse.release()
    assert [service.finished(each)["status"] for each in ids] == ["succeeded", "failed"]
    assert len(lakehouse.refreshes) == 2


# Finding the tables


@pytest.mark.parametrize(
    ("kind", "schemas"),
    [("Lakehouse", True), ("MirroredDatabase", True), ("MirroredAzureDatabricksCatalog", False)],
)
def test_namesakes_in_different_schemas_are_told_apart(service, workspace, kind, schemas):
    names = ["dbo.orders", "sales.orders", "old.orders"]
    item = workspace.add_item("gold", kind, names, schemas=schemas)
    item.tables["sales.orders"].skip()
    item.tables["old.orders"].overlooked = True

    job = run_request(service, workspace=workspace.id, item=item.id, verify="onelake")

    assert outcomes_of(job) == {
        item.reported_name("dbo", "orders"): "refreshed",
        "sales.orders": "stale",
        "old.orders": "missing",
    }
    assert target_of(job)["warnings"] == []


def test_a_mirrored_database_without_schemas_has_its_tables_at_the_top(service, workspace):
    mirror = workspace.add_item("erp", "MirroredDatabase", ["orders", "returns", "unseen"])
    mirror.tables["returns"].skip()
    mirror.tables["unseen"].overlooked = True
    assert mirror.tables["returns"].folder == "Tables/returns"

    job = run_request(service, workspace=workspace.id, item=mirror.id, verify="onelake")

    assert outcomes_of(job) == {"orders": "refreshed", "returns": "stale", "unseen": "missing"}
    assert target_of(job)["warnings"] == []


def test_every_lakehouse_of_a_workspace_is_verified(service, workspace, lakehouse):
    workspace.add_lakehouse("silver", ["sales.a"], schemas=True).tables["sales.a"].overlooked = True
    job = run_request(service, workspace=workspace.id, lakehouse="*", verify="onelake")
    statuses = {target["item_id"] == lakehouse.id: target["status"] for target in job["targets"]}
    assert statuses == {True: "succeeded", False: "failed"}


def test_a_lakehouse_without_tables_is_in_order(service, workspace):
    assert doubts_of(verify(service, workspace.add_lakehouse("empty"))) == ""


def test_folders_and_files_that_are_not_tables_are_passed_over(service, lakehouse):
    lakehouse.put("Tables/readme.txt", b"hello")
    lakehouse.put("Tables/raw/part-0.parquet", b"PAR1")
    lakehouse.put("Tables/begun/_delta_log/_commit_1.json.tmp", b"{}")
    lakehouse.lake.add_folder("Tables/empty/_delta_log")
    job = verify(service, lakehouse)
    assert doubts_of(job) == ""
    assert set(tables_of(job)) == {"orders", "returns"}


def test_a_table_outside_any_schema_is_pointed_out(service, workspace):
    lakehouse = workspace.add_lakehouse("gold", ["orders"], schemas=True)
    lakehouse.put(f"Tables/astray/_delta_log/{0:020d}.json", b"{}")
    assert "astray" in doubts_of(verify(service, lakehouse))


def test_the_head_is_the_newest_commit_on_any_page(service, sim, lakehouse):
    sim.onelake.page_size = 2
    orders = lakehouse.tables["orders"]
    for _ in range(60):
        orders.write()
    orders.clean_up(before=55)
    for name in (f"{70:020d}.crc", f"{70:020d}.json.tmp", "70.json"):
        lakehouse.put(f"{orders.folder}/_delta_log/{name}", b"{}")
    for number in range(5):
        lakehouse.add_table(f"unseen{number}").overlooked = True

    job = verify(service, lakehouse)

    assert verdict_on(job, "orders") == ("refreshed", "consistent", 61)
    assert job["summary"]["missing"] == 5


def test_more_tables_than_one_step_reads_are_all_read(service, lakehouse):
    for number in range(1100):
        lakehouse.add_table(f"t{number}", synced=True).overlooked = number % 100 == 0
    job = verify(service, lakehouse)
    assert (job["summary"]["unchanged"], job["summary"]["missing"]) == (1089, 11)
    assert target_of(job)["warnings"] == []


@pytest.mark.parametrize("name", ["two words", "a+b&c=d", "100%25", "größe", "dotted.name"])
def test_a_name_reaches_onelake_unchanged(service, lakehouse, name):
    table = lakehouse.add_table(name, synced=True)
    table.write(changes_data=False)
    table.skip()
    assert verdict_on(verify(service, lakehouse), name) == ("unchanged", "consistent", 1)


def test_a_table_cannot_hide_behind_one_that_differs_in_case(service, lakehouse):
    lakehouse.add_table("Orders").overlooked = True
    outcomes = outcomes_of(verify(service, lakehouse))
    assert (outcomes["Orders"], outcomes["orders"]) == ("missing", "refreshed")


def test_a_row_in_another_case_still_finds_its_log(service, lakehouse):
    lakehouse.tables["orders"].reported_name = "ORDERS"
    job = verify(service, lakehouse)
    assert doubts_of(job) == ""
    assert verdict_on(job, "ORDERS") == ("refreshed", "consistent", 1)


def test_only_named_tables_are_read_and_judged(service, sim, lakehouse, skipped):
    lakehouse.add_table("unseen").overlooked = True
    job = verify(service, lakehouse, tables=["orders"])
    assert doubts_of(job) == ""
    assert outcomes_of(job) == {"orders": "refreshed"}
    assert len(sim.calls("list")) == 2


@pytest.mark.parametrize("name", ["returns", "dbo.returns", "RETURNS"])
def test_a_named_table_can_be_stale(service, lakehouse, skipped, name):
    assert outcomes_of(verify(service, lakehouse, tables=[name])) == {"returns": "stale"}


def test_ignored_tables_may_be_stale_or_missing(service, lakehouse, skipped):
    lakehouse.add_table("tmp_1").overlooked = True
    job = verify(service, lakehouse, ignore_tables=["returns", "tmp_*"])
    assert doubts_of(job) == ""
    assert outcomes_of(job) == {"orders": "refreshed", "returns": "stale", "tmp_1": "missing"}
    assert len(lakehouse.refreshes) == 1


@pytest.mark.parametrize("shortcut", ["Tables/sales", "Tables/sales/orders"])
def test_a_shortcut_is_followed(service, workspace, shortcut):
    lakehouse = workspace.add_lakehouse("gold", ["sales.orders"], schemas=True)
    lakehouse.lake.add_shortcut(shortcut)
    job = verify(service, lakehouse)
    assert verdict_on(job, "sales.orders") == ("refreshed", "consistent", 1)


# Requests that make no sense


@pytest.mark.parametrize(
    ("members", "word"),
    [
        ({"verify": "thoroughly"}, "verify"),
        ({"verify": True}, "verify"),
        ({"refresh_metadata": False}, "create_test_tables"),
        ({"refresh_metadata": False, "create_test_tables": True, "verify": "onelake"}, "verify"),
    ],
)
def test_a_check_that_cannot_be_meant_is_refused(service, lakehouse, members, word):
    assert word in refusal_of(service.post("/sync", request_for(lakehouse, **members)))


def test_an_endpoint_alone_does_not_say_where_the_logs_are(service, workspace, lakehouse):
    body = {"workspace": workspace.id, "sql_endpoint": lakehouse.endpoint_id, "verify": "onelake"}
    assert "sql_endpoint" in refusal_of(service.post("/sync", body))


@pytest.mark.parametrize("members", [{"verify": "onelake"}, {"create_test_tables": True}])
def test_a_lakehouse_that_was_replaced_is_looked_up_again(service, workspace, members):
    old = workspace.add_lakehouse("replaced", ["orders"])
    request = {"workspace": workspace.id, "lakehouse": "replaced", **members}
    run_request(service, **request)
    workspace.remove(old)
    workspace.add_lakehouse("replaced", ["returns"])
    assert outcomes_of(run_request(service, **request))["returns"] == "refreshed"
