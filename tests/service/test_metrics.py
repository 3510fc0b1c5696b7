"""GET /metrics tells what happened."""

import json
import re

import pytest

from harness import wait_until
from harness.metrics import samples_of
from harness.process import ROOT
from harness.queueing import enqueue, occupy
from simulator.faults import RESET, fabric_error

pytestmark = pytest.mark.store


def await_samples(service, expected):
    """A step counts what it did just after it has stored it."""
    seen = {}

    def agree():
        seen.update(samples_of(service))
        return expected.items() <= seen.items()

    try:
        wait_until(agree)
    finally:
        assert {name: seen.get(name) for name in expected} == expected


def test_a_new_service_shows_zeros_for_what_alerts_watch(service):
    samples = samples_of(service)
    version = service.get("/").json["version"]
    assert {name for name, value in samples.items() if value} == {
        f'build_info{{version="{version}"}}',
        "store_up",
    }
    assert samples['jobs_ended_total{status="failed"}'] == 0
    assert samples['callback_attempts_total{status="abandoned"}'] == 0


def test_jobs_are_counted_by_outcome_and_failing_tables_until_they_heal(service, lakehouse):
    jobs = [service.sync(lakehouse)]
    lakehouse.tables["orders"].write()
    lakehouse.tables["orders"].fail("AdalRetryException")
    jobs.append(service.sync(lakehouse))
    await_samples(
        service,
        {
            "jobs_accepted_total": 2,
            'jobs_ended_total{status="succeeded"}': 1,
            'jobs_ended_total{status="failed"}': 1,
            'job_failures_total{code="tables_failed"}': 1,
            "job_duration_seconds_count": 2,
            'job_duration_seconds_bucket{le="3600"}': 2,
            "tables_failing": 1,
        },
    )
    total_ms = samples_of(service)["job_duration_seconds_sum"] * 1000
    assert round(total_ms) == sum(job["duration_ms"] for job in jobs)

    lakehouse.tables["orders"].heal()
    service.sync(lakehouse)
    assert samples_of(service)["tables_failing"] == 0


def test_the_queue_and_the_sharing_of_a_refresh_show(service, lakehouse):
    first = occupy(service, lakehouse)
    for _ in range(3):
        enqueue(service, lakehouse)
    busy = samples_of(service)
    assert (busy["jobs_unfinished"], busy["queue_depth"], busy["refreshes_running"]) == (4, 3, 1)
    assert busy["jobs_oldest_age_seconds"] > busy["queue_oldest_wait_seconds"] > 0

    service.post(f"/jobs/{first}/cancel")
    lakehouse.release()

    await_samples(
        service,
        {
            'jobs_ended_total{status="canceled"}': 1,
            'refreshes_total{outcome="reported"}': 2,
            "refresh_duration_seconds_count": 2,
            "refresh_callers_sum": 4,
            'refresh_callers_bucket{le="2"}': 1,
            'refresh_callers_bucket{le="3"}': 2,
            "queue_depth": 0,
            "queue_oldest_wait_seconds": 0,
            "jobs_oldest_age_seconds": 0,
        },
    )


def test_work_that_lacks_a_worker_shows(start_service, sim, workspace):
    service = start_service(LAKESYNC_WORKERS=1)
    sim.hang("details", times=4)
    for number in range(4):
        service.submit(workspace.add_lakehouse(f"lake{number}", ["t"]))
    wait_until(lambda: samples_of(service)["work_overdue_seconds"] > 0.2)


def test_fabrics_answers_and_throttling_are_counted(service, sim, lakehouse):
    sim.inject("refresh", RESET)
    sim.inject("refresh", fabric_error(429, "RequestBlocked", retry_after=1))
    service.sync(lakehouse, workspace_id="analytics")
    await_samples(
        service,
        {
            'upstream_answers_total{api="general",status="none"}': 1,
            'upstream_answers_total{api="general",status="429"}': 1,
            'upstream_answers_total{api="general",status="200"}': 3,
            'refreshes_total{outcome="fault"}': 2,
            "throttled_total": 1,
        },
    )


def test_a_wait_for_the_quota_is_counted(start_service, lakehouse):
    service = start_service(LAKESYNC_QUOTA_PER_MINUTE=1)
    service.submit(lakehouse)
    await_samples(service, {"quota_waits_total": 1, "throttled_total": 0})


def test_callbacks_are_counted(start_service, lakehouse, receiver):
    service = start_service(**receiver.variables)
    receiver.status = 503
    service.sync(lakehouse, callback_url=receiver.url)
    wait_until(lambda: samples_of(service)['callback_attempts_total{status="pending"}'])
    assert samples_of(service)["callbacks_owed"] == 1

    receiver.status = 204

    await_samples(service, {'callback_attempts_total{status="delivered"}': 1, "callbacks_owed": 0})


def test_it_needs_a_credential_and_names_nothing_of_any_caller(start_service, lakehouse):
    key, scraper = "a-key-for-tests-0123456789", "a-key-for-the-scraper-0123"
    nowhere = "00000000-0000-0000-0000-000000000000"
    callers = [{"name": "prometheus", "key": scraper, "allow": "read_all", "workspaces": nowhere}]
    service = start_service(LAKESYNC_API_KEY=key, LAKESYNC_CALLERS=json.dumps(callers))
    assert service.get("/metrics").status == 401
    service.headers = {"X-API-Key": key}
    service.sync(lakehouse)

    service.headers = {"Authorization": f"Bearer {scraper}"}
    reply = service.get("/metrics")

    assert reply.status == 200
    assert not re.search(f"admin|gold|{lakehouse.workspace.id}|{lakehouse.id}", reply.content)


def test_the_manual_lists_exactly_the_metrics(start_service):
    service = start_service(LAKESYNC_METRICS_BY_ENDPOINT="true")
    served = re.findall(r"^# TYPE lakesync_(\w+)", service.get("/metrics").content, re.MULTILINE)
    manual = (ROOT / "docs/monitoring.md").read_text().split("## Metrics")[1]
    rows = re.findall(r"^\| (`[a-z].*?) \|", manual, re.MULTILINE)
    assert sorted(served) == sorted(re.findall(r"`(\w+)", " ".join(rows)))
