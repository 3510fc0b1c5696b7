"""The README's commands and its pipeline step, taken from the page and run on the simulator."""

import base64
import json
import os
import re
import signal
import subprocess
import time

import pytest

from harness import tables_of, wait_until
from harness.process import BINARY, ROOT, clean_environment
from harness.waiting import PATIENCE_SECONDS
from harness.web_activity import Habits, WebActivity

README = (ROOT / "README.md").read_text()
COMMANDS = [
    re.sub(r" +#.*", "", line)
    for block in re.findall(r"(?ms)^ *```[^\n]*\n(.*?)^ *```", README)
    for line in block.splitlines()
]
COVERED_ELSEWHERE = {
    "scripts/run --demo": "service/test_demo.py::test_the_demo_syncs_a_lakehouse_that_is_behind",
    "scripts/test": "deploy/test_workflow.py::test_the_workflow_is_valid_and_runs_every_stage",
    "docker compose -f deploy/compose/compose.yaml --profile demo up --build": (
        "deploy/test_compose.py::test_the_demo_syncs_with_nothing_set_up"
    ),
}
PRINTED_ADDRESS = "127.0.0.1:8080"
KEY = "a-key-for-tests-0123456789-abcdefghij"


@pytest.fixture
def start_shell(tmp_path):
    """Runs commands in a stand-in for a built checkout. Gives the shell and its output's file."""
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "lakesync").symlink_to(BINARY)
    (tmp_path / "scripts").symlink_to(ROOT / "scripts")
    shells = []

    def start(commands, **variables):
        path = tmp_path / f"output-{len(shells)}"
        with path.open("w") as output:
            shell = subprocess.Popen(
                ["bash", "-e", "-o", "pipefail", "-c", commands],
                env=clean_environment({"LAKESYNC_BINARY": BINARY, **variables}),
                cwd=tmp_path,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        shells.append((shell, path))
        return shell, path

    yield start
    for shell, path in shells:
        if shell.poll() is None:
            os.killpg(shell.pid, signal.SIGTERM)
        shell.wait(PATIENCE_SECONDS)
        print(path.read_text())  # Shown when the test fails.


@pytest.mark.parametrize("command", COVERED_ELSEWHERE)
def test_a_command_that_is_not_run_here_has_a_test_of_its_own(command):
    path, name = COVERED_ELSEWHERE[command].split("::")
    assert command in COMMANDS
    assert f"\ndef {name}(" in (ROOT / "tests" / path).read_text()


def test_every_other_command_leads_to_a_synced_lakehouse(start_shell, sim, lakehouse):
    *set_up, check, sync, watch = [each for each in COMMANDS if each not in COVERED_ELSEWHERE]
    # The credential reaches the service only through the README's own `export`.
    variables = {**sim.environment(), "LAKESYNC_LISTEN": "127.0.0.1:0"}
    script = re.sub(
        r"(\w+)=\.\.\.", lambda blank: f"{blank[1]}='{variables.pop(blank[1])}'", "\n".join(set_up)
    )

    server, log = start_shell(script, **variables)
    wait_until(lambda: '"listening"' in log.read_text() or server.poll() is not None, "serving")
    assert server.poll() is None
    assert re.search(r"^ok +SQL endpoint", log.read_text(), re.M)
    assert not lakehouse.caught_up()

    address = re.search(r'"address":"(.*?)"', log.read_text())[1]

    def call(command):
        assert PRINTED_ADDRESS in command
        caller, answer = start_shell(f"{command.replace(PRINTED_ADDRESS, address)} 2>/dev/null")
        assert caller.wait(PATIENCE_SECONDS) == 0
        return json.loads(answer.read_text())

    assert tables_of(call(check))["orders"]["error"]["code"] == "never_passed"
    assert lakehouse.refreshes == []
    assert call(sync)["status"] == call(check)["status"] == "succeeded"
    assert lakehouse.caught_up()
    lakehouse.tables["orders"].write(at=time.time() - 60)
    assert call(watch)["name"] == "gold"
    wait_until(lakehouse.caught_up, "the watch to sync")


@pytest.mark.parametrize("is_healthy", [True, False])
def test_the_pipeline_step_is_green_only_after_a_sync(start_service, lakehouse, is_healthy):
    step = dict(re.findall(r"^\| ([\w ]+) \| `(.*)` \|$", README, re.M))
    headers = dict([step["Headers"].split("`: `")])
    body = step["Body"].replace("@{pipeline().DataFactory}", lakehouse.workspace.id)
    password = base64.b64encode(f"anyone:{KEY}".encode()).decode()
    activity = WebActivity(Habits(pace="eager"), {"Authorization": f"Basic {password}"})
    service = start_service(LAKESYNC_API_KEY=KEY)
    if not is_healthy:
        lakehouse.tables["orders"].fail("AdalRetryException")

    is_green = activity.run(step["Method"], service.url, step["Relative URL"], headers, body)

    assert activity.output["status"] == ("succeeded" if is_healthy else "failed")
    assert is_green == lakehouse.caught_up() == is_healthy
