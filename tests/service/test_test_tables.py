"""`create_test_tables` writes two Delta tables, spares everybody else's, and sees them arrive.

tests/interop/test_delta.py has an independent reader check the bytes.
"""

import json

import pytest

from harness import failure_of, outcomes_of, request_for, tables_of, target_of, wait_until
from harness.credentials import bearer
from harness.queueing import refusal_of
from simulator.faults import ALWAYS, RESET, lost_answer, rewrite, storage_error

NAMES = ("test1", "Test2")
CREATE = {"create_test_tables": True}
ONLY_WRITE = {**CREATE, "refresh_metadata": False}


def is_rows(call):
    return call.path.endswith(".parquet")


def is_commit(call):
    return call.path.endswith(".json")


either_upload = pytest.mark.parametrize("upload", [is_rows, is_commit], ids=["rows", "commit"])


@pytest.fixture
def schemas(workspace):
    return workspace.add_lakehouse("silver", ["orders"], schemas=True)


def live_file(table):
    """Replays the log, which must leave one whole file. Returns its name."""
    live = {}
    for version in range(table.version + 1):
        lines = table.lake.read(table.commit_path(version)).splitlines()
        actions = [json.loads(line) for line in lines]
        assert any("metaData" in action for action in actions) == (version == 0)
        for action in actions:
            if "remove" in action:
                del live[action["remove"]["path"]]
            if "add" in action:
                live[action["add"]["path"]] = action["add"]["size"]
    [(name, size)] = live.items()
    assert len(table.lake.read(f"{table.folder}/{name}")) == size
    return name


def valid_versions(lakehouse):
    """The heads of both test tables, which must be valid."""
    tables = [lakehouse.tables[lakehouse.reported_name("dbo", name)] for name in NAMES]
    assert all(live_file(table) for table in tables)
    return [table.version for table in tables]


def assert_conflict(service, sim, lakehouse, cause):
    before, uploads = lakehouse.lake.files("Tables"), sim.calls("put_blob")
    error = failure_of(service.sync(lakehouse, **CREATE))
    assert error["code"] == "test_table_conflict"
    assert "test1" in error["message"] and cause in error["message"]
    assert (lakehouse.lake.files("Tables"), sim.calls("put_blob")) == (before, uploads)
    assert lakehouse.refreshes == []


@pytest.mark.parametrize("schema", ["", "dbo."])
def test_each_run_writes_a_version_that_arrives(service, workspace, schema):
    lakehouse = workspace.add_lakehouse("gold", ["orders"], schemas=bool(schema))
    for version in range(3):
        job = service.sync(lakehouse, **CREATE)

        assert (job["status"], target_of(job)["warnings"]) == ("succeeded", [])
        assert valid_versions(lakehouse) == [version, version]
        assert lakehouse.caught_up()
        assert job["summary"]["tables"] == 3
        for name in NAMES:
            row = tables_of(job)[schema + name]
            assert (row["outcome"], row["delta_version"]) == ("refreshed", version)


def test_they_arrive_by_every_route(service, lakehouse, flow):
    job = service.sync(lakehouse, **CREATE)
    assert outcomes_of(job) == dict.fromkeys(["orders", "returns", *NAMES], "refreshed")
    assert lakehouse.caught_up()


def test_a_run_adds_about_13_kb_to_a_table(service, lakehouse):
    service.sync(lakehouse, **ONLY_WRITE)
    assert 12_000 < sum(map(len, lakehouse.lake.files("Tables/test1").values())) < 14_000


@pytest.mark.parametrize(
    "members",
    [{}, {"ignore_tables": ["*"]}, {"tables": ["orders"]}, {"tables": ["Test2"]}],
    ids=str,
)
@pytest.mark.parametrize("outcome", ["missing", "stale"])
def test_a_table_that_does_not_arrive_fails_the_job(service, lakehouse, outcome, members):
    assert service.sync(lakehouse, **CREATE)["status"] == "succeeded"
    if outcome == "missing":
        lakehouse.tables["Test2"].overlooked = True
    else:
        lakehouse.tables["Test2"].skip()

    job = service.sync(lakehouse, **CREATE, **members)

    assert failure_of(job)["code"] == "tables_failed"
    assert [outcomes_of(job)[name] for name in NAMES] == ["refreshed", outcome]


