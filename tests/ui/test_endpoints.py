"""The list of endpoints, and one endpoint."""

import json

from browser import ALL_WELL

from harness.queueing import run_request


def test_sixty_endpoints_fold_by_workspace_with_trouble_first(page, service, sim):
    for name in ["dev", "prod", "test"]:
        workspace = sim.add_workspace(name)
        for number in range(19):
            workspace.add_lakehouse(f"bronze{number}", ["events"])
        gold = workspace.add_lakehouse("gold", ["orders"])
        if name == "test":
            gold.tables["orders"].fail("AdalRetryException")
        run_request(service, workspace=name, lakehouse="*")

    page.open(f"{service.url}/ui").lists(".workspace h3", ["test", "dev", "prod"])
    assert page.texts(".workspace header span") == ["1 failing of 20", "20 healthy", "20 healthy"]
    assert page.texts(".endpoint a")[:2] == ["gold", "bronze0"]
    assert page.count(".endpoint") == 18

    page.find("[name=item]").send_keys("gol")

    page.lists(".endpoint a", ["gold"] * 3)


def test_a_workspace_without_a_name_shows_the_start_of_its_id(page, proxy, service, lakehouse):
    service.sync(lakehouse)
    listed = service.get("/endpoints").json
    listed["endpoints"][0]["workspace_name"] = None
    proxy.service, proxy.answers = service, {"/endpoints": (200, json.dumps(listed).encode())}

    page.open(f"{proxy.url}/ui").lists(".workspace h3", [lakehouse.workspace.id[:8]])


def test_the_headline_leads_to_the_endpoint_and_what_to_do(page, service, workspace, lakehouse):
    service.sync(workspace.add_lakehouse("silver", ["invoices"]))
    lakehouse.tables["returns"].fail("AdalRetryException")
    job = service.sync(lakehouse)
    [endpoint] = service.get("/endpoints?health=failing").json["endpoints"]

    page.open(f"{service.url}/ui").click(".troubles a")

    page.shows("#endpoint .hint", endpoint["error"]["hint"])
    assert page.texts(".tables .name strong") == ["returns", "orders"]
    assert page.texts(".tables .status") == ["Failed", "Refreshed"]
    assert page.texts(".jobs .name") == ["analytics/gold"]

    page.click(".jobs .name a")
    page.shows(".title", job["id"])
    page.click("#back")
    page.shows("#endpoint h1", "analytics/gold")
    page.click("#back")
    page.shows("h1", "1 endpoint failing")


def test_a_success_for_another_table_heals_nothing(page, service, lakehouse):
    lakehouse.add_table("a").overlooked = True
    service.sync(lakehouse, tables=["a"], verify="onelake")
    service.sync(lakehouse, tables=["orders"])

    page.open_endpoint(service, lakehouse).shows(".title", "Failing")

    page.shows(".facts", "Last success for all tables\nNever")
    assert page.texts(".tables .status")[0] == "Missing"
    assert page.texts(".tables .name strong")[:2] == ["a", "orders"]


def test_a_misspelt_table_is_not_among_its_tables(page, service, lakehouse):
    service.sync(lakehouse, tables=["orders", "retruns"])

    page.open_endpoint(service, lakehouse).shows(".title", "Healthy")

    assert page.texts(".tables .name strong") == ["orders"]


def test_a_sync_that_read_no_log_does_not_borrow_older_evidence(page, service, lakehouse):
    service.sync(lakehouse, verify="onelake")
    lakehouse.tables["orders"].write()
    service.sync(lakehouse, tables=["orders"])

    page.open_endpoint(service, lakehouse)

    assert page.texts(".tables .evidence") == ["reported · engine V1", "consistent · version 1"]


def test_findings_outlast_the_job_that_made_them(page, service, lakehouse):
    lakehouse.add_table("trips", columns={"id": "long", "at": "timestamp_ntz"})
    service.sync(lakehouse, verify="onelake")
    page.open_endpoint(service, lakehouse).lists(".problem > code", ["trips: column_dropped"])

    service.sync(lakehouse, tables=["orders"])

    page.lists(".jobs .status", ["Succeeded"] * 2)
    assert page.texts(".problem > code") == ["trips: column_dropped"]


def test_an_endpoint_that_is_gone_can_be_forgotten(page, service, workspace, lakehouse):
    page.expected_errors = ["status of 404"]
    service.sync(workspace.add_lakehouse("silver", ["invoices"]))
    lakehouse.tables["orders"].fail("AdalRetryException")
    service.sync(lakehouse)

    page.open_endpoint(service, lakehouse).click("[data-action=forget]")
    page.click("#question [type=submit]")

    page.shows("h1", ALL_WELL)
    assert page.texts(".endpoint a") == ["silver"]
    page.driver.back()
    page.shows(".empty", "No such endpoint")


def test_a_deleted_lakehouse_leaves_the_headline(page, service, workspace, lakehouse):
    lakehouse.tables["orders"].fail("AdalRetryException")
    workspace.add_lakehouse("silver", ["invoices"])
    run_request(service, workspace="analytics", lakehouse="*")
    page.open(f"{service.url}/ui").shows("h1", "1 endpoint failing")

    workspace.remove(lakehouse)
    service.sync(lakehouse)

    page.shows("h1", ALL_WELL)
