"""A row that cannot be read costs at most its own job, is logged and rebuilt, and hides nothing."""

import pytest

from harness import failure_of, outcomes_of, request_for, tables_of, wait_until
from harness.queueing import enqueue, occupy

pytestmark = pytest.mark.store


def damage(service, *statements):
    service.kill()
    for statement in statements:
        service.database.execute(statement)
    service.start()


def logged_tables(service):
    return {line["table"] for line in service.logs(message="a stored row is damaged")}


def assert_lists_answer(service):
    for path in ("/jobs", "/endpoints", "/metrics"):
        assert service.get(path).status == 200


def is_polling(service):
    return service.database.execute("SELECT stage FROM refreshes") == "polling"


@pytest.fixture
def lakehouse(workspace):
    lakehouse = workspace.add_lakehouse("gold", ["returns"])
    lakehouse.post_hold_seconds = 0
    return lakehouse


@pytest.fixture
def failing(lakehouse):
    """Behind. Its next sync fails, and later ones pass over it."""
    table = lakehouse.add_table("orders", synced=True)
    table.write()
    table.fail(times=1, then_not_run=True)
    return table


def test_a_damaged_job_ends_at_once_and_takes_no_other_along(service, lakehouse):
    changes = [
        "UPDATE jobs SET state = 'damage' WHERE id = '{}'",
        "UPDATE jobs SET status = 'damage' WHERE id = '{}'",
        "UPDATE jobs SET status = 'succeeded' WHERE id = '{}'",
        "UPDATE targets SET state = '{{}}' WHERE id LIKE '{}:%'",
        "UPDATE targets SET state = '{{\"status\":\"damage\"}}' WHERE id LIKE '{}:%'",
        "UPDATE targets SET stage = 'damage' WHERE id LIKE '{}:%'",
        "UPDATE targets SET stage = 'done' WHERE id LIKE '{}:%'",
        "UPDATE targets SET facts = 'damage' WHERE id LIKE '{}:%'",
        "UPDATE targets SET need = 'damage' WHERE id LIKE '{}:%'",
    ]
    healthy = [occupy(service, lakehouse), enqueue(service, lakehouse)]
    jobs = {enqueue(service, lakehouse, timeout_seconds=3600): change for change in changes}
    for job_id, change in jobs.items():
        service.database.execute(change.format(job_id))
    assert_lists_answer(service)
    lakehouse.release()

    assert {service.finished(job_id)["status"] for job_id in healthy} == {"succeeded"}
    for job_id, change in jobs.items():
        error = failure_of(service.finished(job_id))
        assert error["code"] == "store_damaged", change
        assert "Fabric" not in error["message"]
    wait_until(lambda: logged_tables(service) >= {"jobs", "targets"})


def test_a_job_does_not_succeed_without_one_of_its_targets(service, workspace, lakehouse):
    items = [lakehouse, workspace.add_lakehouse("silver", ["t"], post_hold_seconds=0)]
    for item in items:
        item.hold()
    job_id = service.post("/sync", {"targets": [request_for(each) for each in items]}).json["id"]
    wait_until(lambda: all(item.running for item in items))
    service.database.execute("DELETE FROM targets WHERE id = (SELECT max(id) FROM targets)")
    lakehouse.release()

    assert failure_of(service.finished(job_id))["code"] == "store_damaged"


def test_a_target_does_not_succeed_without_the_tables_that_it_names(service, lakehouse, failing):
    job_id = occupy(service, lakehouse, tables=["orders"])
    service.database.execute("UPDATE targets SET facts = NULL")
    lakehouse.release()

    assert failure_of(service.finished(job_id))["code"] == "store_damaged"


def test_an_ended_job_keeps_its_status_when_its_document_is_lost(service, lakehouse):
    job_id = service.sync(lakehouse)["id"]
    service.database.execute("UPDATE jobs SET document = 'damage', state = 'damage'")

    [job] = service.get("/jobs").json["jobs"]

    assert (job["id"], job["status"]) == (job_id, "succeeded")
    assert [warning["code"] for warning in job["targets"][0]["warnings"]] == ["details_lost"]
    assert service.job(job_id) == job
    assert job_id in service.database.execute("SELECT document FROM jobs")


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE refreshes SET state = 'damage'",
        pytest.param("UPDATE task_queue SET kind = 'damage', due_at = 1", marks=pytest.mark.heavy),
        pytest.param("DELETE FROM task_queue", marks=pytest.mark.heavy),
    ],
)
def test_a_damaged_refresh_is_polled_to_its_end(service, sim, lakehouse, change):
    job_id = occupy(service, lakehouse)
    wait_until(lambda: is_polling(service))
    damage(service, change, "UPDATE task_queue SET lease = 0, due_at = 1")
    polls = len(sim.calls("operation"))
    wait_until(lambda: len(sim.calls("operation")) > polls)
    assert len(sim.calls("refresh")) == 1
    lakehouse.release()

    assert service.finished(job_id)["status"] == "succeeded"
    wait_until(lambda: logged_tables(service))


