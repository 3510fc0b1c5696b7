"""verify=sql: what the endpoint itself shows decides, whatever Fabric's report says."""

import time

import pytest

from harness import failure_of, outcomes_of, tables_of, target_of, wait_until
from harness.deadlines import time_out
from harness.queueing import enqueue, occupy, sync_together
from simulator.faults import ALWAYS, RESET, Response, fabric_error

VIEW = "dm_db_external_tables_log_status"


@pytest.fixture
def lakehouse(workspace):
    return workspace.add_lakehouse("gold", ["orders", "returns"], engine="V2")


@pytest.fixture
def hasty(start_service):
    """A service that soon gives up on an endpoint."""
    return start_service(LAKESYNC_SQL_WAIT="1s")


def grades_of(job):
    return {name: (row["outcome"], row["evidence"]) for name, row in tables_of(job).items()}


def evidence_of(job):
    assert job["status"] == "succeeded", job
    return {table["evidence"] for table in tables_of(job).values()}


def methods_of(sim):
    return [call.json["method"] for call in sim.calls("sql")]


def catalog_queries(sim):
    return [query for query in sim.sql.queries if "sys.tables" in query]


def is_query(call):
    return call.json["method"] == "tools/call"


def fail_query(sim, words, times=1, about=""):
    def fault(_):
        result = {"content": [{"type": "text", "text": words}], "isError": True}
        request_id = injection.calls[-1].json["id"]
        return Response(200, {"jsonrpc": "2.0", "id": request_id, "result": result})

    def when(call):
        return is_query(call) and about.encode() in call.body

    injection = sim.inject("sql", fault, times, when)
    return injection


def await_queries(sim, count=1):
    wait_until(lambda: len(catalog_queries(sim)) >= count, "the endpoint to be asked")


@pytest.mark.parametrize(
    "variant",
    [
        {},
        {"forms": {"item"}},
        {"forms": {"global"}, "tool": "executeSQL", "blank_lines": True},
        {"streams": False, "keeps_sessions": False, "protocol": "2025-03-26"},
    ],
    ids=str,
)
def test_every_form_of_the_route_verifies(service, sim, lakehouse, variant):
    vars(sim.sql).update(variant)
    assert evidence_of(service.sync(lakehouse, verify="sql")) == {"verified"}
    assert lakehouse.caught_up()


@pytest.mark.parametrize(("engine", "has_view"), [("V1", False), ("V1", True), ("V2", False)])
def test_without_log_versions_tables_are_only_visible(service, sim, lakehouse, engine, has_view):
    lakehouse.engine, sim.sql.has_log_status = engine, has_view
    assert evidence_of(service.sync(lakehouse, verify="sql")) == {"visible"}
    asked = len(sim.calls("sql"))
    assert evidence_of(service.sync(lakehouse, verify="sql")) == {"visible"}
    assert len(sim.calls("sql")) == asked + 1


def omit(lakehouse):
    lakehouse.add_table("liar").overlooked = True


def skip(lakehouse):
    table = lakehouse.add_table("liar", synced=True)
    table.change_schema()
    table.skip()


def hide(lakehouse):
    lakehouse.add_table("liar").pretends = True


def lag(lakehouse):
    table = lakehouse.add_table("liar", synced=True)
    table.write()
    table.pretends = True


@pytest.mark.parametrize(
    ("lie", "lower", "level", "outcome"),
    [
        (omit, "fabric", "onelake", "missing"),
        (omit, "fabric", "sql", "missing"),
        (skip, "fabric", "onelake", "stale"),
        (skip, "fabric", "sql", "stale"),
        (hide, "onelake", "sql", "missing"),
        (lag, "onelake", "sql", "stale"),
    ],
)
def test_each_lie_is_caught_by_its_level_and_no_lower(hasty, lakehouse, lie, lower, level, outcome):
    lie(lakehouse)
    assert hasty.sync(lakehouse, verify=lower)["status"] == "succeeded"
    job = hasty.sync(lakehouse, verify=level)
    assert failure_of(job)["code"] == "tables_failed"
    assert outcomes_of(job) == {"liar": outcome, "orders": "unchanged", "returns": "unchanged"}
    assert not lakehouse.caught_up()


@pytest.mark.parametrize("lie", [hide, lag])
def test_a_table_is_queryable_only_seconds_after_the_refresh(service, sim, lakehouse, lie):
    lie(lakehouse)
    job_id = service.submit(lakehouse, verify="sql")
    await_queries(sim, 2)
    assert target_of(service.job(job_id))["stage"] == "verifying"
    lakehouse.tables["liar"].catch_up()
    assert evidence_of(service.finished(job_id)) == {"verified"}
    assert (len(lakehouse.refreshes), methods_of(sim).count("initialize")) == (1, 1)


