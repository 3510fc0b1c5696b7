"""A service that needs a key."""

import pytest
from selenium.webdriver import Keys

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
