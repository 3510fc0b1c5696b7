"""The headline: is anything failing or stuck, and can the page know?"""

import json

import pytest

from harness import request_for
from harness.deadlines import time_out
from harness.queueing import occupy

ALL_WELL = "Nothing is failing or stuck"
NO_SUCH_ID = "01900000-0000-7000-8000-000000000000"

# The elements that are painted in a colour whose green clearly outweighs its red and blue.
GREEN_ELEMENTS = """[...document.querySelectorAll("body *")].filter((element) => {
    const style = getComputedStyle(element);
    return [style.color, style.backgroundColor, style.stroke].some((colour) => {
        const [red, green, blue] = colour.match(/[\\d.]+/g)?.map(Number) ?? [];
        return green > red + 30 && green > blue + 30;
    });
}).length"""


@pytest.fixture
def green_page(page, proxy, service, lakehouse):
    """Behind the proxy, after one good sync."""
    service.sync(lakehouse)
    proxy.service = service
    page.open(f"{proxy.url}/ui").shows("h1", ALL_WELL)
    assert page.evaluate(GREEN_ELEMENTS) > 0
    return page


def test_a_browser_at_the_root_lands_on_a_page_that_claims_nothing(page, service):
    page.open(service.url)

    page.shows("h1", "Nothing has synced yet")
    assert page.driver.current_url == f"{service.url}/ui"
    assert page.texts(".empty strong") == ["No endpoints yet", "No jobs yet"]


@pytest.mark.parametrize("path", ["ui/", "ui/index.html"])
def test_other_spellings_of_the_address_lead_to_the_page(page, proxy, service, path):
    page.expected_errors = ["/ui/ui/"]  # The browser may ask for these before it moves on.
    proxy.service = service

    page.open(f"{proxy.url}/{path}#job=none").shows(".empty", "No such job")

    assert page.driver.current_url == f"{proxy.url}/ui#job=none"


def test_an_endpoint_shows_its_last_success_and_a_bar_for_each_refresh(page, service, lakehouse):
    for _ in range(3):
        service.sync(lakehouse)
    endpoint = service.get("/endpoints").json["endpoints"][0]

    page.open(f"{service.url}/ui").shows(".endpoint", "Healthy")

    assert page.find(".endpoint time").get_attribute("datetime") == endpoint["last_success_at"]
    assert page.count(".plot .full") == 3


def test_a_failing_table_shows_until_it_heals(green_page, service, workspace):
    silver = workspace.add_lakehouse("silver", ["returns"])
    silver.tables["returns"].fail("AdalRetryException")

    service.sync(silver)

    green_page.shows("h1", "1 endpoint failing")
    green_page.lists(".endpoint h3", ["silver", "gold"])
    green_page.shows(".trouble", "returns AdalRetryException")

    silver.tables["returns"].heal()
    service.sync(silver)

    green_page.shows("h1", ALL_WELL)


def test_a_failing_table_shows_though_its_job_ignored_it(page, service, lakehouse):
    lakehouse.tables["returns"].fail("AdalRetryException")
    assert service.sync(lakehouse, ignore_tables=["returns"])["status"] == "succeeded"

    page.open(f"{service.url}/ui").shows(".findings", "1 failing table: returns")


def test_a_failed_job_counts_until_its_endpoint_succeeds(green_page, service, lakehouse):
    lakehouse.workspace.capacity_paused = True
    job = service.sync(lakehouse)

    green_page.shows(".findings", job["error"]["message"])
    green_page.shows(".endpoint.failing", "capacity_paused")

    lakehouse.workspace.capacity_paused = False
    service.sync(lakehouse)

    green_page.shows("h1", ALL_WELL)


def test_an_endpoint_whose_first_refresh_never_ended_is_failing(page, service, lakehouse):
    assert time_out(service, occupy(service, lakehouse))["targets"][0]["sql_endpoint_id"]

    page.open(f"{service.url}/ui").shows("h1", "1 endpoint failing")

    assert "Never" in page.shows(".endpoint.failing", "timeout")


def test_a_failed_target_shows_while_its_job_runs_on(green_page, service, workspace, lakehouse):
    slow = workspace.add_lakehouse("bronze", ["events"])
    slow.hold()

    service.post("/sync", {"targets": [request_for(slow), request_for(lakehouse, tables="absent")]})

    green_page.shows("h1", "1 endpoint failing")
    green_page.lists(".endpoint .badge", ["Failing", "Syncing"])


@pytest.mark.parametrize("wrong", [{"lakehouse": "misspelt"}, {"sql_endpoint": NO_SUCH_ID}])
def test_a_failure_without_an_endpoint_counts_for_an_hour(
    green_page, proxy, service, lakehouse, wrong
):
    service.post("/sync?wait=60", {"workspace": lakehouse.workspace.id, **wrong})
    service.sync(lakehouse)
    green_page.shows("h1", "1 sync could not start")

    proxy.seconds_ahead = 3700

    green_page.shows("h1", ALL_WELL)