def test_maintenance_is_not_staleness_but_does_not_hide_it(hasty, lakehouse):
    lakehouse.tables["orders"].catch_up()
    for table in lakehouse.tables.values():
        table.write(changes_data=False)
        table.write(changes_data=False)
        table.pretends = True
    job = hasty.sync(lakehouse, verify="sql")
    assert grades_of(job) == {"orders": ("refreshed", "verified"), "returns": ("stale", "visible")}


def test_many_maintained_tables_take_one_query(hasty, sim, lakehouse):
    for number in range(45):
        table = lakehouse.add_table(f"t{number}", synced=True)
        table.write(changes_data=False)
        table.pretends = True
    assert evidence_of(hasty.sync(lakehouse, verify="sql")) == {"verified"}
    assert len(catalog_queries(sim)) == 1


def test_the_version_of_a_dropped_table_proves_nothing(hasty, lakehouse):
    table = lakehouse.add_table("again", at=time.time() - 60)
    table.endpoint_version, table.synced_at = 7, time.time()
    assert outcomes_of(hasty.sync(lakehouse, verify="sql"))["again"] == "stale"


def test_an_endpoint_that_is_past_the_head_is_verified(service, lakehouse):
    job_id = occupy(service, lakehouse, verify="sql")
    orders = lakehouse.tables["orders"]
    orders.write()
    orders.catch_up()
    lakehouse.release()
    assert evidence_of(service.finished(job_id)) == {"verified"}


def test_only_the_tables_in_question_hold_a_job_up(service, lakehouse):
    lag(lakehouse)
    assert evidence_of(service.sync(lakehouse, verify="sql", tables=["ORDERS"])) == {"verified"}
    job = service.sync(lakehouse, verify="sql", ignore_tables=["liar"])
    assert job["status"] == "succeeded"
    assert tables_of(job)["liar"]["evidence"] != "verified"


def test_odd_names_stay_text(service, sim, workspace):
    lakehouse = workspace.add_lakehouse("odd", schemas=True, engine="V2")
    names = ["a,b", 'say "hi"', "x]; DROP TABLE y --", "o'brien", "a.b", "größe", "NULL"]
    for name in names:
        lakehouse.add_table(name, "my.sales")
    job = service.sync(lakehouse, verify="sql")
    assert grades_of(job) == {f"my.sales.{name}": ("refreshed", "verified") for name in names}
    assert not any("sales" in query for query in sim.sql.queries)


def test_a_table_does_not_pass_for_its_namesake(hasty, workspace):
    lakehouse = workspace.add_lakehouse("twins", ["orders"], schemas=True)
    lakehouse.add_table("Orders").pretends = True
    lakehouse.add_table("orders", "sales").pretends = True
    outcomes = outcomes_of(hasty.sync(lakehouse, verify="sql"))
    assert outcomes == {
        "dbo.orders": "refreshed",
        "dbo.Orders": "missing",
        "sales.orders": "missing",
    }


def test_a_result_that_is_cut_short_is_continued(hasty, sim, lakehouse):
    sim.sql.rows_max = 2
    lag(lakehouse)
    for name in ("a", "b"):
        lakehouse.add_table(name)
    grades = grades_of(hasty.sync(lakehouse, verify="sql"))
    assert grades.pop("liar") == ("stale", "visible")
    assert list(grades.values()) == [("refreshed", "verified")] * 4


def test_a_catalogue_beyond_the_limit_is_no_verdict(service, sim, lakehouse):
    sim.sql.rows_max = 1
    for number in range(4):
        lakehouse.add_table(f"t{number}")
    job = service.sync(lakehouse, verify="sql")
    assert (failure_of(job)["code"], outcomes_of(job)) == ("verification_failed", {})


def test_targets_on_one_endpoint_share_queries(service, sim, lakehouse):
    jobs, refreshes = sync_together(service, lakehouse, *[{"verify": "sql"}] * 12)
    assert [evidence_of(job) for job in jobs] == [{"verified"}] * 12
    # One that was asked in a refresh's last millisecond is not reused.
    assert len(catalog_queries(sim)) <= 2 * len(refreshes) < 12


