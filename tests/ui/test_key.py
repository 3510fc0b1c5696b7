"""A service that needs a key."""

import json

import pytest
from selenium.webdriver import Keys
from watching import set_watch

from harness.queueing import occupy

KEY = "0123456789abcdef" * 4
STORED = "JSON.stringify([{...sessionStorage}, {...localStorage}, document.cookie])"


@pytest.fixture
def service(start_service, page):
    page.expected_errors = ["status of 401"]
    service = start_service(LAKESYNC_API_KEY=KEY)
    service.headers["X-API-Key"] = KEY
    return service


def enter(page, key):
    page.shows("h1", "Enter a key")
    page.press(key, Keys.ENTER)


def admit(service, allow):
    """Adds a caller whose key is the usual one backwards."""
    caller = {"name": "team", "key": KEY[::-1], "workspaces": "*", "allow": allow}
    service.restart(LAKESYNC_CALLERS=json.dumps([caller]))


def test_a_link_to_a_job_survives_the_question(page, service, lakehouse):
    job = service.sync(lakehouse)

    enter(page.open(f"{service.url}/ui#job={job['id']}"), KEY)

    page.shows(".title", job["id"])


def test_a_wrong_key_is_refused_and_not_kept(page, service):
    enter(page.open(f"{service.url}/ui"), "not-the-key")

    page.shows("#key-error .problem")
    assert page.evaluate(STORED) == '[{},{},""]'

    enter(page, KEY)
    page.shows("h1", "Nothing has synced yet")


def test_the_key_stays_in_the_tab_until_it_is_forgotten(page, service):
    enter(page.open(f"{service.url}/ui"), KEY)
    page.shows("#summary")

    page.driver.refresh()

    page.shows("h1", "Nothing has synced yet")
    assert page.evaluate(STORED).endswith(f'"{KEY}"}},{{}},""]')
    assert [url for url in page.requested_urls() if KEY in url] == []

    page.click("#forget-key")

    page.shows("h1", "Enter a key")
    assert page.evaluate(STORED) == '[{},{},""]'


def test_a_key_that_stops_working_takes_the_data_with_it(page, service, lakehouse):
    page.expected_errors.append("net::ERR_")
    service.sync(lakehouse)
    enter(page.open(f"{service.url}/ui"), KEY)
    page.shows(".endpoint", "gold")

    service.restart(LAKESYNC_LISTEN=service.address, LAKESYNC_API_KEY=KEY[::-1])

    page.shows("h1", "Enter a key")
    assert "gold" not in page.evaluate("document.body.textContent")


@pytest.mark.parametrize(
    ("allow", "on_endpoint", "on_failed_job"),
    [
        (["read_all"], [], []),
        (["read_all", "sync"], ["Start a sync", "Check", "Sync"], ["Start a sync"]),
        (
            ["read_all", "sync", "recreate", "forget", "watch"],
            ["Start a sync", "Forget", "Watch", "Check", "Sync"],
            ["Start a sync", "Retry"],
        ),
    ],
)
def test_a_key_is_offered_only_what_it_may_do(
    page, service, lakehouse, allow, on_endpoint, on_failed_job
):
    lakehouse.tables["orders"].fail("AdalRetryException")
    failed = service.sync(lakehouse, recreate_tables=True)["id"]
    admit(service, allow)
    running = occupy(service, lakehouse)

    enter(page.open(f"{service.url}/ui#endpoint={lakehouse.endpoint_id}"), KEY[::-1])
    page.shows("h1", "gold")
    assert page.texts("[data-action]") == on_endpoint

    page.open(f"{service.url}/ui#job={failed}").shows(".title", failed)
    assert page.texts("[data-action]") == on_failed_job

    page.open(f"{service.url}/ui#job={running}").shows(".title", running)
    assert page.texts(".title button") == []


def test_a_key_that_may_not_watch_sees_only_that_there_is_a_watch(page, service, lakehouse):
    set_watch(service, "nightly", lakehouse)
    admit(service, ["read_all"])

    enter(page.open(f"{service.url}/ui#endpoint={lakehouse.endpoint_id}"), KEY[::-1])

    page.shows(".facts", "Watched by\nnightly")
    assert page.texts("[data-action]") == []


def test_a_key_sees_a_failure_that_another_callers_job_met(page, service, lakehouse):
    page.expected_errors.append("status of 404")
    lakehouse.tables["orders"].fail("AdalRetryException")
    service.sync(lakehouse)
    admit(service, ["sync"])

    enter(page.open(f"{service.url}/ui"), KEY[::-1])
    page.shows("h1", "1 endpoint failing")
    page.click(".troubles a")

    page.shows(".tables .name", "AdalRetryException")
    assert page.texts(".jobs .name") == []