@pytest.mark.heavy
@pytest.mark.parametrize(
    "change",
    [
        "UPDATE refreshes SET state = 'damage'",
        "UPDATE refreshes SET state = 'damage', stage = 'damage', operation = NULL",
        "DELETE FROM refreshes",
    ],
)
def test_a_damaged_refresh_hides_no_failure(service, lakehouse, failing, change):
    job_id = occupy(service, lakehouse)
    wait_until(lambda: is_polling(service))
    damage(service, change, "UPDATE task_queue SET lease = 0, due_at = 1")
    lakehouse.release()

    assert failure_of(service.finished(job_id))["code"] == "tables_failed"
    wait_until(lambda: "refreshes" in logged_tables(service))


def test_a_damaged_parked_refresh_still_gets_its_turn(start_service, workspace, lakehouse):
    service = start_service(LAKESYNC_WORKSPACE_CONCURRENCY="1")
    jobs = [occupy(service, lakehouse), enqueue(service, workspace.add_lakehouse("silver", ["t"]))]
    wait_until(lambda: service.database.execute("SELECT id FROM refreshes WHERE stage = 'parked'"))
    service.database.execute("UPDATE refreshes SET state = 'damage' WHERE stage = 'parked'")
    assert_lists_answer(service)
    lakehouse.release()

    assert {service.finished(job_id)["status"] for job_id in jobs} == {"succeeded"}
    wait_until(lambda: logged_tables(service) == {"refreshes"})


@pytest.mark.parametrize("table", ["endpoints", "table_history"])
def test_not_run_is_distrusted_where_history_was_lost(service, lakehouse, failing, table):
    assert outcomes_of(service.sync(lakehouse, ignore_tables=["orders"]))["orders"] == "failed"
    if table == "endpoints":
        service.database.execute("DELETE FROM table_history")
    service.database.execute(f"UPDATE {table} SET state = 'damage'")
    assert_lists_answer(service)

    job = service.sync(lakehouse, ignore_tables=["orders"])

    expected = "stale" if table == "endpoints" else "failed"
    assert outcomes_of(job) == {"orders": expected, "returns": "unchanged"}
    wait_until(lambda: logged_tables(service) == {table})
    assert service.database.execute(f"SELECT 1 FROM {table} WHERE state = 'damage'") == ""


def test_the_log_alone_does_not_clear_a_lost_failure(service, lakehouse):
    lakehouse.add_table("orders", synced=True)
    service.sync(lakehouse)
    service.database.execute(
        "INSERT INTO table_history SELECT id, 'orders', 2, 'damage', 0 FROM endpoints"
    )

    orders = tables_of(service.sync(lakehouse))["orders"]

    assert orders["outcome"] == "unchanged"
    assert orders["evidence"] in ("visible", "verified")


def test_damaged_budgets_and_stray_tasks_cost_no_job(service, lakehouse):
    service.sync(lakehouse)
    damage(
        service,
        "UPDATE budgets SET blocked_until = 9000000000000000",
        "INSERT INTO task_queue (id, kind, due_at, lease) VALUES ('a:1', 'target', 1, 0),"
        " ('b@', 'poll', 1, 0), ('c', 'damage', 1, 0)",
    )

    assert service.sync(lakehouse)["status"] == "succeeded"
    wait_until(lambda: service.database.execute("SELECT id FROM task_queue") == "")
    wait_until(lambda: logged_tables(service) >= {"budgets", "task_queue"})


def test_a_stray_task_does_not_keep_a_refresh_from_ending(service, lakehouse):
    job_id = occupy(service, lakehouse)
    service.database.execute("INSERT INTO task_queue SELECT id, 'target', 9e12, 0 FROM targets")
    lakehouse.release()

    assert service.finished(job_id)["status"] == "succeeded"


def test_a_task_that_would_never_be_due_does_not_block_its_endpoint(service, lakehouse):
    job_id = occupy(service, lakehouse)
    wait_until(lambda: is_polling(service))
    damage(service, "UPDATE task_queue SET lease = 0, due_at = 9e12")
    lakehouse.release()

    assert service.finished(job_id)["status"] == "succeeded"
    wait_until(lambda: "task_queue" in logged_tables(service))


def test_a_damaged_result_is_made_up_for_by_another_refresh(service, lakehouse):
    job_id = occupy(service, lakehouse)
    wait_until(lambda: is_polling(service))
    damage(
        service,
        "INSERT INTO results (id, awaited_until, attempt, state) VALUES ('r', 0, 'x', 'damage')",
        "UPDATE targets SET stage = 'verifying', queue = NULL, result = 'r'",
        "INSERT INTO task_queue (id, kind, due_at, lease) SELECT id, 'target', 1, 0 FROM targets",
    )
    wait_until(lambda: "results" in logged_tables(service))
    lakehouse.release()

    assert service.finished(job_id)["status"] == "succeeded"
