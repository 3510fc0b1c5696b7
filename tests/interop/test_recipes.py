"""The scripts of docs/pipelines.md, run as they are printed."""

import os
import re
import subprocess
import sys

import pytest

from faulty_proxy import faulty_proxy
from harness import wait_until
from harness.process import BINARY, ROOT, clean_environment
from harness.waiting import PATIENCE_SECONDS

KEY = "a-key-for-tests-0123456789-abcdefghij"
PYTHON, SH = [sys.executable], ["sh"]

# By heading: the interpreter, and a first line that takes out the pauses between tries.
RECIPES = {
    "A notebook": (PYTHON, "import time; time.sleep = lambda seconds: None"),
    "PowerShell": (["pwsh", "-NoProfile", "-NonInteractive", "-File"], "function Start-Sleep {}"),
    "curl": (SH, "sleep() { :; }"),
}

AIRFLOW_SDK = """
import os

Variable = {"lakesync_url": os.environ["SYNC_URL"], "lakesync_api_key": os.environ["SYNC_KEY"]}

def task(retries):
    def run(function, retries=retries):
        try:
            return function()
        except Exception:
            if not retries:
                raise
            return run(function, retries - 1)

    return lambda function: lambda: run(function)
"""


def blocks(heading):
    page = (ROOT / "docs/pipelines.md").read_text()
    section = page.split(f"\n### {heading}\n")[1].split("\n##")[0]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)


class Script:
    def __init__(self, interpreter, code, folder, url, key):
        path = folder / "script.ps1"  # Only PowerShell minds the name.
        path.write_text(code)
        variables = {
            "PATH": f"{BINARY.parent}:{os.environ['PATH']}",
            "HOME": folder,
            "POWERSHELL_TELEMETRY_OPTOUT": 1,
            "POWERSHELL_UPDATECHECK": "Off",
            "SYNC_URL": url,
            "SYNC_KEY": key,
        }
        self._log = folder / "output"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*interpreter, path], env=clean_environment(variables), stdout=log, stderr=log
            )

    @property
    def output(self):
        return self._log.read_text()

    def passes(self):
        return self.process.wait(PATIENCE_SECONDS) == 0


@pytest.fixture
def service(start_service):
    service = start_service(LAKESYNC_API_KEY=KEY)
    service.headers = {"X-API-Key": KEY}
    return service


@pytest.fixture
def start_script(service, tmp_path):
    started = []

    def start(interpreter, code, url=service.url, key=KEY):
        started.append(Script(interpreter, code, tmp_path, url, key))
        return started[-1]

    yield start
    for script in started:
        script.process.kill()
        script.process.wait()
        print(script.output)  # Shown when the test fails.


@pytest.fixture(params=RECIPES)
def start_recipe(request, start_script):
    interpreter, no_pauses = RECIPES[request.param]

    def start(pauses=True, **options):
        lines = [] if pauses else [no_pauses]
        return start_script(interpreter, "\n".join(lines + blocks(request.param)), **options)

    return start


@pytest.fixture
def start_held_recipe(start_recipe, lakehouse):
    def start(**options):
        lakehouse.hold()
        recipe = start_recipe(**options)
        wait_until(lambda: lakehouse.running, "the refresh to begin")
        return recipe

    return start


def jobs(service):
    return service.get("/jobs").json["jobs"]


def statuses(service):
    return [job["status"] for job in jobs(service)]


def test_each_run_syncs_anew(start_recipe, service, lakehouse):
    assert start_recipe().passes()
    assert lakehouse.caught_up()
    assert start_recipe().passes()
    assert statuses(service) == ["succeeded", "succeeded"]


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_it_rides_out_a_restart(start_held_recipe, service, lakehouse, end):
    recipe = start_held_recipe()
    getattr(service, end)()
    wait_until(lambda: "Trying again" in recipe.output, "the recipe to miss the service")
    service.start()
    assert recipe.process.poll() is None
    lakehouse.release()
    assert recipe.passes()
    assert lakehouse.caught_up()
    assert statuses(service) == ["succeeded"]


def test_spoilt_answers_make_no_second_job(start_held_recipe, service, lakehouse):
    faults = {method: ["lost", "cut off", 408, 429, 502, 503] for method in ("POST", "GET")}
    faults["POST"].append(
        None
    )  # Gone once the recipe has an answer in which the job is unfinished.
    with faulty_proxy(service, **faults) as url:
        recipe = start_held_recipe(url=url, pauses=False)
        wait_until(lambda: not faults["POST"] or recipe.process.poll(), "the last POST")
        lakehouse.release()
        assert recipe.passes()
    assert faults == {"POST": [], "GET": []}
    assert statuses(service) == ["succeeded"]


def test_it_fails_with_a_table_and_says_why(start_recipe, service, lakehouse):
    lakehouse.tables["orders"].fail("AdalRetryException")
    recipe = start_recipe()
    assert not recipe.passes()
    assert "tables_failed" in recipe.output
    assert statuses(service) == ["failed"]


def test_it_fails_when_the_job_is_canceled(start_held_recipe, service):
    recipe = start_held_recipe()
    [job] = jobs(service)
    service.post(f"/jobs/{job['id']}/cancel")
    assert not recipe.passes()


def test_it_fails_when_the_service_stays_away(start_held_recipe, service):
    recipe = start_held_recipe(pauses=False)
    assert service.stop() == 0
    assert not recipe.passes()
    assert recipe.output.count("Trying again") >= 59


def test_it_fails_when_a_proxy_answers_200_in_the_services_place(start_recipe, service, lakehouse):
    lakehouse.hold()
    with faulty_proxy(service, POST=[200] * 60) as url:
        assert not start_recipe(url=url, pauses=False).passes()


def test_it_fails_at_once_with_a_wrong_key(start_recipe, service):
    recipe = start_recipe(key=KEY[::-1])
    assert not recipe.passes()
    assert "unauthorized" in recipe.output
    assert "Trying again" not in recipe.output
    assert jobs(service) == []


def test_each_retry_of_the_airflow_task_starts_a_job(start_script, service, lakehouse, tmp_path):
    (tmp_path / "airflow").mkdir()
    (tmp_path / "airflow/sdk.py").write_text(AIRFLOW_SDK)
    (tmp_path / "lakesync.py").write_text(blocks("A notebook")[0])
    code = blocks("Airflow")[0] + "print(sync_gold())"

    passed = start_script(PYTHON, code)
    assert passed.passes()
    assert passed.output.split() == [job["id"] for job in jobs(service)]

    lakehouse.add_table("invoices").fail("AdalRetryException")
    assert not start_script(PYTHON, code).passes()
    assert statuses(service) == ["failed", "failed", "failed", "succeeded"]


def test_dbt_runs_only_after_a_sync_that_succeeded(start_script, lakehouse):
    code = 'dbt() { echo "ran dbt $1"; }\n' + blocks("dbt")[0]

    passed = start_script(SH, code)
    assert passed.passes()
    assert "ran dbt build" in passed.output
    assert lakehouse.caught_up()

    lakehouse.add_table("invoices").fail("AdalRetryException")
    failed = start_script(SH, code)
    assert not failed.passes()
    assert "ran dbt" not in failed.output
