"""Jobs show names where the caller gave ids, and never wait for them."""

import pytest

from harness import failure_of, target_of, wait_until
from harness.queueing import run_request
from simulator.faults import fabric_error


def learn_name(service, lakehouse):
    """Syncs until a job shows the workspace's name, which is looked up beside the first."""
    wait_until(lambda: target_of(service.sync(lakehouse))["workspace_name"])


def test_a_first_job_by_ids_takes_up_the_name_while_it_runs(service, sim, lakehouse):
    lakehouse.tables["returns"].fail("AdalRetryException")
    lakehouse.hold()
    listing = sim.hang("workspaces")
    job_id = service.submit(lakehouse)
    wait_until(lambda: lakehouse.running)
    listing.clear()
    other = lakehouse.workspace.add_lakehouse("silver")
    learn_name(service, other)
    lakehouse.release()

    job = service.finished(job_id)

    assert target_of(job)["workspace_name"] == "analytics"
    assert "tables in analytics/gold failed" in failure_of(job)["message"]
    assert [each["id"] for each in service.get("/jobs?item=analytics/gold").json["jobs"]] == [
        job_id
    ]


def test_one_listing_names_every_workspace(service, sim, lakehouse):
    others = [sim.add_workspace(name).add_lakehouse("gold") for name in ("test", "prod")]
    learn_name(service, lakehouse)
    assert [target_of(service.sync(each))["workspace_name"] for each in others] == ["test", "prod"]
    assert len(sim.calls("workspaces")) == 1


def test_a_hung_listing_holds_up_no_job_and_no_stop(start_service, sim, lakehouse):
    service = start_service(LAKESYNC_WORKERS="1")
    listing = sim.hang("workspaces")
    assert target_of(service.sync(lakehouse))["workspace_name"] is None
    wait_until(lambda: listing.calls)
    by_name = run_request(service, workspace="Analytics", lakehouse="gold")
    assert target_of(by_name)["workspace_name"] == "analytics"
    assert target_of(service.sync(lakehouse))["workspace_name"] == "analytics"
    assert service.stop() == 0


@pytest.mark.parametrize(
    ("status", "code"), [(401, "TokenExpired"), (403, "Forbidden"), (429, "RequestBlocked")]
)
def test_a_refused_listing_holds_up_no_job(start_service, sim, lakehouse, status, code):
    service = start_service(LAKESYNC_LOG_LEVEL="debug")
    sim.inject("workspaces", fabric_error(status, code, retry_after=3600))
    service.sync(lakehouse)
    wait_until(lambda: "cannot list the names" in service.log_text)
    assert service.sync(lakehouse)["status"] == "succeeded"
    assert len(sim.calls("workspaces")) == 1


def test_a_small_quota_is_left_to_the_jobs(start_service, sim, lakehouse):
    service = start_service(LAKESYNC_QUOTA_PER_MINUTE="19", LAKESYNC_LOG_LEVEL="debug")
    service.sync(lakehouse)
    wait_until(lambda: "their share of the quota" in service.log_text)
    assert sim.calls("workspaces") == []


def test_names_outlast_the_access_to_them(service, sim, lakehouse):
    learn_name(service, lakehouse)
    sim.inject("refresh", fabric_error(404, "ItemNotFound"))
    sim.inject("details", fabric_error(403, "InsufficientPrivileges"), times=2)
    service.sync(lakehouse)

    job = service.sync(lakehouse)

    target = target_of(job)
    assert (target["workspace_name"], target["name"]) == ("analytics", "gold")
    assert target["sql_endpoint_id"] is None
    assert failure_of(job)["message"].startswith("analytics/gold: Fabric answered 403")
