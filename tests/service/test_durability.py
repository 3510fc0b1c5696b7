"""An accepted job ends, whatever happens to the process or its disk."""

import pytest

from harness import failure_of, request_for, target_of, wait_until
from harness.databases import SqliteFile

pytestmark = pytest.mark.store


def test_a_job_is_on_disk_before_its_202(service, lakehouse):
    lakehouse.hold()
    job_ids = [service.submit(lakehouse) for _ in range(10)]

    service.kill()
    lakehouse.release()
    service.start()

    assert {service.finished(job_id)["status"] for job_id in job_ids} == {"succeeded"}
    assert lakehouse.caught_up()


@pytest.mark.parametrize(
    ("api", "route"),
    [
        ("official", "token"),
        ("official", "details"),
        ("official", "refresh"),
        ("official", "operation"),
        ("official", "result"),
        ("legacy", "legacy_refresh"),
        ("legacy", "batch"),
    ],
)
def test_a_job_killed_at_any_stage_ends_with_one_refresh(start_service, sim, lakehouse, api, route):
    lakehouse.post_hold_seconds = 0
    hang = sim.hang(route)
    service = start_service(LAKESYNC_REFRESH_API=api)
    job_id = service.submit(lakehouse)
    wait_until(lambda: hang.calls)

    service.kill()
    job = service.start().finished(job_id)

    assert job["status"] == "succeeded"
    assert lakehouse.caught_up()
    [refresh] = lakehouse.refreshes
    assert target_of(job)["refreshes"][-1]["operation_id"] == refresh.id


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_job_whose_post_was_cut_short_waits_for_the_lock(service, sim, lakehouse, ending):
    lakehouse.hold()
    job_id = service.submit(lakehouse)
    wait_until(lambda: lakehouse.running)

    if ending == "kill":
        service.kill()
    else:
        assert service.stop() == 0
    assert sim.calls("refresh")[0].response is None, "the service did not wait for the answer"
    service.start()
    wait_until(lambda: lakehouse.conflicts)
    lakehouse.release()

    assert service.finished(job_id)["status"] == "succeeded"
    assert len(lakehouse.refreshes) == 2


def test_a_deadline_counts_across_a_restart(service, lakehouse):
    lakehouse.hold()
    job_id = service.submit(lakehouse, timeout_seconds=1)
    service.kill()
    assert failure_of(service.start().finished(job_id))["code"] == "timeout"


def test_a_finished_job_reads_the_same_after_a_crash(start_service, lakehouse):
    service = start_service(LAKESYNC_PUBLIC_URL="https://sync.example")
    job = service.sync(lakehouse)
    service.kill()
    assert service.start().job(job["id"]) == job


def test_sigterm_answers_waiters_and_the_operation_is_resumed(service, sim, lakehouse):
    lakehouse.post_hold_seconds = 0
    lakehouse.hold()
    waiter = service.send("POST", "/sync?wait=200", request_for(lakehouse))
    wait_until(lambda: sim.calls("operation"))

    assert service.stop() == 0

    reply = waiter.reply()
    assert (reply.status, reply.json["status"]) == (202, "running")
    lakehouse.release()
    assert service.start().finished(reply.json["id"])["status"] == "succeeded"
    assert len(lakehouse.refreshes) == 1


def test_a_full_disk_refuses_new_jobs_and_loses_none(service, sim, workspace, lakehouse):
    refused = workspace.add_lakehouse("silver", ["invoices"])
    finished = service.sync(lakehouse)
    lakehouse.tables["orders"].write()
    lakehouse.hold()
    running = service.submit(lakehouse)
    wait_until(lambda: lakehouse.running)

    with service.database.full(service):
        lakehouse.release()
        wait_until(lambda: sim.calls("refresh")[1].response)
        reply = service.post("/sync", request_for(refused))
        assert (reply.status, reply.json["error"]["code"]) == (503, "store_unavailable")
        assert service.job(finished["id"]) == finished
        assert service.job(running, wait=1)["status"] == "running"

    assert service.finished(running)["status"] == "succeeded"
    assert lakehouse.caught_up()
    assert refused.refreshes == []
    assert service.sync(refused)["status"] == "succeeded"
    assert service.restart().job(running)["status"] == "succeeded"


def test_a_newer_schema_is_refused(service):
    assert service.stop() == 0
    service.database.execute("UPDATE schema_migrations SET version = version + 1000")

    result = service.run("serve")

    assert result.returncode == 1
    assert "newer" in result.stderr


def test_a_file_that_is_no_database_is_left_alone(new_service, tmp_path):
    file = SqliteFile(tmp_path)
    notes = "somebody's notes\n" * 100
    file.location.write_text(notes)
    assert new_service(database=file).run("serve").returncode == 1
    assert file.location.read_text() == notes


def test_a_second_process_on_one_file_is_refused(start_service, lakehouse, tmp_path):
    service = start_service(database=SqliteFile(tmp_path))
    result = service.run("serve")
    assert result.returncode == 1
    assert "lakesync.db is in use" in result.stderr
    assert service.sync(lakehouse)["status"] == "succeeded"


def test_a_failing_sweep_holds_up_no_job(start_service, lakehouse, tmp_path):
    service = start_service(database=SqliteFile(tmp_path))
    service.sync(lakehouse)
    lakehouse.hold()
    job_id = service.submit(lakehouse)
    service.kill()
    service.database.execute("UPDATE jobs SET finished_at = 1 WHERE finished_at IS NOT NULL")
    service.database.execute(
        "CREATE TRIGGER refusal BEFORE DELETE ON jobs BEGIN SELECT RAISE(ABORT, 'no'); END"
    )
    lakehouse.release()

    assert service.start().finished(job_id)["status"] == "succeeded"
    wait_until(lambda: service.logs(message="cannot apply retention"))
