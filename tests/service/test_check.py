"""A check gives each table's state, and changes nothing in Fabric."""

import time

import pytest

from harness import failure_of, outcomes_of, request_for, tables_of
from harness.jobs import findings_of
from harness.onelake import FORBIDDEN, doubts_of, verdict_on, verify
from harness.queueing import refusal_of
from simulator.faults import ALWAYS

DROPS_A_COLUMN = {"id": "long", "at": "timestamp_ntz"}


@pytest.fixture
def check(service, sim, lakehouse):
    def run(**members):
        writes = len(sim.calls("refresh", "legacy_refresh", "put_blob"))
        reply = service.post("/check", request_for(lakehouse, **members))
        assert reply.status == 202, reply
        job = service.finished(reply.json["id"])
        assert (job["kind"], len(sim.calls("refresh", "legacy_refresh", "put_blob"))) == (
            "check",
            writes,
        )
        assert not any("sp_dw_refresh" in query for query in sim.sql.queries)
        return job

    return run


def codes_of(job):
    return {name: (table["error"] or {}).get("code") for name, table in tables_of(job).items()}


def test_first_contact_says_what_it_can_and_cannot_tell(check, service, lakehouse):
    lakehouse.add_table("events", columns=DROPS_A_COLUMN)
    job = check()
    assert set(outcomes_of(job).values()) == {"unverified"}
    assert set(codes_of(job).values()) == {"never_passed"}
    assert "sync it once" in failure_of(job)["hint"]
    assert ("events", "column_dropped", "at") in findings_of(job)
    assert service.get("/endpoints").json["endpoints"] == []
    assert check(max_lag_seconds=3600)["status"] == "failed"


@pytest.mark.store
def test_a_change_since_the_last_pass_shows_with_its_time(check, service, lakehouse):
    assert verify(service, lakehouse)["kind"] == "sync"
    assert verdict_on(check(), "orders")[:2] == ("unchanged", "consistent")

    written_at = time.time() + 5  # Far enough from the other commits to tell them apart.
    lakehouse.tables["orders"].write(at=written_at)
    lakehouse.tables["orders"].write(at=written_at + 60)
    job = check()
    assert (job["status"], codes_of(job)) == ("failed", {"orders": "changed", "returns": None})
    second = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(written_at))
    assert tables_of(job)["orders"]["behind_since"].startswith(second)
    assert service.get("/endpoints").json["endpoints"][0]["health"] == "healthy"


def test_only_a_young_change_is_within_max_lag(check, service, lakehouse):
    old = lakehouse.add_table("old", at=time.time() - 7200)
    verify(service, lakehouse)
    lakehouse.tables["orders"].write()
    job = check(max_lag_seconds=1800)
    assert (job["status"], outcomes_of(job)["orders"]) == ("succeeded", "unverified")

    old.write(at=time.time() - 3600)
    old.write()
    assert "1 of 3 tables" in failure_of(check(max_lag_seconds=1800))["message"]


def test_a_remembered_failure_is_stale_however_young(check, service, lakehouse):
    lakehouse.tables["orders"].fail("AdalRetryException")
    verify(service, lakehouse)
    job = check(max_lag_seconds=3600)
    assert (job["status"], outcomes_of(job)["orders"]) == ("failed", "stale")


def test_sql_decides_on_the_new_engine_without_any_sync(check, lakehouse):
    lakehouse.engine = "V2"
    for table in lakehouse.tables.values():
        table.catch_up()
    lakehouse.tables["returns"].write()
    job = check(verify="sql")
    assert verdict_on(job, "orders")[:2] == ("unchanged", "verified")
    assert (job["status"], outcomes_of(job)["returns"]) == ("failed", "stale")


def test_it_takes_no_answer_that_sql_gave_before_it(check, lakehouse):
    lakehouse.engine = "V2"
    orders = lakehouse.tables["orders"]
    orders.catch_up()
    orders.write()
    assert outcomes_of(check(verify="sql"))["orders"] == "stale"
    orders.catch_up()
    assert verdict_on(check(verify="sql"), "orders")[:2] == ("unchanged", "verified")