def test_not_run_on_a_table_that_never_synced_fails_the_job(service, lakehouse):
    service.sync(lakehouse, **ONLY_WRITE)
    lakehouse.tables["test1"].skip()
    job = service.sync(lakehouse, **CREATE)
    assert failure_of(job)["code"] == "tables_failed"
    assert outcomes_of(job)["test1"] == "stale"


def test_a_second_refresh_needs_no_second_write(service, lakehouse):
    service.sync(lakehouse, **CREATE)
    lakehouse.tables["test1"].skip(times=1)
    assert service.sync(lakehouse, **CREATE)["status"] == "succeeded"
    assert valid_versions(lakehouse) == [1, 1]
    assert lakehouse.caught_up()


def test_the_background_sync_may_bring_them_first(service, sim, lakehouse):
    hang = sim.hang("refresh")
    job_id = service.submit(lakehouse, **CREATE)
    wait_until(lambda: hang.calls)
    for name in NAMES:
        lakehouse.tables[name].catch_up()
    hang.clear()

    job = service.finished(job_id)
    assert job["status"] == "succeeded"
    assert [outcomes_of(job)[name] for name in NAMES] == ["unchanged"] * 2


def test_without_a_refresh_nothing_is_claimed(service, lakehouse):
    job = service.sync(lakehouse, **ONLY_WRITE)

    assert (job["status"], job["summary"]["tables"], tables_of(job)) == ("succeeded", 0, {})
    assert [warning["code"] for warning in target_of(job)["warnings"]] == ["not_refreshed"]
    assert valid_versions(lakehouse) == [0, 0]
    assert lakehouse.refreshes == target_of(job)["refreshes"] == []
    assert not any(each["last_success_at"] for each in service.get("/endpoints").json["endpoints"])


def test_somebody_elses_table_is_left_alone(service, sim, lakehouse):
    lakehouse.add_table("test1")
    assert_conflict(service, sim, lakehouse, "did not make its last change")


def test_a_table_that_somebody_has_taken_over_is_left_alone(service, sim, lakehouse):
    service.sync(lakehouse, **ONLY_WRITE)
    lakehouse.tables["test1"].write()
    assert_conflict(service, sim, lakehouse, "did not make its last change")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("Tables/test1", "a file is in its place"),
        ("Tables/test1/notes.csv", "files that lakesync did not write"),
        ("Tables/test1/_delta_log/_last_checkpoint", "its log is not lakesync's"),
    ],
)
def test_somebody_elses_files_are_left_alone(service, sim, lakehouse, path, cause):
    lakehouse.put(path, b"theirs")
    assert_conflict(service, sim, lakehouse, cause)


def test_a_shortcut_is_left_alone_even_if_it_leads_to_a_test_table(service, sim, lakehouse):
    service.sync(lakehouse, **ONLY_WRITE)
    lakehouse.lake.add_shortcut("Tables/test1")
    assert_conflict(service, sim, lakehouse, "shortcut")


@pytest.mark.parametrize("path", ["Tables/dbo", "Tables/dbo/test1"])
@pytest.mark.parametrize("denied", [False, True], ids=["readable", "denied"])
def test_nothing_is_written_through_a_shortcut(service, sim, schemas, path, denied):
    sim.onelake.page_size = 1
    schemas.lake.add_shortcut(path, denied=denied)
    assert_conflict(service, sim, schemas, "shortcut")


def test_nothing_is_written_inside_a_table_named_like_the_schema(service, sim, schemas):
    schemas.put(f"Tables/dbo/_delta_log/{0:020}.json", b"{}")
    assert_conflict(service, sim, schemas, "inside another table")


