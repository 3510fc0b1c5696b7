"""callback_url, and Data Factory's WebHook activity."""

import base64
import hmac

import pytest

from harness import request_for, wait_until
from harness.receiver import SIGNING_SECRET

pytestmark = pytest.mark.store


@pytest.fixture
def service(start_service, receiver):
    service = start_service(LAKESYNC_LOG_LEVEL="debug", **receiver.variables)
    yield service
    assert "private-" not in service.log_text


def settled_callback(service, job_id):
    wait_until(lambda: service.job(job_id)["callback"]["status"] != "pending", "the callback")
    return service.job(job_id)["callback"]


def signature(delivery, secret):
    headers = delivery.headers
    content = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + delivery.body
    key = base64.b64decode(secret.removeprefix("whsec_"))
    return "v1," + base64.b64encode(hmac.digest(key, content, "sha256")).decode()


def test_the_finished_job_is_delivered_signed_and_without_our_token(service, lakehouse, receiver):
    job = service.sync(lakehouse, callback_url=receiver.url)
    delivery = receiver.delivery()

    assert receiver.url.endswith(delivery.path)
    assert {**delivery.json, "callback": None} == {**job, "callback": None}
    assert delivery.headers["webhook-signature"] == signature(delivery, SIGNING_SECRET)
    assert "authorization" not in delivery.headers
    assert b"private-" not in delivery.body
    expected = {"host": "127.0.0.1", "status": "delivered", "attempts": 1}
    assert settled_callback(service, job["id"]) == expected


def test_each_secret_signs_while_they_are_rotated(service, lakehouse, receiver):
    newer = "whsec_" + base64.b64encode(bytes(range(32))).decode()
    service.restart(LAKESYNC_CALLBACK_SECRET=f"{newer}, {SIGNING_SECRET}")
    service.sync(lakehouse, callback_url=receiver.url)
    delivery = receiver.delivery()
    expected = [signature(delivery, newer), signature(delivery, SIGNING_SECRET)]
    assert delivery.headers["webhook-signature"].split() == expected


def test_a_redirect_is_a_failure_that_is_retried_under_one_id(service, sim, lakehouse, receiver):
    receiver.answers = [(307, {"Location": sim.decoy_url})]
    job = service.sync(lakehouse, callback_url=receiver.url)
    assert settled_callback(service, job["id"])["attempts"] == 2
    assert len({each.headers["webhook-id"] for each in receiver.deliveries}) == 1


def test_gone_stops_the_attempts(service, lakehouse, receiver):
    receiver.status = 410
    callback = settled_callback(service, service.sync(lakehouse, callback_url=receiver.url)["id"])
    assert (callback["status"], callback["attempts"]) == ("abandoned", 1)


def test_an_owed_callback_outlives_a_crash_and_retention(service, lakehouse, receiver):
    receiver.status = 503
    job = service.sync(lakehouse, callback_url=receiver.url)
    plain = service.sync(lakehouse)
    receiver.delivery()
    service.kill()
    service.start(LAKESYNC_RETENTION="1s")
    wait_until(lambda: service.get(f"/jobs/{plain['id']}").status == 404, "retention")
    assert service.job(job["id"])["callback"]["status"] == "pending"

    receiver.status = 200
    wait_until(lambda: service.logs(message="callback tried", status="delivered"), "the delivery")
    wait_until(lambda: service.get(f"/jobs/{job['id']}").status == 404, "retention")


def test_a_host_that_is_no_longer_allowed_gets_nothing(service, lakehouse, receiver):
    lakehouse.hold()
    job_id = service.submit(lakehouse, callback_url=receiver.url)
    service.restart(LAKESYNC_CALLBACK_HOSTS=None)
    service.post(f"/jobs/{job_id}/cancel")
    assert settled_callback(service, job_id)["status"] == "abandoned"
    assert receiver.deliveries == []


@pytest.mark.parametrize("setting", ["LAKESYNC_CALLBACK_HOSTS", "LAKESYNC_CALLBACK_SECRET"])
def test_a_callback_needs_its_settings(service, lakehouse, receiver, setting):
    service.restart(**{setting: None})
    reply = service.post("/sync", request_for(lakehouse, callback_url=receiver.url))
    assert reply.status == 403
    assert setting in reply.json["error"]["hint"]
    assert b"private-" not in reply.body


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("LAKESYNC_CALLBACK_HOSTS", "*"),
        ("LAKESYNC_CALLBACK_HOSTS", "*example.com"),
        ("LAKESYNC_CALLBACK_HOSTS", "https://example.com"),
        ("LAKESYNC_CALLBACK_SECRET", "whsec_c2hvcnQ="),
    ],
)
def test_a_bad_callback_setting_stops_start_up(new_service, setting, value):
    result = new_service().run("serve", **{setting: value})
    assert result.returncode == 2
    assert setting in result.stderr
    assert "c2hvcnQ" not in result.stderr


def start_webhook(service, lakehouse, receiver):
    reply = service.post("/sync?mode=webhook", request_for(lakehouse, callBackUri=receiver.url))
    assert reply.status == 200
    assert "Location" not in reply.headers
    return reply.json["id"]


def test_the_webhook_activity_hears_of_success(service, lakehouse, receiver):
    heads = lakehouse.versions()
    job_id = start_webhook(service, lakehouse, receiver)
    body = receiver.delivery().json
    assert (body["StatusCode"], body["Output"]["id"]) == ("200", job_id)
    assert "Error" not in body
    assert lakehouse.caught_up(heads)


def test_the_webhook_activity_fails_with_the_job(service, lakehouse, receiver):
    lakehouse.tables["orders"].fail("AdalRetryException")
    start_webhook(service, lakehouse, receiver)
    body = receiver.delivery().json
    assert (body["StatusCode"], body["Error"]["ErrorCode"]) == ("424", "tables_failed")
    assert "orders" in body["Error"]["Message"]


@pytest.mark.parametrize(
    ("query", "members", "named"),
    [
        ("", ["callBackUri"], "mode=webhook"),
        ("?mode=webhook", [], "callBackUri"),
        ("?mode=webhook", ["callBackUri", "callback_url"], "callback_url"),
        ("?mode=webhook&wait=5", ["callBackUri"], "wait"),
        ("?mode=hook", ["callBackUri"], "mode"),
    ],
)
def test_a_muddled_webhook_request_is_refused(service, lakehouse, receiver, query, members, named):
    body = request_for(lakehouse, **dict.fromkeys(members, receiver.url))
    reply = service.post("/sync" + query, body)
    assert reply.status == 400
    assert named in reply.json["error"]["message"] + reply.json["error"]["hint"]
