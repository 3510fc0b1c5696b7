"""The pipelines in deploy/pipelines/, with their Web activity run by the stand-in."""

import json
import re
from functools import reduce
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
    """Fills in the expressions of a JSON value. Each is a plain path, such as pipeline().RunId."""

    def look_up(path):
        return reduce(getitem, path.split("."), scope)

    if not isinstance(value, dict):
        return value
    if value.get("type") != "Expression":
        return {name: evaluate(member, scope) for name, member in value.items()}
    if re.match(r"@\w", value["value"]):
        return look_up(value["value"][1:])
    return re.sub(r"@{(.*?)}", lambda match: look_up(match[1]), value["value"])


def run(pipeline, service, lakehouse, **arguments):
    """Returns the sync's output, and the next step's settings or None if it is not reached."""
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
    _, sync, next_step = pipeline["activities"]
    web = evaluate(sync["typeProperties"], scope)
    # Fabric takes the base URL from the activity's connection.
    url = web.get("url") or f"{service.url}/{web['relativeUrl']}"
    activity = WebActivity(VARIANTS["credential-absent"], {"Authorization": f"Bearer {KEY}"})
    if not activity.run(web["method"], *url.rsplit("/", 1), web["headers"], web["body"]):
        return activity.output, None
    scope[f"activity('{sync['name']}')"] = {"output": activity.output}
    return activity.output, evaluate(next_step["typeProperties"], scope)


def test_each_step_waits_for_the_success_of_the_one_before(pipeline):
    load, sync, next_step = pipeline["activities"]
    for before, step in ((load, sync), (sync, next_step)):
        assert step["dependsOn"] == [
            {"activity": before["name"], "dependencyConditions": ["Succeeded"]}
        ]
    assert (sync["type"], sync["typeProperties"]["turnOffAsync"]) == ("WebActivity", False)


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