def test_a_table_made_by_somebody_else_during_the_write_stays_theirs(service, sim, lakehouse):
    hang = sim.hang("put_blob", when=is_commit)
    job_id = service.submit(lakehouse, **CREATE)
    wait_until(lambda: hang.calls)
    lakehouse.add_table("test1")
    log = lakehouse.lake.files("Tables/test1/_delta_log")
    hang.clear()

    assert failure_of(service.finished(job_id))["code"] == "test_table_conflict"
    assert lakehouse.lake.files("Tables/test1/_delta_log") == log


@pytest.mark.parametrize("status", [409, 412])
def test_the_loser_of_a_race_commits_the_next_version(service, sim, lakehouse, status):
    sim.onelake.exists_status = status
    hang = sim.hang("put_blob", when=is_commit)
    loser = service.submit(lakehouse, **CREATE)
    wait_until(lambda: hang.calls)
    assert service.sync(lakehouse, **CREATE)["status"] == "succeeded"
    hang.clear()

    assert service.finished(loser)["status"] == "succeeded"
    assert hang.calls[0].status == status
    assert valid_versions(lakehouse) == [1, 1]
    assert lakehouse.caught_up()


@pytest.mark.store
def test_many_jobs_at_once_all_succeed(service, lakehouse):
    ids = [service.submit(lakehouse, **CREATE) for _ in range(8)]
    assert [service.finished(each)["error"] for each in ids] == [None] * 8
    assert min(valid_versions(lakehouse)) >= 7
    assert lakehouse.caught_up()


@either_upload
@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(lost_answer, id="lost-answer"),
        pytest.param(RESET, id="reset"),
        pytest.param(storage_error(503, "ServerBusy"), id="busy"),
        pytest.param(rewrite(status=500), id="landed-500"),
        pytest.param(
            rewrite(status=409, headers={"x-ms-error-code": "BlobAlreadyExists"}), id="landed-409"
        ),
        pytest.param(
            rewrite(status=412, headers={"x-ms-error-code": "ConditionNotMet"}), id="landed-412"
        ),
    ],
)
def test_a_troubled_upload_is_committed_once(service, sim, lakehouse, upload, fault):
    injection = sim.inject("put_blob", fault, when=upload)
    assert service.sync(lakehouse, **CREATE)["status"] == "succeeded"
    assert len(injection.calls) == 1
    assert valid_versions(lakehouse) == [0, 0]


def test_a_commit_whose_fate_is_unknown_is_overwritten(service, sim, lakehouse):
    sim.inject("put_blob", rewrite(status=500), when=is_commit)
    sim.inject("get_blob", storage_error(503, "ServerBusy"))
    assert service.sync(lakehouse, **CREATE)["status"] == "succeeded"
    assert valid_versions(lakehouse) == [1, 0]


@pytest.mark.parametrize("runs_before", [0, 1])
@pytest.mark.store
def test_a_kill_between_the_uploads_leaves_a_valid_table(service, sim, lakehouse, runs_before):
    for _ in range(runs_before):
        service.sync(lakehouse, **ONLY_WRITE)
    heads = lakehouse.versions()
    hang = sim.hang("put_blob", when=is_commit)
    job_id = service.submit(lakehouse, **CREATE)
    wait_until(lambda: hang.calls)

    service.kill()
    assert lakehouse.versions() == heads
    assert service.start().finished(job_id)["status"] == "succeeded"
    hang.clear()

    assert wait_until(lambda: hang.calls[0].status) == 409, "the late commit must lose"
    assert valid_versions(lakehouse) == [runs_before] * 2
    assert lakehouse.caught_up()


@either_upload
def test_a_forbidden_upload_fails_the_job_and_commits_nothing(service, sim, lakehouse, upload):
    sim.inject("put_blob", storage_error(403, "Forbidden"), ALWAYS, upload)
    error = failure_of(service.sync(lakehouse, **CREATE))
    assert error["code"] == "permission_denied" and "OneLake" in error["hint"]
    assert (set(lakehouse.tables), lakehouse.refreshes) == ({"orders", "returns"}, [])


