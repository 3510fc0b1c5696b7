"""The Python and curl recipes of docs/pipelines.md, run as they are printed."""

import os
import re
import subprocess
import sys

import pytest

from harness import wait_until
from harness.process import ROOT
from harness.waiting import PATIENCE_SECONDS

KEY = "a-key-for-tests-0123456789-abcdefghij"
INTERPRETERS = {"A notebook": sys.executable, "curl": "sh"}


@pytest.fixture
def service(start_service):
    service = start_service(LAKESYNC_API_KEY=KEY)
    service.headers = {"X-API-Key": KEY}
    return service


@pytest.fixture(params=INTERPRETERS)
def start_recipe(request, service):
    page = (ROOT / "docs/pipelines.md").read_text()
    code = re.search(rf"### {request.param}\n.*?```\w+\n(.*?)```", page, re.DOTALL)[1]

    def start(key=KEY):
        variables = {"PATH": os.defpath, "SYNC_URL": service.url, "SYNC_KEY": key}
        return subprocess.Popen([INTERPRETERS[request.param], "-c", code], env=variables)

    return start


@pytest.fixture
def held_recipe(start_recipe, lakehouse):
    lakehouse.hold()
    recipe = start_recipe()
    wait_until(lambda: lakehouse.running, "the refresh to begin")
    yield recipe
    recipe.kill()
    recipe.wait()


def test_it_succeeds_once_the_endpoint_has_caught_up(held_recipe, lakehouse):
    assert held_recipe.poll() is None
    lakehouse.release()
    assert held_recipe.wait(PATIENCE_SECONDS) == 0
    assert lakehouse.caught_up()


def test_it_fails_with_a_table(held_recipe, lakehouse):
    lakehouse.tables["orders"].fail("AdalRetryException")
    lakehouse.release()
    assert held_recipe.wait(PATIENCE_SECONDS) != 0


def test_it_fails_when_the_job_is_canceled(held_recipe, service):
    [job] = service.get("/jobs").json["jobs"]
    service.post(f"/jobs/{job['id']}/cancel")
    assert held_recipe.wait(PATIENCE_SECONDS) != 0


def test_it_fails_when_the_service_leaves_the_job_unfinished(held_recipe, service):
    assert service.stop() == 0
    assert held_recipe.wait(PATIENCE_SECONDS) != 0


def test_it_fails_with_a_wrong_key(start_recipe, lakehouse):
    assert start_recipe(key=KEY[::-1]).wait(PATIENCE_SECONDS) != 0
    assert lakehouse.refreshes == []
