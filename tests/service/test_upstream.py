"""Habits of libcurl, and answers from upstream, that must not get the better of the service."""

import pytest

from harness import failure_of, target_of
from harness.deadlines import await_idle, time_out
from harness.queueing import await_fault
from simulator.faults import ALWAYS, Response, fabric_error, lost_answer, rewrite

HUGE = ["9223372036854775807", "99999999999999999999999", "Fri, 31 Dec 9999 23:59:59 GMT"]
SENSELESS = ["-5", "soon", "Thu, 01 Jan 1970 00:00:01 GMT"]


@pytest.mark.parametrize("route", ["token", "details", "refresh"])
def test_no_redirect_is_followed(service, sim, lakehouse, route):
    redirect = sim.inject(route, Response(307, headers={"Location": sim.decoy_url}), ALWAYS)
    job_id = service.submit(lakehouse)
    await_idle(service)
    assert redirect.calls
    assert time_out(service, job_id)["status"] == "failed"
    assert sim.decoy_calls == []


def test_an_operation_is_polled_on_the_configured_host(service, sim, lakehouse):
    lakehouse.post_hold_seconds = 0
    assert service.sync(lakehouse)["status"] == "succeeded"
    assert sim.calls("refresh")[0].response.headers["Location"].startswith(sim.decoy_url)
    assert sim.decoy_calls == []


def test_a_refresh_whose_answer_is_lost_is_not_repeated_silently(flow, service, sim, lakehouse):
    sim.inject(flow.start, lost_answer)

    job = service.sync(lakehouse)

    assert job["status"] == "succeeded"
    tries = target_of(job)["refreshes"]
    assert [each["fault"] is not None for each in tries] == [True, False]
    assert len(sim.calls(flow.start)) == 2


def test_a_refresh_goes_out_on_a_fresh_connection(flow, service, sim, lakehouse):
    service.sync(lakehouse)
    [post] = sim.calls(flow.start)
    assert next(call for call in sim.calls() if call.connection == post.connection) is post


def test_other_calls_reuse_a_connection(start_service, sim, lakehouse):
    lakehouse.post_hold_seconds = 0
    start_service(LAKESYNC_WORKERS=1).sync(lakehouse)
    assert len({call.connection for call in sim.calls()}) < len(sim.calls())


@pytest.mark.parametrize("retry_after", HUGE + SENSELESS)
def test_a_wild_retry_after_does_not_stall_polling(service, sim, lakehouse, retry_after):
    lakehouse.post_hold_seconds = 0
    sim.official.retry_after = retry_after
    assert service.sync(lakehouse)["status"] == "succeeded"


@pytest.mark.parametrize("retry_after", HUGE + SENSELESS)
def test_a_wild_retry_after_does_not_cause_a_storm(service, sim, lakehouse, retry_after):
    sim.inject("refresh", fabric_error(429, "RequestBlocked", retry_after=retry_after), ALWAYS)
    job_id = service.submit(lakehouse)
    await_fault(service, job_id)
    service.job(job_id, wait=2)

    assert failure_of(time_out(service, job_id))["code"] == "timeout"
    calls = sim.calls("refresh")
    assert 1 <= sum(call.at < calls[0].at + 2 for call in calls) <= 4


def test_a_line_break_in_a_token_does_not_become_a_header(service, sim, lakehouse):
    answer = {"token_type": "Bearer", "expires_in": 3599, "access_token": "a\r\nX-Extra: 1"}
    tokens = sim.inject("token", Response(200, answer), ALWAYS)
    job_id = service.submit(lakehouse)
    await_idle(service)
    assert tokens.calls
    assert time_out(service, job_id)["status"] == "failed"
    assert not any("X-Extra" in call.headers for call in sim.calls())


def test_an_operation_id_cannot_steer_a_call_elsewhere(start_service, sim, lakehouse):
    service = start_service(LAKESYNC_QUOTA_PER_MINUTE=19)  # Too small to look up names.
    lakehouse.post_hold_seconds = 0
    sim.inject("refresh", rewrite(headers={"x-ms-operation-id": "../workspaces"}), ALWAYS)
    job_id = service.submit(lakehouse)
    await_idle(service)
    assert {call.route for call in sim.calls()} <= {
        "token",
        "details",
        "items",
        "refresh",
        "operation",
    }
    assert time_out(service, job_id)["status"] == "failed"


def test_an_answer_over_the_limit_is_not_read(service, sim, lakehouse):
    sim.inject("refresh", rewrite(body=b'{"value":[]' + b" " * (33 << 20) + b"}"), ALWAYS)
    assert failure_of(service.sync(lakehouse))["code"] == "bad_upstream_response"
