"""Starting, retrying and canceling jobs."""

from selenium.webdriver import Keys

from harness import wait_until
from harness.queueing import occupy

START = "#sync-form [type=submit]"
CONFIRM = "#question [type=submit]"


def test_the_form_starts_a_sync_by_keyboard_behind_a_prefix(page, proxy, service, lakehouse):
    proxy.service = service
    page.open(f"{proxy.url}/ui").shows("#open-sync")

    page.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    page.press("analytics/gold", Keys.TAB, "orders", Keys.ENTER)

    page.shows(".title", "Succeeded")
    assert page.texts(".tables .name") == ["orders"]
    assert lakehouse.caught_up({"orders": lakehouse.versions()["orders"]})
    [job] = service.get("/jobs").json["jobs"]
    assert page.driver.current_url == f"{proxy.url}/ui#job={job['id']}"


def test_an_endpoint_syncs_without_judging_its_ignored_tables(page, service, lakehouse):
    lakehouse.tables["returns"].fail("AdalRetryException")
    service.sync(lakehouse, ignore_tables=["returns"])
    lakehouse.tables["orders"].write()
    page.open_endpoint(service, lakehouse).click("[data-action=syncEndpoint]")

    page.click(START)

    page.shows(".title", "Succeeded")
    assert lakehouse.caught_up({"orders": lakehouse.versions()["orders"]})


def test_a_refused_form_stays_open_with_the_reason(page, service):
    page.expected_errors = ["status of 400"]
    body = {"address": "analytics/gold", "tables": "[open"}
    page.open(f"{service.url}/ui").click("#open-sync")

    page.press("analytics/gold", Keys.TAB, "[open", Keys.ENTER)

    page.shows("#sync-form .problem", service.post("/sync", body).json["error"]["message"])
    assert page.find("[name=tables]").get_property("value") == "[open"


def test_a_job_is_canceled_only_after_a_second_question(page, service, lakehouse):
    job_id = occupy(service, lakehouse)
    page.open(f"{service.url}/ui#job={job_id}")

    page.click("[data-action=cancel]")
    page.press(Keys.ENTER)
    assert page.count("dialog[open]") == 0
    assert service.job(job_id)["status"] == "running"

    page.click("[data-action=cancel]")
    page.click(CONFIRM)
    page.shows(".title", "Canceled")
    assert service.job(job_id)["status"] == "canceled"
    assert page.count("[data-action=cancel]") == 0


def test_the_form_leaves_the_level_to_the_service(page, start_service, lakehouse):
    service = start_service(LAKESYNC_VERIFY="onelake")
    service.sync(lakehouse, verify="fabric")
    lakehouse.tables["orders"].write()
    page.open_endpoint(service, lakehouse).click("[data-action=syncEndpoint]")

    page.click(START)

    page.shows(".tables .evidence", "consistent")


def test_a_pasted_address_is_taken(page, service, workspace, lakehouse):
    page.open(f"{service.url}/ui").click("#open-sync")

    page.fill(
        "[name=address]",
        f"https://app.fabric.microsoft.com/groups/{workspace.id}/lakehouses/{lakehouse.id}?a=b",
    )

    page.shows(".title", "Succeeded")
    assert lakehouse.caught_up()


def test_the_form_remembers_a_name_that_its_job_did_not_find(page, service, lakehouse):
    page.open(f"{service.url}/ui").click("#open-sync")
    page.fill("[name=address]", "analytics/glod")
    page.shows(".title", "Failed")

    page.click("#open-sync")

    assert page.find("[name=address]").get_property("value") == "analytics/glod"


def test_a_lost_answer_makes_no_second_job_but_a_second_sync_does(page, proxy, service, lakehouse):
    page.expected_errors = ["status of 502"]
    proxy.service, proxy.loses_posts = service, True
    page.open(f"{proxy.url}/ui").click("#open-sync")
    page.fill("[name=address]", "analytics/gold")
    page.shows("#sync-form .problem", "HTTP 502")

    proxy.loses_posts = False
    page.click(START)

    page.shows(".title", "Succeeded")
    assert len(service.get("/jobs").json["jobs"]) == 1

    page.click("#open-sync")
    page.click(START)
    wait_until(lambda: len(service.get("/jobs").json["jobs"]) == 2, "a second job")


def test_a_failed_job_is_retried_with_its_request(page, service, lakehouse):
    lakehouse.tables["orders"].fail("AdalRetryException")
    job = service.sync(lakehouse, tables=["orders"], recreate_tables=True)
    lakehouse.tables["orders"].heal()

    page.open(f"{service.url}/ui#job={job['id']}").click("[data-action=retry]")
    page.shows("#question", "drop and rebuild")
    page.click(CONFIRM)

    assert job["id"] not in page.shows(".title", "Succeeded")
    assert page.texts(".tables .name") == ["orders"]


def test_a_cancel_that_comes_too_late_says_so(page, service, lakehouse):
    job_id = occupy(service, lakehouse)
    page.open(f"{service.url}/ui#job={job_id}").click("[data-action=cancel]")
    lakehouse.release()
    service.finished(job_id)

    page.click(CONFIRM)

    page.shows("#question .problem", "Too late to cancel: the job had already succeeded.")