def test_a_pass_that_sql_contradicts_is_trusted_no_longer(check, service, lakehouse):
    lakehouse.engine = "V2"
    orders = lakehouse.tables["orders"]
    orders.catch_up()
    orders.write()
    orders.pretends = True
    assert verify(service, lakehouse)["status"] == "succeeded"
    assert outcomes_of(check(verify="sql"))["orders"] == "stale"
    assert outcomes_of(check())["orders"] == "stale"


def test_a_young_change_does_not_excuse_an_old_one_that_sql_lacks(service, workspace):
    item = workspace.add_lakehouse("new", engine="V2", refreshes_only_schemas=True)
    table = item.add_table("idle", synced=True)
    table.write(at=time.time() - 1800)
    assert verdict_on(verify(service, item), "idle")[:2] == ("unchanged", "reported")
    body = request_for(item, verify="sql", max_lag_seconds=900)
    passed = table.version
    table.write()
    assert service.post("/check?wait=100", body).status == 424
    table.endpoint_version = passed
    assert service.post("/check?wait=100", body).status == 200


def test_the_version_of_a_dropped_table_does_not_verify_its_successor(check, service, lakehouse):
    lakehouse.engine = "V2"
    verify(service, lakehouse)
    shown = lakehouse.tables["orders"].endpoint_version
    lakehouse.drop_table("orders")
    successor = lakehouse.add_table("orders")
    assert successor.write() == shown
    successor.endpoint_version = shown
    assert codes_of(check(verify="sql")) == {"orders": "changed", "returns": None}


def test_what_cannot_be_read_or_found_never_passes(check, service, sim, lakehouse):
    verify(service, lakehouse)
    assert outcomes_of(check(tables=["orders", "absent"]))["absent"] == "missing"
    lakehouse.drop_table("orders")
    for route in ("list", "head_blob"):
        sim.inject(
            route, FORBIDDEN, ALWAYS, lambda call: "returns" in call.path + call.query_string
        )
    job = check(max_lag_seconds=3600)
    assert job["status"] == "failed"
    assert codes_of(job) == {"orders": "no_delta_log", "returns": "log_unreadable"}


def test_a_lakehouse_without_a_table_to_see_is_warned_of(service, workspace):
    empty = workspace.add_lakehouse("empty")
    job = service.post("/check?wait=100", request_for(empty)).json
    assert "nothing was checked" in doubts_of(job)


def test_a_retry_is_a_check_again(check, service, lakehouse):
    job = service.post(f"/jobs/{check()['id']}/retry?wait=100").json
    assert (job["kind"], job["status"], lakehouse.refreshes) == ("check", "failed", [])


def test_a_checks_key_cannot_stand_for_a_sync(service, lakehouse):
    body, key = request_for(lakehouse, verify="onelake"), {"Idempotency-Key": "one"}
    verify(service, lakehouse)
    assert service.post("/check?wait=100", body, key).status == 200
    assert service.post("/sync", body, key).status == 422


def test_members_that_do_not_fit_are_refused(service, lakehouse):
    for path, member, value in [
        ("/check", "recreate_tables", True),
        ("/check", "create_test_tables", True),
        ("/check", "verify", "fabric"),
        ("/check", "every_seconds", 5),
        ("/sync", "max_lag_seconds", 5),
    ]:
        assert member in refusal_of(service.post(path, request_for(lakehouse, **{member: value})))
    for members in ({"recreate_tables": True}, {"verify": "fabric"}):
        body = request_for(lakehouse, only_changed=True, **members)
        assert "only_changed" in refusal_of(service.post("/sync", body))


def test_the_command_checks_with_the_memory_of_its_database(new_service, lakehouse):
    cli = new_service()
    arguments = ("analytics/gold", "--database", str(cli.directory / "own.db"))
    first = cli.run("check", "analytics/gold")
    assert (first.returncode, lakehouse.refreshes) == (1, [])
    assert "cannot tell" in first.stdout
    assert "Check failed" in first.stdout

    for _ in range(2):
        assert cli.run("sync", *arguments, "--only-changed").returncode == 0
    assert cli.run("check", *arguments).returncode == 0
    lakehouse.tables["orders"].write()
    assert "may be behind since" in cli.run("check", *arguments).stdout
    assert cli.run("check", *arguments, "--max-lag", "1h").returncode == 0
    assert len(lakehouse.refreshes) == 1
    assert "--recreate-tables" not in cli.run("check", "--help").stdout
