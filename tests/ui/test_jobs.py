"""The list of jobs and one job."""

from datetime import datetime, timedelta

from selenium.webdriver.support.select import Select

from harness.deadlines import time_out
from harness.queueing import enqueue, occupy


def test_the_list_follows_a_job_to_its_end(page, service, lakehouse):
    page.open(f"{service.url}/ui").shows(".empty", "No jobs yet")
    lakehouse.hold()

    service.submit(lakehouse)
    page.lists(".jobs .result", ["Fabric is refreshing"])

    lakehouse.release()
    page.lists(".jobs .result", ["2 refreshed"])


def test_the_list_filters_by_status_and_workspace(page, service, sim, lakehouse):
    gold = "analytics/gold"
    ledger = sim.add_workspace("finance").add_lakehouse("ledger", ["entries"])
    service.sync(lakehouse)
    service.sync(lakehouse, tables=["absent"])
    service.sync(ledger)
    page.open(f"{service.url}/ui").lists(".jobs .name", ["finance/ledger", gold, gold])

    page.click("[value=succeeded]")
    page.lists(".jobs .name", ["finance/ledger", gold])

    Select(page.find("#workspaces")).select_by_visible_text("finance")
    page.lists(".jobs .name", ["finance/ledger"])
    assert page.texts(".workspace h3") == ["finance"]


def test_a_search_is_kept_in_the_url(page, service, sim):
    for name in ["test", "prod"]:
        gold = sim.add_workspace(name).add_lakehouse("gold", ["orders"])
        for run in "12":
            service.sync(gold, labels={"run": f"{run} & more"})
    page.open(f"{service.url}/ui").fill("[name=item]", "Test/Gold")
    page.fill("[name=label]", "run: 1 & more")
    page.fill("[name=since]", "12h")

    for _ in range(2):
        page.lists(".jobs .label", ["run: 1 & more"])
        assert page.texts(".jobs .name") == ["test/gold"]
        assert page.texts(".workspace h3") == ["test"]
        assert page.find("[name=since]").get_property("value") == "12h"
        page.driver.refresh()

    page.click(".jobs .name a")
    page.click("#back")
    page.shows(".jobs")
    assert page.driver.current_url.endswith("#item=Test/Gold&label=run:1+%26+more&since=12h")


def test_a_label_leads_to_its_jobs(page, service, lakehouse):
    for run in "121":
        job = service.sync(lakehouse, labels={"run": run})

    page.open(f"{service.url}/ui#job={job['id']}").click("#job .label")

    page.lists(".jobs .label", ["run: 1", "run: 1"])


def test_times_are_shown_and_searched_in_the_readers_zone(page, service, lakehouse):
    page.expected_errors = ["status of 400"]
    page.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Kolkata"})
    created = datetime.fromisoformat(service.sync(lakehouse)["created_at"][:19])
    local = str(created + timedelta(hours=5, minutes=30))
    page.open(f"{service.url}/ui").lists(".jobs .started", [local])
    page.shows(".jobs th", "UTC+05:30")

    page.fill("[name=until]", local)
    page.shows(".empty", "No jobs match")
    assert page.driver.current_url.endswith(f"#until={created.isoformat()}Z")

    page.fill("[name=until]", "teatime")
    page.shows("#jobs .problem", "until must be a time")
    assert page.texts("#outage .problem") == []


def test_a_job_says_what_it_waits_for_and_which_table_it_was_for(page, service, lakehouse):
    first = occupy(service, lakehouse)
    second = enqueue(service, lakehouse, tables=["orders"])

    page.open(f"{service.url}/ui#job={second}").shows(".step", "Waiting for an earlier refresh")
    assert page.find(".step a").get_attribute("href").endswith(first)

    time_out(service, second)
    page.shows(".title", "Failed")
    page.shows(".facts", "Asked for\norders")


