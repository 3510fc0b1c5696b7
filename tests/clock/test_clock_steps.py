"""The machine's date is set while the service runs. libfaketime does not go with sanitizers."""

from datetime import datetime
from pathlib import Path

import pytest

from harness import failure_of
from harness.databases import SqliteFile
from harness.queueing import occupy, run_request


@pytest.fixture
def step_clock(tmp_path):
    def step(seconds):
        (tmp_path / "next").write_text(f"{seconds:+d}\n")
        (tmp_path / "next").rename(tmp_path / "offset")

    step(0)
    return step


@pytest.fixture
def service(start_service, step_clock, tmp_path):
    [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    return start_service(
        database=SqliteFile(tmp_path),
        LD_PRELOAD=library,
        FAKETIME_TIMESTAMP_FILE=tmp_path / "offset",
        FAKETIME_NO_CACHE=1,
        FAKETIME_DONT_FAKE_MONOTONIC=1,
    )


def seconds_between(earlier, later):
    times = [datetime.fromisoformat(job["created_at"].rstrip("Z")) for job in (earlier, later)]
    return (times[1] - times[0]).total_seconds()


@pytest.mark.parametrize("seconds", [-5, -600])
def test_a_workspace_is_listed_anew_after_a_step_back(
    service, step_clock, workspace, lakehouse, seconds
):
    run_request(service, workspace=workspace.id, lakehouse="*")
    workspace.add_lakehouse("silver", ["invoices"])
    step_clock(seconds)
    job = run_request(service, workspace=workspace.id, lakehouse="*")
    assert sorted(target["name"] for target in job["targets"]) == ["gold", "silver"]


def test_a_deadline_passes_after_a_step_back(service, step_clock, lakehouse):
    lakehouse.hold()
    job_id = service.submit(lakehouse, timeout_seconds=1)
    step_clock(-600)
    assert failure_of(service.finished(job_id))["code"] == "timeout"


def test_a_step_forward_ends_neither_a_job_nor_its_lease(service, step_clock, lakehouse):
    job_id = occupy(service, lakehouse)
    step_clock(1800)
    service.sync(lakehouse.workspace.add_lakehouse("silver", ["invoices"]))
    lakehouse.release()
    assert (service.finished(job_id)["status"], lakehouse.conflicts) == ("succeeded", 0)


def test_time_does_not_go_back_at_a_restart(service, step_clock, lakehouse):
    step_clock(-600)
    before = service.sync(lakehouse)
    assert seconds_between(before, service.restart().sync(lakehouse)) >= 0
