"""The limits on a request, and the caps on the size of answers."""

import pytest

from harness import failure_of, request_for, target_of
from harness.queueing import occupy, refusal_of, run_request

pytestmark = pytest.mark.store

KIB, MIB = 1024, 1024 * 1024


def test_a_request_may_list_100_targets(service, lakehouse):
    assert service.sync(lakehouse, targets=[{}] * 100)["summary"]["targets"] == 100
    assert "100" in refusal_of(service.post("/sync", request_for(lakehouse, targets=[{}] * 101)))
    assert "targets" in refusal_of(service.post("/sync", request_for(lakehouse, targets=[])))


def test_a_target_may_name_1000_tables(service, workspace):
    names = [f"t{number}" for number in range(1000)]
    wide = workspace.add_lakehouse("wide", names)
    assert service.sync(wide, tables=names)["summary"]["refreshed"] == 1000
    assert "1000" in refusal_of(service.post("/sync", request_for(wide, tables=[*names, "more"])))


def test_a_star_may_not_pass_1000_targets(service, sim, workspace):
    for number in range(1001):
        workspace.add_lakehouse(f"lake{number}")
    job = run_request(service, workspace=workspace.id, lakehouse="*")
    assert "1000" in failure_of(job)["message"]
    assert sim.calls("refresh") == []


def test_a_full_queue_refuses_jobs_until_one_ends(service, lakehouse):
    assert service.stop() == 0
    service.database.execute("UPDATE counters SET value = 99999 WHERE name = 'unfinished_jobs'")
    last = occupy(service.start(), lakehouse)

    reply = service.post("/sync", request_for(lakehouse))

    assert (reply.status, reply.json["error"]["code"]) == (429, "overloaded")
    assert int(reply.headers["Retry-After"]) > 0
    lakehouse.release()
    service.finished(last)
    assert service.sync(lakehouse)["status"] == "succeeded"


@pytest.mark.heavy
def test_a_huge_report_is_cut_with_its_problems_first(service, workspace):
    names = [f"{number:0120}" for number in range(12000)]
    huge = workspace.add_lakehouse("huge", names)
    huge.tables[names[-1]].fail("AdalRetryException")
    job_id = service.sync(huge)["id"]

    for path, cap in ((f"/jobs/{job_id}", 3 * MIB), (f"/jobs/{job_id}/result", 512 * KIB)):
        reply = service.get(path)
        target, summary = target_of(reply.json), reply.json["summary"]
        assert cap / 2 < len(reply.body) < cap
        assert target["tables"][0]["name"] == names[-1]
        assert len(target["tables"]) + target["tables_omitted"] == 12000
        assert (summary["tables"], summary["failed"]) == (12000, 1)


@pytest.mark.heavy
def test_targets_that_do_not_fit_are_counted_and_a_failed_one_stays(start_service, sim, workspace):
    sim.quota.lift()
    service = start_service(LAKESYNC_QUOTA_PER_MINUTE=100000)
    *_, last = [workspace.add_lakehouse(f"lake{number:0119}", ["t"]) for number in range(1000)]
    last.tables["t"].fail("AdalRetryException")

    job_id = run_request(service, workspace=workspace.id, lakehouse="*")["id"]

    reply = service.get(f"/jobs/{job_id}/result")
    job = reply.json
    assert reply.status == 424
    assert len(reply.body) < 512 * KIB
    assert 0 < job["targets_omitted"] == 1000 - len(job["targets"])
    assert (job["summary"]["refreshed"], job["summary"]["failed"]) == (999, 1)
    [failed] = [target for target in job["targets"] if target["error"]]
    assert (failed["name"], failed["tables"][0]["outcome"]) == (last.name, "failed")
