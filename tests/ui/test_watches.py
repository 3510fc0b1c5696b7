"""Watches, lag and its history, and checks."""

import json
import time
from datetime import datetime, timedelta, timezone

from browser import ALL_WELL
from selenium.webdriver.support.select import Select
from watching import put_watch, set_watch

from harness import wait_until
from simulator.faults import ALWAYS, Response

CONFIRM = "#question [type=submit]"
NEVER = {"quiet_seconds": 86400, "max_delay_seconds": 86400}  # It syncs no change.


def test_a_watch_is_set_seen_and_deleted_from_its_endpoint(page, proxy, service, lakehouse):
    lakehouse.tables["returns"].fail("AdalRetryException")
    service.sync(lakehouse, ignore_tables=["returns"])
    proxy.service = service
    page.open_endpoint(proxy, lakehouse).shows(".facts", "Lag\nNot watched")

    page.click("[data-action=watch]")
    page.fill("[name=every_seconds]", "90")

    page.shows(".watch header", "Watching")
    page.shows(".watch .facts", "Looks every\n1 min 30 s")
    page.shows(".watch .facts", "Last job")
    request = service.get("/watches/analytics-gold").json["request"]
    assert (request["item"], request["ignore_tables"]) == (lakehouse.id, ["returns"])

    page.expected_errors = ["status of 404"]  # A reading may be under way.
    page.click("[data-action=deleteWatch]")
    page.shows("#question", "It covers analytics/gold: 1 endpoint.")
    page.click(CONFIRM)

    page.lists(".watch", [])
    assert service.get("/watches").json["watches"] == []


def test_a_new_watch_does_not_replace_one_of_its_name(page, service, workspace, lakehouse):
    silver = workspace.add_lakehouse("silver", ["invoices"])
    set_watch(service, "nightly", silver)
    service.sync(lakehouse)
    page.open_endpoint(service, lakehouse).click("[data-action=watch]")

    page.fill("#watch-form [name=name]", "nightly")

    page.shows("#watch-form .problem", "There is a watch nightly already")
    assert service.get("/watches/nightly").json["request"]["item"] == silver.id


def test_a_change_that_waits_too_long_is_late_until_it_is_synced(page, service, lakehouse):
    service.sync(lakehouse, verify="onelake")
    set_watch(service, "slow", lakehouse, max_lag_seconds=1, **NEVER)
    lakehouse.tables["returns"].write(at=time.time() - 5400)

    page.open(f"{service.url}/ui").shows(".verdict.warn h1", "1 endpoint late")
    page.shows(".endpoint.warn", "up to 1 h 3")
    page.shows(".legend", "Without SQL it is an upper bound")
    page.click(".troubles a")

    page.shows("#endpoint .facts", "Lag\nup to 1 h 3")
    page.shows(".tables .name", "returns · up to 1 h 3")
    assert page.texts(".tables .status") == ["Unverified", "Synced"]
    page.shows("#endpoint .note", "Without SQL it is an upper bound")

    page.click("[data-action=syncEndpoint]")
    page.click("#sync-form [type=submit]")
    page.shows(".title", "Succeeded")
    page.click("#back")

    page.shows("#endpoint .facts", "Lag\nNone at the last look")
    page.shows(".history", "Worst lag up to 1 h 3")


def test_an_endpoint_is_not_healthy_while_its_watch_cannot_look(page, service, sim, lakehouse):
    service.sync(lakehouse, verify="onelake")
    set_watch(service, "nightly", lakehouse)
    page.open(f"{service.url}/ui").shows("h1", ALL_WELL)

    outage = sim.inject("list", Response(503), times=ALWAYS)

    page.shows("h1", "1 endpoint unknown")
    assert page.driver.title == "⚠ 1 endpoint unknown · lakesync"
    assert page.texts(".workspace header span") == ["1 unknown of 1"]
    assert service.get("/endpoints").json["endpoints"][0]["health"] == "healthy"  # For 900 s.
    page.click(".troubles a")
    page.shows("#endpoint .title", "Unknown")
    page.shows(".watch header", "Cannot look")
    page.shows("#endpoint .problem", "503")
    assert page.count("#endpoint .good") == 0

    outage.clear()

    page.shows("#endpoint .title", "Healthy")


def test_a_watch_without_an_endpoint_is_in_the_headline_until_deleted(page, service, lakehouse):
    page.expected_errors = ["status of 404"]
    service.sync(lakehouse)
    put_watch(service, "Typo", address="analytics/glod")

    page.open(f"{service.url}/ui").shows(".verdict.warn h1", "1 watch cannot look")
    assert page.driver.title == "⚠ 1 watch cannot look · lakesync"
    page.click(".troubles a")
    page.shows("#watch .problem", 'did you mean "gold"?')

    page.click("[data-action=deleteWatch]")
    page.click(CONFIRM)

    page.shows("h1", ALL_WELL)


def test_the_history_puts_each_hour_in_its_place(page, proxy, service, lakehouse):
    service.sync(lakehouse)
    # Ahead of the clock, so that the plot ends with this hour even if a new one begins meanwhile.
    last = datetime.now(timezone.utc).replace(minute=0, second=0, microsecond=0) + timedelta(
        hours=1
    )
    members = ["hour", "syncs", "failures", "worst_lag_seconds"]
    hours = [
        dict(zip(members, [(last - timedelta(hours=age)).isoformat(), *values], strict=True))
        for age, *values in [(100, 1, 0, 1200), (10, 4, 1, 600), (0, 2, 0, 150)]
    ]
    proxy.service = service
    proxy.answers[f"/endpoints/{lakehouse.endpoint_id}/history"] = (
        200,
        json.dumps({"hours": hours}).encode(),
    )

    def bars(kind):
        return page.evaluate(
            """[...document.querySelectorAll(arguments[0])]
                .map((bar) => [Math.floor(bar.x.baseVal.value), bar.height.baseVal.value])""",
            f".chart .{kind}",
        )

    page.open_endpoint(proxy, lakehouse).shows(".history", "Syncs 6 in all, 1 failed")
    page.shows(".history", "Worst lag up to 10 min")
    assert bars("lag") == [[37, 100], [47, 25]]
    assert bars("failures") == [[37, 25]]

    page.click(".ranges a:nth-child(2)")

    wait_until(lambda: bars("lag") == [[67, 100], [157, 50], [167, 12.5]], "a week")


def test_a_check_is_run_and_shown_as_a_check(page, service, sim, lakehouse):
    service.sync(lakehouse, verify="onelake")
    lakehouse.tables["orders"].write(at=time.time() - 5400)
    refreshes = len(sim.calls("refresh"))

    page.open_endpoint(service, lakehouse).click("[data-action=check]")
    page.shows("#sync-title", "Check analytics/gold")
    page.click("#sync-form [type=submit]")

    page.shows(".title", "A check, which refreshes nothing")
    page.lists(".tables .status", ["Unverified", "Unchanged"])
    page.shows(".tables .name", "orders · up to 1 h 3")
    page.shows("[data-action=retry]", "Check again")
    page.click("#back")
    page.lists(".jobs .name", ["analytics/gold Check", "analytics/gold"])
    assert len(sim.calls("refresh")) == refreshes


def test_the_form_checks_a_lakehouse_that_was_never_synced(page, service, sim, lakehouse):
    page.open(f"{service.url}/ui").click("#open-sync")
    Select(page.find("[name=kind]")).select_by_value("check")

    page.fill("[name=address]", "analytics/gold")

    page.shows(".tables .name", "cannot tell whether the endpoint is behind")
    assert sim.calls("refresh") == []
