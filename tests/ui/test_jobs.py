"""The list of jobs, one job, and the two actions."""

from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from harness import request_for, wait_until


def test_the_list_follows_a_job_to_its_end(page, service, lakehouse):
    page.open(f"{service.url}/ui").shows(".empty", "No jobs yet")
    lakehouse.hold()

    service.submit(lakehouse)
    page.lists(".jobs .result", ["Fabric is refreshing"])

    lakehouse.release()
    page.lists(".jobs .result", ["2 refreshed"])


def test_the_list_filters_by_status_and_workspace(page, service, sim, lakehouse):
    ledger = sim.add_workspace("finance").add_lakehouse("ledger", ["entries"])
    service.sync(lakehouse)
    service.sync(lakehouse, tables=["absent"])
    service.sync(ledger)
    page.open(f"{service.url}/ui").lists(".jobs .name", ["ledger", "gold", "gold"])

    page.click("[value=succeeded]")
    page.lists(".jobs .name", ["ledger", "gold"])

    Select(page.find("#workspaces")).select_by_value(ledger.workspace.id)
    page.lists(".jobs .name", ["ledger"])


def test_the_list_turns_pages(page, service, lakehouse):
    for number in range(32):
        service.submit(lakehouse, labels={"n": str(number)})
    labels = [f"n {number}" for number in reversed(range(32))]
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
    job = service.post("/sync?wait=60", {"targets": [request_for(lakehouse), request_for(silver)]})

    page.open(f"{service.url}/ui#job={job.json['id']}").lists(".target h2", ["silver", "gold"])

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


def test_the_form_starts_a_sync_by_keyboard_behind_a_prefix(page, proxy, service, lakehouse):
    proxy.service = service
    page.open(f"{proxy.url}/ui").shows("#open-sync")

    page.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    page.press("analytics", Keys.TAB, Keys.TAB, "gold", Keys.TAB, "orders", Keys.ENTER)

    page.shows(".title", "Succeeded")
    assert page.texts(".tables .name") == ["orders"]
    assert lakehouse.caught_up({"orders": lakehouse.versions()["orders"]})
    [job] = service.get("/jobs").json["jobs"]
    assert page.driver.current_url == f"{proxy.url}/ui#job={job['id']}"


def test_an_endpoint_fills_in_the_form(page, service, lakehouse):
    service.sync(lakehouse)
    lakehouse.tables["orders"].write()
    page.open(f"{service.url}/ui").click(".endpoint button")

    page.click("#sync-form [type=submit]")

    page.shows(".title", "Succeeded")
    assert lakehouse.caught_up()


def test_a_refused_form_stays_open_with_the_reason(page, service):
    page.expected_errors = ["status of 400"]
    body = {"workspace": "analytics", "lakehouse": "gold", "tables": "[open"}
    page.open(f"{service.url}/ui").click("#open-sync")

    page.press("analytics", Keys.TAB, Keys.TAB, "gold", Keys.TAB, "[open", Keys.ENTER)

    page.shows("#sync-form .problem", service.post("/sync", body).json["error"]["message"])
    assert page.find("[name=tables]").get_property("value") == "[open"


def test_a_job_is_canceled_only_after_a_second_question(page, service, lakehouse):
    lakehouse.hold()
    job_id = service.submit(lakehouse)
    wait_until(lambda: lakehouse.running)
    page.open(f"{service.url}/ui#job={job_id}")

    page.click("[data-action=cancel]")
    page.press(Keys.ENTER)
    assert page.count("dialog[open]") == 0
    assert service.job(job_id)["status"] == "running"

    page.click("[data-action=cancel]")
    page.click("#cancel-dialog [type=submit]")
    page.shows(".title", "Canceled")
    assert service.job(job_id)["status"] == "canceled"
    assert page.count("[data-action=cancel]") == 0


def test_the_form_leaves_the_level_to_the_service(page, start_service, lakehouse):
    service = start_service(LAKESYNC_VERIFY="onelake")
    service.sync(lakehouse, verify="fabric")
    lakehouse.tables["orders"].write()
    page.open(f"{service.url}/ui").click(".endpoint button")

    page.click("#sync-form [type=submit]")

    page.shows(".tables .evidence", "consistent")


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
