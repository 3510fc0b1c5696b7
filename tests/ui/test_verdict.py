"""The headline: is anything failing or stuck, and can the page know?"""

import json

import pytest
from browser import ALL_WELL

from harness import failure_of, wait_until
from harness.deadlines import time_out
from harness.queueing import occupy, run_request
from simulator.faults import ALWAYS, entra_error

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

    page.open(f"{service.url}/ui").shows(".endpoint [aria-label=Healthy]")

    assert page.find(".endpoint time").get_attribute("datetime") == endpoint["last_success_at"]
    assert page.count(".plot .full") == 3


def test_a_failing_table_shows_until_it_heals(green_page, service, workspace):
    silver = workspace.add_lakehouse("silver", ["returns"])
    silver.tables["returns"].fail("AdalRetryException")

    service.sync(silver)

    green_page.shows("h1", "1 endpoint failing")
    green_page.lists(".endpoint a", ["silver", "gold"])
    assert "returns" in green_page.shows(".troubles li", "analytics/silver")
    assert green_page.driver.title == "⚠ 1 endpoint failing · lakesync"

    silver.tables["returns"].heal()
    service.sync(silver)

    green_page.shows("h1", ALL_WELL)
    assert green_page.driver.title == "lakesync"


def test_an_ignored_table_is_shown_but_is_no_alarm(page, service, lakehouse):
    lakehouse.tables["returns"].fail("AdalRetryException")
    assert service.sync(lakehouse, ignore_tables=["returns"])["status"] == "succeeded"

    page.open(f"{service.url}/ui").shows(".endpoint", "1 ignored table failing")

    assert page.texts("h1") == [ALL_WELL]


def test_a_paused_capacity_shows_until_its_endpoint_syncs(green_page, service, sim, lakehouse):
    lakehouse.workspace.capacity_paused = True
    service.sync(lakehouse)
    other = sim.add_workspace("other").add_lakehouse("silver", ["invoices"])
    job_ids = [occupy(service, other, tables=["absent"])]
    job_ids += [service.submit(other, tables=["absent"]) for _ in range(100)]
    other.release()
    for job_id in job_ids:
        failure_of(service.finished(job_id))

    green_page.driver.refresh()
    green_page.shows(".troubles", "The capacity is not active")
    green_page.shows(".endpoint.bad", "capacity_paused")

    lakehouse.workspace.capacity_paused = False
    service.sync(lakehouse)

    green_page.shows("h1", ALL_WELL)


def test_a_rejected_secret_shows_on_each_gold_by_its_workspace(page, service, sim):
    names = ["dev", "prod", "test"]
    golds = [sim.add_workspace(name).add_lakehouse("gold", ["orders"]) for name in names]
    for name in names:
        run_request(service, workspace=name, lakehouse="gold")
    service.stop()
    sim.inject("token", entra_error(7000215), times=ALWAYS)
    service.start()
    for gold in golds:
        failure_of(service.sync(gold))

    page.open(f"{service.url}/ui").shows("h1", "3 endpoints failing")

    assert page.texts(".troubles a") == ["dev/gold", "prod/gold", "test/gold"]
    assert page.texts(".workspace h3") == names


def test_late_and_unknown_endpoints_are_not_called_well(green_page, proxy, service):
    [gold] = service.get("/endpoints").json["endpoints"]
    listed = [
        {**gold, "name": health, "health": health, "sql_endpoint_id": health}
        for health in ["healthy", "unknown", "late"]
    ]

    proxy.answers["/endpoints"] = (200, json.dumps({"endpoints": listed, "next": None}).encode())

    green_page.shows(".verdict.warn h1", "1 endpoint late, 1 unknown")
    assert green_page.texts(".troubles a") == ["analytics/late", "analytics/unknown"]
    assert green_page.texts(".endpoint.warn p") == ["Late", "Unknown"]


def test_an_endpoint_whose_first_refresh_never_ended_is_failing(page, service, lakehouse):
    assert time_out(service, occupy(service, lakehouse))["targets"][0]["sql_endpoint_id"]

    page.open(f"{service.url}/ui").shows("h1", "1 endpoint failing")

    assert "never" in page.shows(".endpoint.bad", "timeout")


def test_a_target_counts_when_it_ends_and_not_with_its_job(
    green_page, service, workspace, lakehouse
):
    slow = workspace.add_lakehouse("bronze", ["events"])
    slow.hold()
    lakehouse.tables["orders"].write()
    lakehouse.tables["orders"].fail("AdalRetryException")
    job_id = service.post("/sync", {"targets": ["analytics/bronze", "analytics/gold"]}).json["id"]
    green_page.shows("h1", "1 endpoint failing")
    wait_until(lambda: service.job(job_id)["targets"][1]["status"] == "failed", "gold's target")

    lakehouse.tables["orders"].heal()
    service.sync(lakehouse)
    slow.release()

    green_page.lists(".jobs .status", ["Succeeded", "Failed", "Succeeded"])
    assert green_page.texts("h1") == [ALL_WELL]


def test_a_misspelt_name_fails_only_its_job(green_page, service, lakehouse):
    run_request(service, workspace="analytics", lakehouse="glod")
    service.sync(lakehouse, tables=["odrers"])

    green_page.lists(".jobs .status", ["Failed", "Failed", "Succeeded"])
    assert green_page.texts("h1") == [ALL_WELL]


def test_a_tab_in_the_background_keeps_its_title_true(green_page, service, lakehouse):
    lakehouse.tables["orders"].fail("AdalRetryException")
    green_page.driver.execute_script(
        """const realTimeout = setTimeout;
        setTimeout = (callback, ms) => realTimeout(callback, ms === 30_000 ? 100 : ms);
        Object.defineProperty(document, "hidden", {value: true});
        document.dispatchEvent(new Event("visibilitychange"));"""
    )

    service.sync(lakehouse)

    wait_until(lambda: "1 endpoint failing" in green_page.driver.title, "the title")


def test_a_job_is_stuck_once_overdue_by_the_clock_of_the_service(
    green_page, proxy, service, lakehouse
):
    lakehouse.hold()
    service.submit(lakehouse)
    green_page.shows(".endpoint [aria-label=Syncing]")
    assert green_page.texts("h1") == [ALL_WELL]

    proxy.seconds_ahead = 300

    green_page.shows("h1", "1 job stuck")
    green_page.shows(".troubles", "Fabric is refreshing")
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

    lakehouse.tables["orders"].fail("AdalRetryException")
    service.sync(lakehouse)

    green_page.shows("h1", "1 endpoint failing")


def test_nothing_is_green_while_the_service_is_down(page, service, lakehouse):
    page.expected_errors = ["net::ERR_"]
    service.sync(lakehouse)
    page.open(f"{service.url}/ui").shows("h1", ALL_WELL)

    service.stop()

    page.shows("#outage", "lakesync cannot be reached")
    assert page.texts("h1") == ["Status unknown"]
    assert page.driver.title == "⚠ Status unknown · lakesync"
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