def test_endpoints_share_a_session(service, sim, workspace):
    items = [workspace.add_lakehouse(f"l{number}", ["t"], engine="V2") for number in range(8)]
    ids = [service.submit(item, verify="sql") for item in items]
    assert [evidence_of(service.finished(each)) for each in ids] == [{"verified"}] * 8
    assert len(sim.calls("sql")) == 3 + 8 * 2  # Tables, and their columns.


def test_an_answer_from_before_the_refresh_does_not_count(hasty, lakehouse):
    lakehouse.engine = "V1"
    assert evidence_of(hasty.sync(lakehouse, verify="sql")) == {"visible"}
    lakehouse.drop_table("orders")
    lakehouse.add_table("orders").pretends = True
    assert outcomes_of(hasty.sync(lakehouse, verify="sql"))["orders"] == "missing"


def test_an_expired_session_is_opened_again(service, sim, lakehouse):
    for _ in range(2):
        assert evidence_of(service.sync(lakehouse, verify="sql")) == {"verified"}
        sim.sql.sessions.clear()
    assert methods_of(sim).count("initialize") == 2


@pytest.mark.parametrize("fault", [RESET, Response(503), Response(200, b"data: {")])
def test_passing_faults_are_waited_out(service, sim, lakehouse, fault):
    injection = sim.inject("sql", fault, when=is_query)
    assert evidence_of(service.sync(lakehouse, verify="sql")) == {"verified"}
    assert injection.calls


def test_a_passing_query_error_does_not_lower_the_check(service, sim, lakehouse):
    injection = fail_query(sim, "The connection was closed.")
    assert evidence_of(service.sync(lakehouse, verify="sql")) == {"verified"}
    assert injection.calls


def test_a_workspace_that_one_url_cannot_wake_is_asked_at_the_other(service, sim, lakehouse):
    sim.sql.cold_queries["global"] = ALWAYS
    assert evidence_of(service.sync(lakehouse, verify="sql")) == {"verified"}


def test_a_mirrored_database_is_asked_by_its_own_id(service, workspace):
    mirror = workspace.add_item("crm", "MirroredDatabase", ["accounts"], schemas=True, engine="V2")
    job = service.post("/sync", {"workspace": workspace.id, "item": mirror.id, "verify": "sql"})
    assert evidence_of(service.finished(job.json["id"])) == {"verified"}


def test_a_result_without_csv_is_an_endpoint_without_tables(hasty, workspace):
    lakehouse = workspace.add_lakehouse("empty")
    hide(lakehouse)
    assert outcomes_of(hasty.sync(lakehouse, verify="sql")) == {"liar": "missing"}


def test_losing_the_view_does_not_clear_a_table_seen_behind(start_service, sim, lakehouse):
    service = start_service(LAKESYNC_SQL_WAIT="2s")
    lag(lakehouse)

    def then_hide_the_view(proceed):
        response = proceed()
        sim.sql.has_log_status = False
        return response

    sim.inject("sql", then_hide_the_view, when=is_query)
    assert outcomes_of(service.sync(lakehouse, verify="sql"))["liar"] == "stale"


def test_a_429_is_obeyed_even_past_the_wait(hasty, sim, lakehouse):
    sim.inject("sql", fabric_error(429, "RequestBlocked", retry_after=2), when=is_query)
    assert evidence_of(hasty.sync(lakehouse, verify="sql")) == {"verified"}
    refused, answered = [call for call in sim.calls("sql") if is_query(call)][:2]
    assert answered.at - refused.at >= 2


def test_the_route_has_a_quota_of_its_own(start_service, sim, lakehouse):
    service = start_service(LAKESYNC_SQL_QUOTA_PER_MINUTE=5)
    assert evidence_of(service.sync(lakehouse, verify="sql")) == {"verified"}
    job = service.sync(lakehouse, verify="sql", timeout_seconds=12)
    assert failure_of(job)["code"] == "verification_failed"
    assert "quota" in job["error"]["message"]
    assert (len(sim.calls("sql")), len(lakehouse.refreshes)) == (5, 2)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda sim: sim.sql.forms.clear(),
        lambda sim: setattr(sim.sql, "tool", "other"),
        lambda sim: setattr(sim.sql, "protocol", "1999-01-01"),
        lambda sim: sim.inject("sql", fabric_error(403, "PrincipalTypeNotSupported"), ALWAYS),
        lambda sim: sim.inject("sql", Response(500), ALWAYS),
        lambda sim: fail_query(sim, "Login failed.", ALWAYS),
        lambda sim: fail_query(sim, f"SELECT was denied on '{VIEW}'.", ALWAYS, about=VIEW),
    ],
    ids=["no route", "no tool", "protocol", "refused", "down", "query error", "view denied"],
)
def test_a_check_that_cannot_run_fails_the_job(hasty, sim, lakehouse, spoil):
    spoil(sim)
    job = hasty.sync(lakehouse, verify="sql", timeout_seconds=12)
    assert (failure_of(job)["code"], outcomes_of(job)) == ("verification_failed", {})
    assert "verify=onelake" in job["error"]["hint"]


