"""Which tables are judged: `tables`, `ignore_tables`, and failures that are remembered."""

import pytest

from harness import failure_of, outcomes_of, tables_of, wait_until
from harness.queueing import occupy, scopes_of

OWNER = "AdalRetryException"  # A failure that is not tried again, which keeps these tests short.


@pytest.fixture
def stuck(lakehouse):
    """A table that fails once, and from then on says NotRun while it stays behind."""
    table = lakehouse.tables["returns"]
    table.fail(OWNER, times=1, then_not_run=True)
    return table


def test_named_tables_are_refreshed_under_their_schemas(service, workspace):
    names = ["orders", "sales.orders", "my.schema.orders", "sales.other"]
    lakehouse = workspace.add_lakehouse("gold", names, schemas=True)

    job = service.sync(lakehouse, tables=["orders", "sales.orders", "[my.schema].[orders]"])

    [refresh] = lakehouse.refreshes
    assert set(refresh.scope) == {(schema, "orders") for schema in ("dbo", "sales", "my.schema")}
    assert job["status"] == "succeeded"
    assert set(outcomes_of(job)) == {"dbo.orders", "sales.orders", "my.schema.orders"}
    assert lakehouse.caught_up(dict.fromkeys(outcomes_of(job), 1))


def test_only_named_tables_are_judged(flow, service, lakehouse):
    lakehouse.tables["returns"].fail()
    job = service.sync(lakehouse, tables=["orders", "dbo.orders"])
    assert (job["status"], outcomes_of(job)) == ("succeeded", {"orders": "refreshed"})
    assert scopes_of(lakehouse.refreshes) == ["all" if flow.api == "legacy" else {"orders"}]


def test_a_new_table_that_only_a_full_refresh_finds_gets_one(service, lakehouse):
    lakehouse.selective_discovers = False
    lakehouse.add_table("new")
    assert service.sync(lakehouse, tables=["new"])["status"] == "succeeded"
    assert scopes_of(lakehouse.refreshes) == [{"new"}, "all"]
    assert lakehouse.caught_up()


@pytest.mark.parametrize(("api", "refreshes"), [("official", 2), ("legacy", 1)])
def test_a_table_that_a_full_refresh_omits_is_missing(start_service, lakehouse, api, refreshes):
    job = start_service(LAKESYNC_REFRESH_API=api).sync(lakehouse, tables=["orders", "nowhere"])
    assert failure_of(job)["code"] == "tables_failed"
    assert outcomes_of(job) == {"nowhere": "missing", "orders": "refreshed"}
    assert len(lakehouse.refreshes) == refreshes


def test_an_empty_lakehouse_fails_a_job_that_names_a_table(service, workspace):
    job = service.sync(workspace.add_lakehouse("empty"), tables=["orders"])
    assert (job["status"], outcomes_of(job)) == ("failed", {"orders": "missing"})


@pytest.mark.parametrize(
    ("present", "asked", "outcomes"),
    [
        (["orders"], "ORDERS", {"dbo.orders": "refreshed"}),
        (["orders", "Orders"], "Orders", {"dbo.Orders": "refreshed"}),
        (["orders", "Orders"], "ORDERS", {"dbo.ORDERS": "missing"}),
        (["sales.orders"], "orders", {"dbo.orders": "missing"}),
        (["orders"], "sales.orders", {"sales.orders": "missing"}),
    ],
)
def test_a_name_finds_one_table_or_none(service, workspace, present, asked, outcomes):
    lakehouse = workspace.add_lakehouse("gold", present, schemas=True)
    assert outcomes_of(service.sync(lakehouse, tables=[asked])) == outcomes


def test_a_second_try_asks_for_the_failed_table_alone(service, lakehouse):
    lakehouse.tables["returns"].fail(times=1)
    assert set(outcomes_of(service.sync(lakehouse)).values()) == {"refreshed"}
    assert scopes_of(lakehouse.refreshes) == ["all", {"returns"}]


def test_a_failed_table_that_drops_out_of_the_report_is_no_success(service, lakehouse):
    lakehouse.tables["returns"].fail()
    job_id = occupy(service, lakehouse)
    lakehouse.tables["returns"].overlooked = True
    lakehouse.release()
    job = service.finished(job_id)
    assert (job["status"], outcomes_of(job)["returns"]) == ("failed", "missing")


