"""GET /jobs and GET /endpoints, and how long their rows are kept."""

import pytest

from harness import failure_of, target_of, wait_until
from harness.queueing import occupy, refusal_of, run_request

pytestmark = pytest.mark.store


def pages_of(service, name, query):
    pages, cursor = [], ""
    while cursor is not None:
        page = service.get(f"/{name}?{query}" + (cursor and f"&cursor={cursor}")).json
        pages.append(page[name])
        cursor = page["next"]
    return pages


def listed(service, query=""):
    return [job["id"] for job in service.get(f"/jobs?{query}").json["jobs"]]


def test_a_new_service_lists_nothing(service):
    assert service.get("/jobs").json == {"jobs": [], "next": None}
    assert service.get("/endpoints").json == {"endpoints": [], "next": None}


def test_jobs_come_newest_first_in_pages_without_table_rows(service, lakehouse):
    ids = [service.sync(lakehouse)["id"] for _ in range(6)][::-1]

    pages = pages_of(service, "jobs", "limit=3")

    assert [[job["id"] for job in page] for page in pages] == [ids[:3], ids[3:]]
    newest = pages[0][0]
    assert (target_of(newest)["tables"], target_of(newest)["tables_omitted"]) == ([], 2)
    assert newest["summary"]["tables"] == 2


def test_jobs_are_filtered_by_status_and_workspace(service, sim, workspace, lakehouse):
    finance = sim.add_workspace("finance")
    good = run_request(service, workspace="analytics", lakehouse="gold")["id"]
    bad = run_request(service, workspace="finance", lakehouse="gold")["id"]
    running = occupy(service, lakehouse)

    assert listed(service, "status=running") == [running]
    assert listed(service, "status=failed") == [bad]
    assert listed(service, f"workspace_id={finance.id.upper()}") == [bad]
    assert listed(service, f"workspace_id={workspace.id}") == [running, good]
    assert listed(service, f"workspace_id={workspace.id}&status=succeeded") == [good]


def test_a_wrong_parameter_is_named(service):
    for name in ("status", "workspace_id", "limit", "cursor"):
        assert name in refusal_of(service.get(f"/jobs?{name}=!"))
    for name in ("limit", "cursor"):
        assert name in refusal_of(service.get(f"/endpoints?{name}=!"))


def test_an_endpoint_shows_its_last_success_and_since_when_tables_fail(service, lakehouse):
    lakehouse.refresh_seconds = 0.05
    good = service.sync(lakehouse)
    lakehouse.tables["returns"].fail("AdalRetryException")
    first_bad, _ = service.sync(lakehouse), service.sync(lakehouse)

    [endpoint] = service.get("/endpoints").json["endpoints"]

    assert (endpoint["name"], endpoint["sql_endpoint_id"]) == ("gold", lakehouse.endpoint_id)
    assert good["created_at"] <= endpoint["last_success_at"] <= good["finished_at"]
    assert endpoint["usual_duration_ms"] >= 49
    [failing] = endpoint["failing_tables"]
    assert (failing["name"], failing["error"]["code"]) == ("returns", "AdalRetryException")
    assert first_bad["created_at"] <= failing["since"] <= first_bad["finished_at"]


def test_endpoints_come_in_pages(service, workspace):
    names = [workspace.add_lakehouse(f"lake{number}").name for number in range(5)]
    run_request(service, workspace=workspace.id, lakehouse="*")
    pages = pages_of(service, "endpoints", "limit=2")
    assert [len(page) for page in pages] == [2, 2, 1]
    assert sorted(endpoint["name"] for page in pages for endpoint in page) == names


def test_retention_spares_running_jobs_and_failing_tables(start_service, workspace, lakehouse):
    service = start_service(LAKESYNC_RETENTION="1s")
    running = occupy(service, workspace.add_lakehouse("slow"))
    lakehouse.tables["returns"].fail("AdalRetryException", times=1, then_not_run=True)
    service.post("/sync?wait=60", {"workspace": "analytics", "lakehouse": "gold"})
    ended = service.submit(workspace.add_lakehouse("healthy"))

    wait_until(lambda: listed(service) == [running], "ended jobs to go")

    assert service.get(f"/jobs/{ended}").status == 404
    assert [each["name"] for each in service.get("/endpoints").json["endpoints"]] == ["gold"]
    service.restart(LAKESYNC_RETENTION=None)  # Or the next job could go before it is read.
    assert failure_of(service.sync(lakehouse))["code"] == "tables_failed"