def test_a_short_deadline_still_gets_a_verdict(service, lakehouse):
    lag(lakehouse)
    job = service.sync(lakehouse, verify="sql", timeout_seconds=10)
    assert (failure_of(job)["code"], outcomes_of(job)["liar"]) == ("tables_failed", "stale")


def test_a_job_that_times_out_shows_no_unchecked_table(service, sim, lakehouse):
    query = sim.hang("sql")
    job_id = service.submit(lakehouse, verify="sql")
    wait_until(lambda: query.calls, "the endpoint to be asked")
    job = time_out(service, job_id)
    assert (failure_of(job)["code"], outcomes_of(job)) == ("timeout", {})


def test_a_canceled_job_shows_only_what_was_checked(service, sim, lakehouse):
    lag(lakehouse)
    job_id = service.submit(lakehouse, verify="sql")
    await_queries(sim, 2)
    job = service.post(f"/jobs/{job_id}/cancel").json
    assert (job["status"], set(outcomes_of(job))) == ("canceled", {"orders", "returns"})


@pytest.mark.store
def test_the_check_goes_on_after_a_crash(service, sim, lakehouse):
    lag(lakehouse)
    job_id = service.submit(lakehouse, verify="sql")
    await_queries(sim, 2)
    service.kill()
    lakehouse.tables["liar"].catch_up()
    assert evidence_of(service.start().finished(job_id)) == {"verified"}


TEST_TABLES = {"verify": "sql", "create_test_tables": True}


@pytest.mark.parametrize("schemas", [False, True])
def test_test_tables_are_verified_by_their_rows_on_the_old_engine(service, workspace, schemas):
    lakehouse = workspace.add_lakehouse("empty", schemas=schemas)
    for _ in range(2):
        job = service.sync(lakehouse, **TEST_TABLES)
        assert (evidence_of(job), job["summary"]["tables"]) == ({"verified"}, 2)


def test_the_rows_of_an_earlier_run_are_stale(hasty, workspace):
    lakehouse = workspace.add_lakehouse("empty")
    assert evidence_of(hasty.sync(lakehouse, **TEST_TABLES)) == {"verified"}
    lakehouse.tables["Test2"].pretends = True
    job = hasty.sync(lakehouse, **TEST_TABLES)
    assert grades_of(job) == {"test1": ("refreshed", "verified"), "Test2": ("stale", "visible")}


def test_a_listed_test_table_may_be_an_invalid_object(hasty, sim, workspace):
    lakehouse = workspace.add_lakehouse("empty")
    job_id = occupy(hasty, lakehouse, **TEST_TABLES)
    sim.sql.unqueryable.add(lakehouse.tables["test1"])
    lakehouse.release()
    table = tables_of(hasty.finished(job_id))["test1"]
    assert (table["outcome"], table["error"]["code"]) == ("missing", "not_queryable")
    assert "Invalid object name" in table["error"]["message"]


def test_a_job_with_an_earlier_timestamp_commits_last(service, sim, workspace):
    lakehouse = workspace.add_lakehouse("empty")
    slow_upload = sim.hang("put_blob")
    first = service.submit(lakehouse, **TEST_TABLES)
    wait_until(lambda: slow_upload.calls, "the first job to write")
    holder = lakehouse.lock_from_outside()
    second = service.submit(lakehouse, **TEST_TABLES)
    wait_until(lambda: lakehouse.conflicts, "the second job to be prepared")
    slow_upload.clear()
    wait_until(lambda: lakehouse.versions() == {"test1": 1, "Test2": 1}, "the last commits")
    holder.finish()
    assert [evidence_of(service.finished(each)) for each in (first, second)] == [{"verified"}] * 2


def test_a_later_job_overwrites_the_test_tables(service, workspace):
    lakehouse = workspace.add_lakehouse("empty", ["orders"])
    occupy(service, lakehouse, tables=["orders"])
    ids = [enqueue(service, lakehouse, tables=["test1"], **TEST_TABLES) for _ in range(2)]
    lakehouse.release()
    assert [evidence_of(service.finished(each)) for each in ids] == [{"verified"}] * 2
