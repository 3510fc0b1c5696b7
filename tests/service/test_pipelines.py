"""The pipelines in deploy/pipelines/, and the manual's bodies, run by the stand-in Web activity."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import pairwise
from operator import getitem

import pytest

from harness import outcomes_of
from harness.process import ROOT
from harness.web_activity import VARIANTS, WebActivity

KEY = "a-key-for-tests-0123456789-abcdefghij"
RUN_ID = "5d2c1e0a-8f3b-4c7d-9e61-0a4b7c2d9f18"
FILES = {
    "fabric": "load_and_sync.DataPipeline/pipeline-content.json",
    "data-factory": "azure-data-factory.json",
}


@pytest.fixture(params=FILES)
def pipeline(request):
    return json.loads((ROOT / "deploy/pipelines" / FILES[request.param]).read_text())["properties"]


@pytest.fixture
def service(start_service):
    return start_service(LAKESYNC_API_KEY=KEY)


def evaluate(value, scope):
    """Fills in the expressions of a JSON value. It knows paths, string() and equals()."""

    def look_up(expression):
        if call := re.fullmatch(r"string\((.*)\)", expression):
            return as_text(look_up(call[1]))
        if call := re.fullmatch(r"equals\((.*), '(.*)'\)", expression):
            return look_up(call[1]) == call[2]
        return reduce(getitem, expression.split("."), scope)

    def as_text(result):
        return result if isinstance(result, str) else json.dumps(result)

    if not isinstance(value, dict):
        return value
    if value.get("type") != "Expression":
        return {name: evaluate(member, scope) for name, member in value.items()}
    if re.match(r"@\w", value["value"]):
        return look_up(value["value"][1:])
    return re.sub(r"@{(.*?)}", lambda match: as_text(look_up(match[1])), value["value"])


def new_activity():
    return WebActivity(VARIANTS["credential-absent"], {"Authorization": f"Bearer {KEY}"})


def run(pipeline, service, lakehouse, *, green_on_424=False, **arguments):
    """Returns the sync's output, and the settings of the next step or the Fail, if either runs."""
    arguments = {
        "serviceUrl": service.url,
        "audience": "api://lakesync",
        "workspace": lakehouse.workspace.name,
        "lakehouse": lakehouse.name,
        "nextNotebookId": "a-notebook",
        **arguments,
    }
    parameters = {
        name: arguments.get(name, declared.get("defaultValue"))
        for name, declared in pipeline["parameters"].items()
    }
    scope = {
        "pipeline()": {
            "parameters": parameters,
            "RunId": RUN_ID,
            "DataFactory": lakehouse.workspace.id,
        }
    }
    _, sync, check, next_step = pipeline["activities"]
    web = evaluate(sync["typeProperties"], scope)
    # Fabric takes the base URL from the activity's connection.
    url = web.get("url") or f"{service.url}/{web['relativeUrl']}"
    activity = new_activity()
    green = activity.run(web["method"], *url.rsplit("/", 1), web["headers"], web["body"])
    if not (green or green_on_424):
        return activity.output, None
    scope[f"activity('{sync['name']}')"] = {"output": activity.output}
    condition = evaluate(check["typeProperties"], scope)
    branch = condition["ifTrueActivities" if condition["expression"] else "ifFalseActivities"]
    last = next((each for each in branch if each["type"] == "Fail"), next_step)
    return activity.output, evaluate(last["typeProperties"], scope)


def run_body(heading, service, lakehouse, *, item=None, **parameters):
    """Sends the body under a heading of the manual. Returns whether that is green, and the job."""
    page = (ROOT / "docs/pipelines.md").read_text()
    text = re.search(rf"## {heading}\n.*?```text\n(.*?)\n```", page, re.DOTALL)[1]
    scope = {
        "pipeline()": {"parameters": parameters, "DataFactory": lakehouse.workspace.id},
        "item()": item,
    }
    body = evaluate({"type": "Expression", "value": text}, scope)
    activity = new_activity()
    return activity.run("POST", service.url, "sync", {}, body), activity.output


def test_each_step_waits_for_the_success_of_the_one_before(pipeline):
    _, sync, check, _ = steps = pipeline["activities"]
    for before, step in pairwise(steps):
        assert step["dependsOn"] == [
            {"activity": before["name"], "dependencyConditions": ["Succeeded"]}
        ]
    assert (sync["type"], sync["typeProperties"]["turnOffAsync"]) == ("WebActivity", False)
    assert check["type"] == "IfCondition"


def test_the_next_step_follows_a_sync_of_every_table(pipeline, service, lakehouse):
    job, next_step = run(pipeline, service, lakehouse)
    assert lakehouse.caught_up()
    assert job["labels"] == {"run_id": RUN_ID}
    assert job["id"] in json.dumps(next_step)


def test_the_parameter_tables_narrows_the_sync(pipeline, service, lakehouse):
    lakehouse.add_table("invoices").fail("AdalRetryException")
    job, next_step = run(pipeline, service, lakehouse, tables="orders, returns")
    assert list(outcomes_of(job).values()) == ["refreshed", "refreshed"]
    assert next_step


def test_a_failed_table_stops_the_pipeline(pipeline, service, lakehouse):
    lakehouse.tables["orders"].fail("AdalRetryException")
    job, next_step = run(pipeline, service, lakehouse)
    assert (job["error"]["code"], next_step) == ("tables_failed", None)


def test_it_stops_too_if_the_web_activity_is_green_on_a_424(pipeline, service, lakehouse):
    lakehouse.tables["orders"].fail("AdalRetryException")
    _, last = run(pipeline, service, lakehouse, green_on_424=True)
    assert last["errorCode"] == "sync_not_succeeded"
    assert "tables_failed" in last["message"]


@pytest.mark.parametrize(("tables", "count"), [(["orders", "[dbo].[returns]"], 2), ([], 3)])
def test_the_manuals_body_takes_an_array(service, lakehouse, tables, count):
    lakehouse.add_table("invoices")
    green, job = run_body("An array of tables", service, lakehouse, tables=tables)
    assert green
    assert list(outcomes_of(job).values()) == ["refreshed"] * count


def test_each_branch_of_a_foreach_passes_or_fails_on_its_own_table(service, lakehouse):
    def branch(table):
        green, job = run_body(
            "One table in each branch of a ForEach", service, lakehouse, item=table
        )
        return green, job["summary"]["tables"]

    lakehouse.add_table("invoices").fail("AdalRetryException")
    with ThreadPoolExecutor() as branches:
        results = list(branches.map(branch, ["orders", "invoices", "returns"]))
    assert results == [(True, 1), (False, 1), (True, 1)]