@pytest.mark.parametrize("pattern", ["returns", "RETURNS", "dbo.returns", "ret*"])
def test_an_ignored_table_is_reported_and_fails_nothing(service, lakehouse, pattern):
    lakehouse.tables["returns"].fail()

    job = service.sync(lakehouse, ignore_tables=[pattern])

    assert job["status"] == "succeeded"
    returns, summary = tables_of(job)["returns"], job["summary"]
    assert (returns["outcome"], returns["ignored"]) == ("failed", True)
    assert [summary[each] for each in ("tables", "refreshed", "failed", "ignored")] == [2, 1, 0, 1]
    assert len(lakehouse.refreshes) == 1


@pytest.mark.parametrize(
    ("broken", "members"),
    [
        ("dbo.orders", {"ignore_tables": ["order"]}),
        ("dbo.orders", {"ignore_tables": ["sales.*"]}),
        ("dbo.orders", {"ignore_tables": ["Orders"]}),
        ("dbo.orders", {"ignore_tables": ["orders"], "tables": ["orders"]}),
        ("sales.orders", {"ignore_tables": ["orders"]}),
    ],
)
def test_ignoring_covers_no_other_table(service, workspace, broken, members):
    lakehouse = workspace.add_lakehouse("gold", ["orders", "Orders", "sales.orders"], schemas=True)
    lakehouse.tables[broken].fail(OWNER)
    assert broken in failure_of(service.sync(lakehouse, **members))["message"]


@pytest.mark.store
def test_a_pipelines_retry_does_not_turn_a_failure_green(flow, service, lakehouse, stuck):
    failure_of(service.sync(lakehouse))
    service.restart()

    job = service.sync(lakehouse, tables=["returns"])

    assert not lakehouse.caught_up()
    assert failure_of(job)["code"] == "tables_failed"
    assert tables_of(job)["returns"]["fabric_status"] == "NotRun"


def test_a_failure_that_one_job_ignored_is_remembered_with_the_ways_out(service, lakehouse):
    lakehouse.tables["returns"].fail(times=1, then_not_run=True)
    assert service.sync(lakehouse, ignore_tables=["returns"])["status"] == "succeeded"
    hint = failure_of(service.sync(lakehouse))["hint"]
    assert "recreate_tables" in hint
    assert "ignore_tables" in hint


def test_a_failure_is_remembered_though_its_job_was_canceled(service, lakehouse, stuck):
    lakehouse.post_hold_seconds = 0
    service.post(f"/jobs/{occupy(service, lakehouse)}/cancel")
    lakehouse.release()
    wait_until(lambda: service.get("/endpoints").json["endpoints"], "the report to be read")
    assert outcomes_of(service.sync(lakehouse))["returns"] == "failed"


def test_a_refresh_of_other_tables_forgets_no_failure(service, lakehouse, stuck):
    failure_of(service.sync(lakehouse))
    assert service.sync(lakehouse, tables=["orders"])["status"] == "succeeded"
    assert outcomes_of(service.sync(lakehouse))["returns"] == "failed"


@pytest.mark.store
def test_a_failure_belongs_to_its_endpoint(service, workspace, lakehouse, stuck):
    failure_of(service.sync(lakehouse))
    other = workspace.add_lakehouse("silver")
    other.add_table("returns", synced=True)
    assert outcomes_of(service.sync(other)) == {"returns": "unchanged"}


@pytest.mark.parametrize("way", ["it syncs", "somebody else syncs it", "it disappears"])
@pytest.mark.store
def test_a_failure_is_forgotten(service, lakehouse, stuck, way):
    failure_of(service.sync(lakehouse))
    stuck.heal()
    if way == "somebody else syncs it":
        lakehouse.lock_from_outside().finish()
    elif way == "it disappears":
        lakehouse.drop_table("returns")

    assert service.sync(lakehouse)["status"] == "succeeded"
    assert lakehouse.caught_up()
    assert service.get("/endpoints").json["endpoints"][0]["failing_tables"] == []
