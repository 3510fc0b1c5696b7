"""The new sync engine, which loads data apart from the refresh and gives SQL its versions."""

import pytest

from harness import failure_of, outcomes_of, tables_of, target_of, wait_until
from simulator.faults import fabric_error

PROCEDURE = "sp_dw_refresh_ext_table"


@pytest.fixture
def lakehouse(workspace):
    """Its table is one write of data behind."""
    return workspace.add_lakehouse("gold", ["orders"], engine="V2")


@pytest.fixture
def orders(lakehouse):
    return lakehouse.tables["orders"]


@pytest.fixture
def hasty(start_service):
    """A service that soon gives up on an endpoint."""
    return start_service(LAKESYNC_SQL_WAIT="1s")


def passed(job, name="orders"):
    assert job["status"] == "succeeded", job
    table = tables_of(job)[name]
    return table["outcome"], table["evidence"]


def failed(job):
    assert failure_of(job)["code"] == "tables_failed"
    table = tables_of(job)["orders"]
    return table["outcome"], table["error"]["code"]


def warnings_of(job):
    return [each["code"] for each in target_of(job)["warnings"]]


def procedure_calls(sim):
    return [query for query in sim.sql.queries if PROCEDURE in query]


def test_each_table_says_its_engine_and_the_version_that_sql_showed(service, lakehouse):
    lakehouse.add_table("old").engine = "V1"

    def shown(**members):
        tables = tables_of(service.sync(lakehouse, **members))
        return {name: (row["engine"], row["endpoint_version"]) for name, row in tables.items()}

    assert shown() == {"orders": ("V2", None), "old": ("V1", None)}
    assert shown(verify="sql") == {"orders": ("V2", 1), "old": ("V1", None)}


def test_not_run_is_verified_if_sql_shows_the_head(service, sim, lakehouse, orders):
    lakehouse.refreshes_only_schemas = True
    orders.load_data()

    job = service.sync(lakehouse, verify="sql")

    assert (passed(job), warnings_of(job)) == (("unchanged", "verified"), [])
    assert (len(lakehouse.refreshes), procedure_calls(sim)) == (1, [])


def test_a_late_first_answer_still_leads_to_the_procedure(hasty, sim, lakehouse):
    lakehouse.refreshes_only_schemas = True
    sim.inject(
        "sql",
        fabric_error(429, "RequestBlocked", retry_after=2),
        when=lambda call: b"sys.tables" in call.body,
    )

    assert passed(hasty.sync(lakehouse, verify="sql")) == ("unchanged", "verified")


def test_not_run_after_a_write_of_data_is_only_reported_under_onelake(service, sim, lakehouse):
    lakehouse.refreshes_only_schemas = True

    job = service.sync(lakehouse, verify="onelake")

    assert (passed(job), warnings_of(job)) == (("unchanged", "reported"), ["freshness_unknown"])
    assert sim.calls("sql") == []


@pytest.mark.parametrize("data_follows", [False, True])
def test_not_run_after_a_change_of_schema_is_stale(service, lakehouse, orders, data_follows):
    orders.change_schema()
    if data_follows:
        orders.write()
    orders.skip()

    assert failed(service.sync(lakehouse, verify="onelake")) == ("stale", "not_synced")
    assert len(lakehouse.refreshes) > 1


def test_a_change_of_schema_that_was_skipped_once_is_tried_again(service, lakehouse, orders):
    orders.change_schema()
    orders.skip(times=1)
    assert passed(service.sync(lakehouse, verify="sql")) == ("refreshed", "verified")
    assert lakehouse.caught_up()


def test_a_table_that_is_behind_is_refreshed_by_the_procedure(service, sim, lakehouse):
    lakehouse.refreshes_only_schemas = True
    lakehouse.add_table("current", synced=True)

    assert passed(service.sync(lakehouse, verify="sql"))[1] == "verified"

    assert lakehouse.caught_up()
    assert {"[orders]" in call for call in procedure_calls(sim)} == {True}


def test_a_name_given_to_the_procedure_stays_text(service, workspace):
    lakehouse = workspace.add_lakehouse("odd", schemas=True, engine="V2")
    lakehouse.refreshes_only_schemas = True
    lakehouse.add_table("größe]'; DROP TABLE y --", "o'brien", synced=True).write()

    job = service.sync(lakehouse, verify="sql")

    assert passed(job, "o'brien.größe]'; DROP TABLE y --")[1] == "verified"
    assert lakehouse.caught_up()


def test_the_old_engine_is_not_sent_the_procedure(hasty, sim, lakehouse):
    lakehouse.engine = "V1"
    lakehouse.add_table("hidden").pretends = True
    assert outcomes_of(hasty.sync(lakehouse, verify="sql"))["hidden"] == "missing"
    assert procedure_calls(sim) == []


@pytest.mark.parametrize("is_at_head", [False, True])
def test_a_blocked_table_is_stale(hasty, lakehouse, orders, is_at_head):
    if is_at_head:
        orders.catch_up()
    orders.blocked = True
    assert failed(hasty.sync(lakehouse, verify="sql")) == ("stale", "endpoint_blocked")


def test_passing_errors_do_not_hide_that_a_table_is_behind(start_service, sim, lakehouse, orders):
    service = start_service(LAKESYNC_SQL_QUOTA_PER_MINUTE=1000)
    orders.pretends = True
    sim.sql.cold_queries.update({"global": 2, "item": 1})
    job_id = service.submit(lakehouse, verify="sql")
    wait_until(lambda: procedure_calls(sim), "the table to be seen behind")

    job = service.restart(LAKESYNC_SQL_WAIT="1s").finished(job_id)  # Ends the wait.

    assert failed(job) == ("stale", "endpoint_behind")
    assert tables_of(job)["orders"]["endpoint_version"] == 0


def test_a_table_that_sql_proved_stale_fails_later_jobs_until_it_arrives(hasty, lakehouse, orders):
    orders.pretends = True
    assert failed(hasty.sync(lakehouse, verify="sql")) == ("stale", "endpoint_behind")
    orders.skip()

    assert failed(hasty.sync(lakehouse)) == ("stale", "endpoint_behind")

    orders.catch_up()
    assert passed(hasty.sync(lakehouse))[0] == "unchanged"


def test_a_later_success_clears_what_sql_proved(hasty, sim, lakehouse, orders):
    orders.pretends = True
    assert failed(hasty.sync(lakehouse, verify="sql")) == ("stale", "endpoint_behind")
    orders.pretends = False
    assert passed(hasty.sync(lakehouse))[0] == "refreshed"

    asked = len(sim.sql.queries)
    assert passed(hasty.sync(lakehouse)) == ("unchanged", "reported")
    assert len(sim.sql.queries) == asked
