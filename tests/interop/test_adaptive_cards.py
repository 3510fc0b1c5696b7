"""Microsoft's own library validates and renders our cards."""

import json
import subprocess
from pathlib import Path

from harness.alerts import AT_ONCE, notify
from harness.queueing import run_request

WORD_JOINER = "\u2060"
NAME = "*a* [b](c) <at>d {{DATE(2026-01-02T03:04:05Z)}}"


def card_in(delivery):
    [attachment] = delivery.json["attachments"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    return attachment["content"]


def render(card):
    command = ["node", Path(__file__).with_name("render_card.js")]
    return json.loads(subprocess.check_output(command, input=json.dumps(card), text=True))


def test_a_full_card_is_valid_and_shows_names_as_written(start_service, workspace, receiver):
    for number in range(12):
        workspace.add_lakehouse(f"{NAME} {number}", ["_t_"]).tables["_t_"].fail(AT_ONCE)
    service = start_service()
    run_request(service, workspace="analytics", lakehouse="*")
    service.restart(**notify(receiver, "teams"), LAKESYNC_PUBLIC_URL="https://lakesync.example.com")

    shown = render(card_in(receiver.delivery()))
    text = shown["text"].replace(WORD_JOINER, "")
    assert (shown["errors"], shown["markdown"]) == ([], [])
    assert text.startswith("12 endpoints are failing")
    assert all(f"analytics/{NAME} {number} is failing" in text for number in range(12))
    assert "Tables: _t_" in text
    assert shown["links"][0].startswith("https://lakesync.example.com/ui#endpoint=")


def test_the_doctors_card_is_valid_and_a_broken_one_is_not(new_service, receiver):
    new_service(**notify(receiver, "teams")).run("doctor", "--test-alert")
    card = card_in(receiver.delivery())
    shown = render(card)
    assert shown["errors"] == []
    assert shown["text"].startswith("A test from lakesync")

    card["body"][0]["inlines"][0]["weight"] = "Boldest"
    assert render(card)["errors"]
