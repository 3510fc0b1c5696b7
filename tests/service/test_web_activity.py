"""One Web activity waits for the endpoint and fails with the job, whatever its habits."""

import json
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import request_for, target_of, wait_until
from harness.web_activity import VARIANTS, WebActivity

KEY = "a-key-for-tests-0123456789-abcdefghij"
CREDENTIAL = {"Authorization": "Basic " + b64encode(f"pipelines:{KEY}".encode()).decode()}

in_every_variant = pytest.mark.parametrize("variant", VARIANTS)


@pytest.fixture
def service(start_service):
    return start_service(LAKESYNC_API_KEY=KEY)


@pytest.fixture
def activity(variant):
    return WebActivity(VARIANTS[variant], CREDENTIAL)


def run(activity, service, lakehouse, **members):
    body = json.dumps(request_for(lakehouse, **members))
    return activity.run("POST", service.url, "sync", {"Content-Type": "application/json"}, body)


@pytest.fixture
def held_run(activity, service, lakehouse):
    """An activity whose refresh is held. Its result: is it green, and had the data come by then?"""
    heads = lakehouse.versions()
    lakehouse.hold()
    with ThreadPoolExecutor(1) as pool:
        ending = pool.submit(
            lambda: (run(activity, service, lakehouse), lakehouse.caught_up(heads))
        )
        wait_until(lambda: activity.replies and lakehouse.running, "the refresh to begin")
        yield ending
        lakehouse.release()


@in_every_variant
def test_it_is_green_once_the_endpoint_has_caught_up(held_run, activity, lakehouse):
    assert not held_run.done()
    lakehouse.release()
    assert held_run.result() == (True, True)
    assert activity.output["id"] == activity.replies[0].json["id"]
    assert activity.output["summary"]["refreshed"] == 2


@pytest.mark.parametrize("variant", ["all-awkward"])
@pytest.mark.heavy
def test_it_goes_on_polling_when_the_job_outlasts_a_poll(held_run, activity, lakehouse):
    wait_until(lambda: len(activity.replies) == 2, "a poll to be answered")
    assert activity.replies[1].status == 202
    lakehouse.release()
    assert held_run.result() == (True, True)


@in_every_variant
def test_it_is_red_when_a_table_fails(activity, service, lakehouse):
    lakehouse.tables["returns"].fail("AdalRetryException")
    assert not run(activity, service, lakehouse)
    assert not lakehouse.caught_up()
    assert activity.output["error"]["code"] == "tables_failed"
    assert "returns" in activity.output["error"]["message"]


@in_every_variant
def test_it_is_red_when_the_job_is_canceled(held_run, activity, service):
    assert service.post(f"/jobs/{activity.output['id']}/cancel", {}, CREDENTIAL).status == 200
    assert held_run.result() == (False, False)
    assert activity.output["status"] == "canceled"


@pytest.mark.parametrize("variant", ["all-awkward"])
def test_it_is_red_at_the_deadline(activity, service, lakehouse):
    lakehouse.hold()
    assert not run(activity, service, lakehouse, timeout_seconds=1)
    assert activity.output["error"]["code"] == "timeout"


@pytest.mark.parametrize("variant", ["all-awkward"])
def test_it_is_red_with_a_wrong_key(activity, service, lakehouse):
    activity.credential = {"X-API-Key": KEY[::-1]}
    assert not run(activity, service, lakehouse)
    assert activity.output["error"]["code"] == "unauthorized"
    assert lakehouse.refreshes == []


@pytest.mark.parametrize("variant", ["all-awkward"])
@pytest.mark.heavy
def test_a_huge_result_fits_the_activitys_output(activity, service, workspace):
    huge = workspace.add_lakehouse("huge", [f"{number:0120}" for number in range(5000)])
    assert run(activity, service, huge)
    assert huge.caught_up()
    assert len(activity.replies[-1].body) < 512 * 1024
    assert activity.output["summary"]["refreshed"] == 5000
    assert target_of(activity.output)["tables_omitted"] > 0
