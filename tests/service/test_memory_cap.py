"""With 256 MiB of memory, input past a limit is refused, and input just inside is served."""

import json
import re
import resource
from pathlib import Path

import pytest

from harness import failure_of, request_for, wait_until
from simulator.faults import ALWAYS, Response

pytestmark = [pytest.mark.store, pytest.mark.heavy]

KIB, MIB = 1024, 1024 * 1024
LONG_NAMES = [f"{'s' * 120}.{number:0128}" for number in range(1000)]
SHORT_NAMES = [f"t{number}" for number in range(1000)]


def capped(service, limit):
    pid = service.process.pid
    # This limit counts the heap and the threads' stacks. A sanitizer alone maps terabytes.
    mapped = int(re.search(r"VmData:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * KIB
    if mapped < 1024 * 1024 * MIB:
        resource.prlimit(pid, resource.RLIMIT_DATA, (limit, limit))
    return service


@pytest.fixture
def service(start_service, sim, workspace):
    """After each test it must still sync."""
    sim.quota.lift()
    service = capped(start_service(LAKESYNC_QUOTA_PER_MINUTE=10**6), 256 * MIB)
    yield service
    assert service.sync(workspace.add_lakehouse("after", ["orders"]))["status"] == "succeeded"


def compact(value):
    return json.dumps(value, separators=(",", ":")).encode()


def answer_for(sim, lakehouse, route, body, times=ALWAYS):
    def is_for_it(call):
        return lakehouse.id in call.path or lakehouse.endpoint_id in call.path

    sim.inject(route, Response(200, body), times, when=is_for_it)


def test_a_body_past_the_limit_is_refused_before_it_is_sent(service):
    reply = service.post("/sync", b"", {"Content-Length": str(1024 * MIB)})
    assert (reply.status, reply.json["error"]["code"]) == (413, "too_large")


PAST_A_LIMIT = {
    "depth": (b"[" * (256 * KIB), "deeper than 32"),
    "depth-in-text": (compact({"targets": "[" * (250 * KIB)}), "deeper than 32"),
    "targets": (compact({"targets": [{}] * 80000}), "limit is 100"),
    "tables": (compact({"tables": ["t"] * 60000}), "limit is 1000"),
    "tables-as-text": (compact({"tables": "t," * 130000}), "limit is 1000"),
    "labels": (
        compact({"workspace": "w", "item": "i", "labels": dict.fromkeys(range(20000), "")}),
        "up to 16",
    ),
}


@pytest.mark.parametrize(("body", "cause"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_many_requests_past_a_limit_are_refused_at_once(service, body, cause):
    for pending in [service.send("POST", "/sync", body) for _ in range(64)]:
        reply = pending.reply()
        assert reply.status == 400
        assert cause in reply.json["error"]["message"]


UNREADABLE = {
    "too-long": lambda: b'{"value":[]' + b" " * (32 * MIB) + b"}",
    "dense": lambda: b"[" + b"0," * (16 * MIB - 2) + b"0]",
    "dense-within-the-limit": lambda: b"[" + (b'"' + b"x" * 30 + b'",') * 999000 + b"0]",
    "deep": lambda: b"[" * (32 * MIB),
}


@pytest.mark.parametrize("route", ["details", "refresh"])
@pytest.mark.parametrize("make", UNREADABLE.values(), ids=UNREADABLE)
def test_a_huge_answer_fails_only_its_job(service, sim, lakehouse, route, make):
    answer_for(sim, lakehouse, route, make())
    assert failure_of(service.sync(lakehouse))["code"] == "bad_upstream_response"


def test_a_report_of_full_size_is_judged(service, sim, lakehouse):
    times = ("startDateTime", "endDateTime", "lastSuccessfulSyncDateTime")
    row = {"status": "Success", **dict.fromkeys(times, "2026-03-01T08:00:00.1234567Z")}
    report = compact({"value": [{"tableName": f"{n:040}", **row} for n in range(140000)]})
    assert 30 * MIB < len(report) <= 32 * MIB
    answer_for(sim, lakehouse, "refresh", report)

    assert service.sync(lakehouse)["summary"]["refreshed"] == 140000


TARGETS = 100
INHERITED = {
    "long": {"tables": LONG_NAMES},
    "short": {"tables": SHORT_NAMES, "ignore_tables": SHORT_NAMES},
}


@pytest.mark.parametrize("members", INHERITED.values(), ids=INHERITED)
def test_many_targets_may_inherit_1000_tables(service, lakehouse, members):
    body = compact(request_for(lakehouse, targets=[{}] * TARGETS, **members))

    reply = service.post("/sync", body, {"Idempotency-Key": "once"})

    assert service.finished(reply.json["id"])["summary"]["missing"] == TARGETS * 1000


def test_many_of_the_largest_requests_may_come_at_once(service):
    body = compact({"workspace": "gone", "item": "i", "targets": [{}] * 100, "tables": LONG_NAMES})

    sent = [service.send("POST", "/sync", body, {"Idempotency-Key": "once"}) for _ in range(16)]

    for job_id in {pending.reply().json["id"] for pending in sent}:
        assert failure_of(service.finished(job_id))["code"] == "workspace_not_found"


@pytest.fixture
def large_lakehouses(service, sim):
    """Each reports 1,000 tables and a broken one, whose second try then never ends."""
    # With few workers and little memory, so that these are enough to outgrow it.
    capped(service.restart(LAKESYNC_WORKERS=4), 64 * MIB)
    rows = [{"tableName": f"{number:0250}", "status": "Success"} for number in range(1000)]
    report = compact({"value": [*rows, {"tableName": "broken", "status": "Failure"}]})
    workspaces = [sim.add_workspace(f"team{number}") for number in range(TARGETS)]
    items = [each.add_lakehouse("gold", ["broken"], post_hold_seconds=0) for each in workspaces]
    for item in items:
        item.hold()
        answer_for(sim, item, "refresh", report, times=1)
    return items


def await_second_tries(items):
    for item in items:
        wait_until(lambda each=item: each.running, "the broken table's second try")


def test_a_job_of_many_large_unfinished_targets_is_read_and_ended(service, large_lakehouses):
    targets = [request_for(each) for each in large_lakehouses]
    job_id = service.post("/sync", {"targets": targets}).json["id"]
    await_second_tries(large_lakehouses)

    assert service.job(job_id)["status"] == "running"
    service.post(f"/jobs/{job_id}/cancel")

    summary = service.finished(job_id)["summary"]
    assert (summary["refreshed"], summary["failed"]) == (TARGETS * 1000, TARGETS)


def test_many_large_unfinished_jobs_are_listed(service, large_lakehouses):
    ids = {service.submit(each) for each in large_lakehouses}
    await_second_tries(large_lakehouses)

    assert {job["id"] for job in service.get("/jobs?limit=200").json["jobs"]} == ids
