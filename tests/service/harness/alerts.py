"""Settings for quick alerts, and reading the messages of a webhook."""

import json

from .receiver import SIGNING_SECRET

AT_ONCE = "AdalRetryException"  # A table's failure that is not tried again.


def notify(receiver, format="webhook", **members):
    """A service's variables for alerts to this receiver."""
    return {
        "LAKESYNC_NOTIFY": json.dumps([{"url": receiver.url, "format": format, **members}]),
        "LAKESYNC_NOTIFY_WAIT": "1s",
        "LAKESYNC_CALLBACK_SECRET": SIGNING_SECRET,
    }


def break_table(service, item, table="orders"):
    item.tables[table].fail(AT_ONCE)
    assert service.sync(item)["status"] == "failed"


def endpoints_in(delivery):
    return delivery.json["data"]["endpoints"]


def healths_in(delivery):
    return {each["name"]: each["health"] for each in endpoints_in(delivery)}