def test_an_old_failure_counts_while_nothing_has_succeeded_since(green_page, proxy, service):
    proxy.seconds_ahead = 3 * 86400 + 60
    green_page.shows(".endpoint", "3 days ago")

    service.post("/sync?wait=60", {"workspace": "analytics", "lakehouse": "misspelt"})

    green_page.shows("h1", "1 sync could not start")


def test_a_job_is_stuck_once_overdue_by_the_clock_of_the_service(
    green_page, proxy, service, lakehouse
):
    lakehouse.hold()
    service.submit(lakehouse)
    green_page.shows(".endpoint", "Syncing")
    assert green_page.texts("h1") == [ALL_WELL]

    proxy.seconds_ahead = 300

    green_page.shows("h1", "1 job stuck")
    green_page.shows(".findings", "Fabric is refreshing")
    green_page.lists(".jobs .status", ["Stuck", "Succeeded"])


def test_a_job_too_large_for_the_list_is_still_seen_to_be_stuck(page, proxy, service, workspace):
    for number in range(300):
        workspace.add_lakehouse(f"lake{number}", ["orders"]).hold()
    service.post("/sync", {"workspace": "analytics", "lakehouse": "*"})
    proxy.service, proxy.seconds_ahead = service, 300

    page.open(f"{proxy.url}/ui").shows(".jobs .result", "300 targets in all")

    assert page.texts("h1") == ["1 job stuck"]


def test_a_slow_endpoint_gets_three_times_its_usual_duration(green_page, proxy, service, lakehouse):
    listed = service.get("/endpoints").json
    listed["endpoints"][0]["usual_duration_ms"] = 600_000
    proxy.answers["/endpoints"] = (200, json.dumps(listed).encode())
    lakehouse.hold()
    service.submit(lakehouse)

    proxy.seconds_ahead = 1500
    green_page.shows(".jobs tbody tr:first-child", "25 min")
    assert green_page.texts("h1") == [ALL_WELL]

    proxy.seconds_ahead = 1900
    green_page.shows("h1", "1 job stuck")


def test_filters_do_not_hide_a_failure_from_the_headline(green_page, service, lakehouse):
    green_page.click("[value=canceled]")
    green_page.shows(".empty", "No jobs match")

    service.sync(lakehouse, tables=["absent"])

    green_page.shows("h1", "1 endpoint failing")


def test_nothing_is_green_while_the_service_is_down(page, service, lakehouse):
    page.expected_errors = ["net::ERR_"]
    service.sync(lakehouse)
    page.open(f"{service.url}/ui").shows("h1", ALL_WELL)

    service.stop()

    page.shows("#outage", "lakesync cannot be reached")
    assert page.texts("h1") == ["Status unknown"]
    assert page.evaluate(GREEN_ELEMENTS) == 0

    service.start(LAKESYNC_LISTEN=service.address)

    page.shows("h1", ALL_WELL)
    assert page.texts("#outage .problem") == []


def test_nothing_is_green_while_the_service_hangs(green_page, proxy):
    proxy.flowing.clear()

    green_page.shows("#outage", "did not answer")
    assert green_page.evaluate(GREEN_ELEMENTS) == 0


@pytest.mark.parametrize("status", [200, 502])
def test_a_page_from_a_gateway_is_not_taken_for_an_answer(green_page, proxy, status):
    green_page.expected_errors = ["status of 502"]

    proxy.answers["/jobs"] = (status, b"<h1>Please sign in</h1>")

    green_page.shows("#outage", f"HTTP {status}")
    assert green_page.texts("h1") == ["Status unknown"]


def test_a_database_that_takes_no_writes_is_a_failure(green_page, service):
    green_page.expected_errors = ["status of 503"]

    with service.database.full(service):
        green_page.shows("h1", "lakesync cannot take jobs")

    green_page.shows("h1", ALL_WELL)


def test_a_list_too_long_to_read_is_not_called_well(green_page, proxy, service):
    endless = {**service.get("/endpoints").json, "next": "more"}

    proxy.answers["/endpoints"] = (200, json.dumps(endless).encode())

    green_page.shows("h1", "Too much to check")


def test_a_tab_that_wakes_from_sleep_is_not_green_before_it_has_news(green_page):
    headline_on_waking = green_page.driver.execute_script(
        """const realNow = Date.now;
        Date.now = () => realNow() + 3600e3;
        document.dispatchEvent(new Event("visibilitychange"));
        return document.querySelector("#summary h1").innerText;"""
    )

    assert headline_on_waking == "Status unknown"
    green_page.shows("h1", ALL_WELL)