def test_a_recreate_of_named_tables_is_not_widened_to_them(service, lakehouse):
    for _ in range(2):
        job = service.sync(lakehouse, **CREATE, recreate_tables=True, tables=["orders"])
        assert outcomes_of(job) == dict.fromkeys(["orders", *NAMES], "refreshed")
    assert {name for name, table in lakehouse.tables.items() if table.recreations} == {"orders"}


def test_a_test_table_that_is_named_is_recreated(service, lakehouse):
    job = service.sync(lakehouse, **CREATE, recreate_tables=True, tables=["test1"])
    assert (job["status"], job["summary"]["tables"]) == ("succeeded", 2)
    assert {name for name, table in lakehouse.tables.items() if table.recreations} == {"test1"}


def test_writing_takes_its_own_permission(start_service, sim, lakehouse):
    keys = {name: f"the-secret-key-of-{name}" for name in ("plain", "tester")}
    allowed = {"plain": ["sync", "recreate"], "tester": ["sync", "test_tables"]}
    callers = [
        {"name": name, "key": key, "workspaces": "*", "allow": allowed[name]}
        for name, key in keys.items()
    ]
    service = start_service(LAKESYNC_CALLERS=json.dumps(callers))

    for members in (CREATE, ONLY_WRITE, {"targets": [{}, CREATE]}):
        reply = service.post("/sync", request_for(lakehouse, **members), bearer(keys["plain"]))
        assert reply.status == 403 and "test_tables" in reply.json["error"]["message"]
    assert sim.calls("put_blob") == []

    service.headers = bearer(keys["tester"])
    assert service.sync(lakehouse, **CREATE)["status"] == "succeeded"


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"lakehouse": "gold", "refresh_metadata": False}, "nothing to do"),
        ({"lakehouse": "gold", **ONLY_WRITE, "verify": "onelake"}, "need a refresh"),
        ({"lakehouse": "*", **CREATE}, "needs one lakehouse"),
        ({"item": "gold", **CREATE}, "needs one lakehouse"),
        ({"sql_endpoint": "gold", **CREATE}, "needs one lakehouse"),
        ({"sql_endpoint": "gold", "verify": "onelake"}, "where its tables lie"),
    ],
)
def test_a_doubtful_request_is_refused(service, sim, members, cause):
    assert cause in refusal_of(service.post("/sync", {"workspace": "analytics", **members}))
    assert sim.calls("list", "put_blob", "refresh") == []


@pytest.fixture
def command(new_service, lakehouse):
    return lambda *flags: new_service().run("sync", "analytics", "gold", *flags)


def test_the_command_writes_them_and_sees_them_arrive(command, lakehouse):
    result = command("--create-test-tables", "--verify", "onelake", "--json")
    assert result.returncode == 0, result.stderr
    rows = tables_of(json.loads(result.stdout))
    evidence = {name: row["evidence"] for name, row in rows.items()}
    assert evidence == dict.fromkeys(["orders", "returns", *NAMES], "consistent")
    assert lakehouse.caught_up()


def test_the_command_can_only_write_and_says_so(command, lakehouse):
    result = command("--create-test-tables", "--no-refresh")
    assert result.returncode == 0, result.stderr
    assert "was not refreshed" in result.stdout + result.stderr
    assert (valid_versions(lakehouse), lakehouse.refreshes) == ([0, 0], [])


def test_the_command_fails_on_a_conflict(command, lakehouse):
    lakehouse.add_table("Test2")
    result = command("--create-test-tables")
    assert result.returncode == 1
    assert "Test2 was left alone" in result.stdout + result.stderr


@pytest.mark.parametrize("flags", [["--no-refresh"], ["--verify", "delta"]], ids=str)
def test_wrong_use_of_the_command_calls_nobody(command, sim, flags):
    assert (command(*flags).returncode, sim.calls()) == (2, [])
