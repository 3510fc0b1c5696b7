"""The Standard Webhooks project's own library verifies our callbacks."""

import base64
import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from harness.alerts import break_table, notify
from harness.receiver import SIGNING_SECRET

OTHER_SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
REJECTED = {"rejected": "No matching signature found"}


@pytest.fixture
def service(start_service, receiver):
    return start_service(**receiver.variables)


def verify(delivery, secret):
    message = {"secret": secret, "headers": delivery.headers, "body": delivery.body.decode()}
    command = ["node", Path(__file__).with_name("verify_webhook.js")]
    return json.loads(subprocess.check_output(command, input=json.dumps(message), text=True))


def test_a_callback_verifies_only_unchanged_and_with_its_secret(service, lakehouse, receiver):
    job = service.sync(lakehouse, callback_url=receiver.url, labels={"city": "Zürich 🏔"})
    delivery = receiver.delivery()
    changed = replace(delivery, body=delivery.body.replace(b"succeeded", b"failed"))

    verified = verify(delivery, SIGNING_SECRET)["verified"]
    assert (verified["id"], verified["labels"]) == (job["id"], {"city": "Zürich 🏔"})
    assert verify(changed, SIGNING_SECRET) == REJECTED
    assert verify(delivery, OTHER_SECRET) == REJECTED


def test_a_second_attempt_verifies(service, lakehouse, receiver):
    receiver.answers = [(503, {})]
    job = service.sync(lakehouse, callback_url=receiver.url)
    assert verify(receiver.delivery(2), SIGNING_SECRET)["verified"]["id"] == job["id"]


@pytest.mark.parametrize("secret", [SIGNING_SECRET, OTHER_SECRET], ids=["old", "new"])
def test_either_secret_verifies_during_rotation(service, lakehouse, receiver, secret):
    service.restart(LAKESYNC_CALLBACK_SECRET=f"{OTHER_SECRET},{SIGNING_SECRET}")
    job = service.sync(lakehouse, callback_url=receiver.url)
    assert verify(receiver.delivery(), secret)["verified"]["id"] == job["id"]


def test_an_alert_verifies(start_service, lakehouse, receiver):
    break_table(start_service(**notify(receiver)), lakehouse)
    assert verify(receiver.delivery(), SIGNING_SECRET)["verified"]["type"] == "health.changed"
