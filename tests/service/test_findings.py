"""Findings: what the endpoint drops, and why a table cannot sync."""

import json

import pytest

from harness import failure_of, outcomes_of, request_for, target_of
from harness.jobs import findings_of
from harness.onelake import FORBIDDEN, verify
from harness.queueing import refusal_of
from simulator.faults import ALWAYS

TAGS = {"type": "array", "elementType": "string", "containsNull": True}
TRIPS = {"id": "long", "picked_up": "timestamp_ntz", "tags": TAGS}
DROPPED = [("trips", "column_dropped", "picked_up"), ("trips", "column_dropped", "tags")]
BY_ID = {"features": ["columnMapping"], "properties": {"delta.columnMapping.mode": "id"}}


def put_table(item, folder):
    """Writes a Delta log where the simulated endpoint does not look."""
    commit = json.dumps({"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}})
    item.put(f"{folder}/_delta_log/{0:020}.json", commit.encode())


@pytest.mark.store
def test_dropped_columns_are_named_and_fail_only_a_job_that_asks(service, lakehouse):
    lakehouse.add_table("trips", columns=TRIPS)

    job = verify(service, lakehouse)
    assert (job["status"], findings_of(job)) == ("succeeded", DROPPED)
    assert (job["summary"]["findings"], target_of(job)["findings_omitted"]) == (2, 0)

    error = failure_of(service.sync(lakehouse, fail_on_findings=True))
    assert error["code"] == "tables_incompatible"
    assert "trips (column_dropped picked_up)" in error["message"]
    assert "CAST(`picked_up` AS TIMESTAMP)" in error["hint"]

    job = service.sync(lakehouse, fail_on_findings=True, ignore_tables=["trips"])
    assert (job["status"], findings_of(job)) == ("succeeded", DROPPED)
    job = service.sync(lakehouse, fail_on_findings=True, tables=["orders"])
    assert (job["status"], findings_of(job)) == ("succeeded", [])


def test_a_feature_that_is_only_reported_to_do_harm_is_not_named_for_a_fresh_table(
    service, lakehouse
):
    lakehouse.add_table("events", columns={"id": "long", "body": "variant"})
    lakehouse.add_table("timed", features=["inCommitTimestamp"])
    job = verify(service, lakehouse)
    assert job["status"] == "succeeded"
    assert findings_of(job) == [("events", "unsupported_feature", "variantType")]


def test_a_named_table_that_is_not_reported_gets_its_cause_at_any_level(service, lakehouse):
    lakehouse.add_table("new", features=["v2Checkpoint"]).overlooked = True
    error = failure_of(service.sync(lakehouse, tables=["new"]))
    assert error["code"] == "tables_failed"
    assert "new (missing; unsupported_feature v2Checkpoint)" in error["message"]
    assert "ALTER TABLE `new` DROP FEATURE v2Checkpoint" in error["hint"]


@pytest.mark.parametrize(
    ("table", "subject"),
    [(BY_ID, "columnMapping=id"), ({"features": ["inCommitTimestamp"]}, "inCommitTimestamp")],
)
def test_the_cause_of_an_undiscovered_table_comes_first(service, lakehouse, table, subject):
    lakehouse.add_table("trips", columns=TRIPS)
    lakehouse.add_table("unseen", **table).overlooked = True
    job = verify(service, lakehouse)
    assert findings_of(job) == [("unseen", "unsupported_feature", subject), *DROPPED]
    assert subject in failure_of(job)["message"]


def test_no_hint_suspects_what_the_schema_rules_out(service, lakehouse):
    lakehouse.add_table("unseen").overlooked = True
    lakehouse.add_table("broken").fail("BadRequest")
    for name in ("unseen", "broken"):
        job = service.sync(lakehouse, tables=[name])
        assert findings_of(job) == []
        assert "column" not in failure_of(job)["hint"]


def test_a_multi_part_checkpoint_explains_a_blocked_table(start_service, lakehouse):
    service = start_service(LAKESYNC_SQL_WAIT="1s")
    lakehouse.engine = "V2"
    orders = lakehouse.tables["orders"]
    orders.blocked = True
    orders.checkpoint("multi-part")

    job = service.sync(lakehouse, verify="sql")

    [(table, code, subject)] = findings_of(job)
    assert (table, code) == ("orders", "unsupported_checkpoint")
    assert f"{orders.version:020}.checkpoint." in subject
    assert "checkpoint.partSize" in failure_of(job)["hint"]


@pytest.mark.parametrize(
    ("schemas", "folder", "home"),
    [(False, "Tables/dbo/lost", "Tables/lost"), (True, "Tables/lost", "Tables/dbo/lost")],
)
def test_a_misplaced_table_is_told_where_it_belongs(service, workspace, schemas, folder, home):
    lakehouse = workspace.add_lakehouse("lake", ["orders"], schemas=schemas)
    put_table(lakehouse, folder)

    job = verify(service, lakehouse)
    [finding] = target_of(job)["findings"]
    assert job["status"] == "succeeded"
    assert (finding["code"], finding["subject"]) == ("misplaced_table", folder)
    assert home in finding["hint"]

    assert home in failure_of(verify(service, lakehouse, tables=["lost"]))["hint"]
    assert (
        failure_of(service.sync(lakehouse, fail_on_findings=True))["code"] == "tables_incompatible"
    )
    for scope in ({"tables": ["orders"]}, {"ignore_tables": ["lost"]}):
        assert service.sync(lakehouse, fail_on_findings=True, **scope)["status"] == "succeeded"


def test_an_iceberg_table_that_was_not_converted_has_its_error_shown(service, lakehouse):
    lakehouse.put_conversion_log("Tables/ice", "The bucket transform is not supported.")

    job = verify(service, lakehouse)
    [finding] = target_of(job)["findings"]
    assert (job["status"], finding["table"]) == ("succeeded", "ice")
    assert finding["code"] == "conversion_failed"
    assert "bucket transform" in finding["message"]

    assert (
        failure_of(service.sync(lakehouse, fail_on_findings=True))["code"] == "tables_incompatible"
    )
    assert "bucket transform" in failure_of(service.sync(lakehouse, tables=["ice"]))["hint"]


def test_a_schema_that_cannot_be_read_does_not_pass_for_one_without_findings(
    service, sim, lakehouse
):
    sim.inject("get_blob", FORBIDDEN, times=ALWAYS)
    job = service.sync(lakehouse, fail_on_findings=True, tables=["orders"])
    assert outcomes_of(job) == {"orders": "unverified"}
    assert "min_evidence" not in failure_of(job)["hint"]


@pytest.mark.parametrize("shortcut", ["Tables/partner", "Tables/partner/orders"])
def test_a_folder_that_cannot_be_read_does_not_pass_either(service, workspace, shortcut):
    lakehouse = workspace.add_lakehouse("lake", ["orders"])
    lakehouse.lake.add_shortcut(shortcut, denied=True)
    job = service.sync(lakehouse, fail_on_findings=True)
    assert (job["status"], outcomes_of(job).get("partner")) == ("failed", "unverified")
    for scope in ({"tables": ["orders"]}, {"ignore_tables": ["partner"]}):
        assert service.sync(lakehouse, fail_on_findings=True, **scope)["status"] == "succeeded"


def test_a_schema_that_cannot_be_listed_passes_only_if_it_is_out_of_scope(service, workspace):
    lakehouse = workspace.add_lakehouse("lake", ["orders"], schemas=True)
    lakehouse.lake.add_shortcut("Tables/partner", denied=True)
    for scope in ({}, {"ignore_tables": ["partner.a*", "*_old"]}):
        error = failure_of(service.sync(lakehouse, fail_on_findings=True, **scope))
        assert error["code"] == "verification_failed"
        assert "partner" in error["message"] and "ignore_tables" in error["hint"]
    for scope in ({"tables": ["orders"]}, {"ignore_tables": ["partner.*"]}):
        assert service.sync(lakehouse, fail_on_findings=True, **scope)["status"] == "succeeded"


@pytest.mark.parametrize("name", ["orders", "ice"], ids=["converted before", "never converted"])
def test_a_conversion_log_that_cannot_be_read_does_not_pass(service, sim, lakehouse, name):
    lakehouse.put_conversion_log(f"Tables/{name}", "The bucket transform is not supported.")
    sim.inject("get_blob", FORBIDDEN, times=ALWAYS, when=lambda call: "conversion" in call.path)
    job = service.sync(lakehouse, fail_on_findings=True)
    assert (job["status"], outcomes_of(job).get(name)) == ("failed", "unverified")


def test_a_failed_conversion_is_found_behind_a_long_log(service, lakehouse):
    lakehouse.tables["orders"].write_many(1500)
    lakehouse.put_conversion_log("Tables/orders", "The bucket transform is not supported.")
    [(table, code, _)] = findings_of(verify(service, lakehouse))
    assert (table, code) == ("orders", "conversion_failed")


def test_failing_on_findings_needs_onelake(service, lakehouse):
    body = request_for(lakehouse, fail_on_findings=True, verify="fabric")
    refusal = refusal_of(service.post("/sync", body))
    assert "verify fabric cannot give fail_on_findings" in refusal


@pytest.mark.heavy
def test_too_many_findings_are_counted_and_the_cause_of_a_failure_is_kept(service, lakehouse):
    columns = {f"{number:0250}": "timestamp_ntz" for number in range(120)}
    for number in range(11):
        lakehouse.add_table(f"wide{number}", columns=columns)
    lakehouse.add_table("zone", **BY_ID).overlooked = True

    job_id = service.submit(lakehouse, verify="onelake")
    job = service.finished(job_id)
    result = service.get(f"/jobs/{job_id}/result")

    assert len(result.body) < 512 * 1024
    for each in (job, result.json):
        target = target_of(each)
        assert 0 < len(target["findings"]) <= 1000
        assert len(target["findings"]) + target["findings_omitted"] == 1321
        assert findings_of(each)[0] == ("zone", "unsupported_feature", "columnMapping=id")
        assert outcomes_of(each)["zone"] == "missing"
