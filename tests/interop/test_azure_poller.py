"""The poller behind every Azure SDK for Python follows a job to the right end."""

import pytest
from azure.core import PipelineClient
from azure.core.credentials import AzureKeyCredential
from azure.core.exceptions import HttpResponseError
from azure.core.pipeline import policies
from azure.core.polling import LROPoller
from azure.core.polling.base_polling import LocationPolling, LROBasePolling
from azure.core.rest import HttpRequest

from harness import request_for, wait_until
from harness.waiting import PATIENCE_SECONDS

KEY = "a-key-for-tests-0123456789-abcdefghij"


@pytest.fixture
def service(start_service):
    service = start_service(LAKESYNC_API_KEY=KEY)
    service.headers = {"X-API-Key": KEY}
    return service


@pytest.fixture(params=[None, [LocationPolling()]], ids=["operation-location", "location"])
def poller(request, service, lakehouse):
    """Follows a job whose refresh is held."""
    lakehouse.hold()
    credential = policies.AzureKeyCredentialPolicy(AzureKeyCredential(KEY), "X-API-Key")
    pipeline = [policies.RequestIdPolicy(), policies.RetryPolicy(), credential]
    with PipelineClient(service.url, policies=pipeline, use_env_settings=False) as client:
        start = HttpRequest("POST", f"{service.url}/sync", json=request_for(lakehouse))
        accepted = client.send_request(start, _return_pipeline_response=True)
        polling = LROBasePolling(lro_algorithms=request.param)
        poller = LROPoller(client, accepted, lambda last: last.http_response.json(), polling)
        wait_until(lambda: lakehouse.running, "the refresh to begin")
        assert not poller.done()
        yield poller


def test_it_returns_the_job_once_the_endpoint_has_caught_up(poller, lakehouse):
    lakehouse.release()
    job = poller.result(PATIENCE_SECONDS)
    assert lakehouse.caught_up()
    assert (poller.status().lower(), job["status"]) == ("succeeded", "succeeded")


def test_it_raises_the_jobs_error(poller, lakehouse):
    lakehouse.tables["orders"].fail("AdalRetryException")
    lakehouse.release()
    with pytest.raises(HttpResponseError, match="orders") as raised:
        poller.result(PATIENCE_SECONDS)
    assert (poller.status().lower(), raised.value.error.code) == ("failed", "tables_failed")


def test_it_raises_when_the_job_is_canceled(poller, service):
    [job] = service.get("/jobs").json["jobs"]
    service.post(f"/jobs/{job['id']}/cancel")
    with pytest.raises(HttpResponseError) as raised:
        poller.result(PATIENCE_SECONDS)
    assert raised.value.error.code == "canceled"