def test_the_list_turns_pages(page, service, lakehouse):
    for number in range(32):
        service.submit(lakehouse, labels={"n": str(number)})
    labels = [f"n: {number}" for number in reversed(range(32))]
    page.open(f"{service.url}/ui").lists(".jobs .label", labels[:15])

    for button, shown in [
        ("older", labels[15:30]),
        ("older", labels[30:]),
        ("newer", labels[15:30]),
        ("newer", labels[:15]),
    ]:
        page.click(f"[data-action={button}]")
        page.lists(".jobs .label", shown)
        assert page.has_focus(f"[data-action={button}]")


def test_a_link_opens_a_job_with_its_hint_and_its_problems_first(page, service, lakehouse):
    lakehouse.tables["returns"].fail("AdalRetryException")
    job = service.sync(lakehouse)

    page.open(f"{service.url}/ui#job={job['id']}").shows(".hint", job["error"]["hint"])

    assert page.texts(".tables .name strong") == ["returns", "orders"]
    assert page.texts(".tables .status") == ["Failed", "Refreshed"]
    assert page.texts(".step strong") == ["Accepted", "Refresh", "Failed"]


def test_the_timeline_tells_of_faults_and_sharing(page, service, lakehouse):
    outsider = lakehouse.lock_from_outside()
    job_id = service.submit(lakehouse)
    service.submit(lakehouse)
    page.open(f"{service.url}/ui#job={job_id}").shows(".step.warn", "LockConflict")

    outsider.finish()

    page.shows(".step:last-child", "Succeeded")
    page.shows(".step", "Shared with 1 other target")


def test_a_job_of_many_targets_opens_the_failed_one_first(page, service, workspace, lakehouse):
    silver = workspace.add_lakehouse("silver", ["invoices"])
    silver.tables["invoices"].fail("AdalRetryException")
    job = service.post("/sync?wait=60", {"targets": ["analytics/gold", "analytics/silver"]})

    page.open(f"{service.url}/ui#job={job.json['id']}").shows("h1", "analytics/silver, ")

    assert page.texts(".target h2") == ["analytics/silver", "analytics/gold"]
    assert page.texts(".tables .name strong") == ["invoices"]


def test_a_long_list_of_tables_unfolds(page, service, workspace):
    job = service.sync(workspace.add_lakehouse("wide", [f"t{n}" for n in range(70)]))
    page.open(f"{service.url}/ui#job={job['id']}").shows(".more", "Show all 70")
    assert page.count(".tables .name") == 50

    page.click(".more")

    assert page.count(".tables .name") == 70


def test_a_link_to_no_job_says_so(page, service):
    page.expected_errors = ["status of 404"]

    for job_id in ["01900000-0000-7000-8000-000000000000", "../endpoints"]:
        page.open("about:blank").open(f"{service.url}/ui#job={job_id}")

        page.shows(".empty", "No such job")


def test_a_job_shows_unverified_tables_and_what_the_endpoint_serves(page, service, lakehouse):
    job = service.sync(lakehouse, min_evidence="verified")
    page.open(f"{service.url}/ui#job={job['id']}").shows(".facts", "2 unverified")
    assert page.texts(".tables .status") == ["Unverified", "Unverified"]

    lakehouse.engine = "V2"
    version = lakehouse.tables["orders"].write()
    job = service.sync(lakehouse, min_evidence="verified")
    page.open(f"{service.url}/ui#job={job['id']}")
    page.shows(".tables .evidence", f"version {version} · endpoint at {version} · engine V2")


def test_a_job_shows_its_findings_with_their_fixes(page, service, lakehouse):
    lakehouse.add_table("trips", columns={"id": "long", "<b>at": "timestamp_ntz"})
    job = service.sync(lakehouse, verify="onelake")
    page.open(f"{service.url}/ui#job={job['id']}").shows(".problem", "trips: column_dropped")
    page.shows(".problem .hint", "CAST(`<b>at` AS TIMESTAMP)")
