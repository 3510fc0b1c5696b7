"""`scripts/run`, as a newcomer meets it."""

import re
import signal
import socket
import subprocess

import pytest

from harness import wait_until
from harness.client import request
from harness.process import BINARY, ROOT, clean_environment
from harness.waiting import PATIENCE_SECONDS


class Script:
    """One run of scripts/run, with its own folder for temporary files."""

    def __init__(self, directory, arguments, variables):
        self.temporary = directory / "tmp"
        self.temporary.mkdir()
        self._output = directory / "output"
        defaults = {
            "LAKESYNC_BINARY": BINARY,
            "LAKESYNC_LISTEN": "127.0.0.1:0",
            "TMPDIR": self.temporary,
        }
        with self._output.open("w") as output:
            self.process = subprocess.Popen(
                # A shell cannot trap SIGINT if it was ignored, as it is in a background test run.
                ["env", "--default-signal=INT", ROOT / "scripts" / "run", *arguments],
                env=clean_environment({**defaults, **variables}),
                cwd=directory,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )

    @property
    def output(self):
        return self._output.read_text()

    def serving_url(self):
        wait_until(lambda: "until Ctrl-C" in self.output or self.process.poll() is not None)
        assert self.process.poll() is None, self.output
        return re.search(r"Serving on (\S+)", self.output)[1]

    def wait(self):
        return self.process.wait(PATIENCE_SECONDS)


@pytest.fixture
def run_script(tmp_path):
    started = []

    def start(*arguments, **variables):
        started.append(Script(tmp_path, arguments, variables))
        return started[-1]

    yield start
    for script in started:
        script.process.terminate()
        script.wait()
        print(script.output)  # Shown when the test fails.


def test_the_demo_syncs_a_lakehouse_that_is_behind(run_script):
    demo = run_script("--demo")
    demo.serving_url()

    before, after = demo.output.split("succeeded in")
    assert re.search(r"sales\.orders .* behind", before)
    assert "sales.orders: refreshed" in after
    assert re.search(r"sales\.forecast .* current", after)
    assert re.search(r"payments: .*paid_at", after)
    before_watch, after_watch = after.split("PUT /watches/crm")
    assert re.search(r"leads .* behind", before_watch)
    assert re.search(r"leads .* current", after_watch)


@pytest.mark.heavy
def test_the_demo_gives_the_status_page_something_to_show(run_script):
    demo = run_script("--demo")
    url = demo.serving_url()
    assert f"{url}/ui" in demo.output

    def endpoints():
        return request("GET", f"{url}/endpoints").json["endpoints"]

    def targets():
        jobs = request("GET", f"{url}/jobs?limit=200").json["jobs"]
        return [target for job in jobs for target in job["targets"]]

    wait_until(lambda: sum(len(each["recent_refreshes"]) > 2 for each in endpoints()) > 3, "plots")
    wait_until(lambda: any(each["failing_tables"] for each in endpoints()), "a failing table")
    wait_until(
        lambda: any(refresh["shared_with"] for each in targets() for refresh in each["refreshes"]),
        "a shared refresh",
    )
    assert any(each["name"] == "bronze" and each["status"] == "running" for each in targets())

    def watch_jobs():
        return request("GET", f"{url}/jobs?label=watch:crm&status=succeeded").json["jobs"]

    wait_until(lambda: len(watch_jobs()) > 1, "the watch to sync a later write")
    assert watch_jobs()[0]["request"]["tables"] == ["accounts"]


def test_the_demo_serves_until_interrupted_and_leaves_nothing(run_script):
    demo = run_script("--demo")
    url = demo.serving_url()
    simulator_url = re.search(r"(http://\S+)/_sim/", demo.output)[1]
    assert request("GET", f"{url}/readyz").status == 200

    demo.process.send_signal(signal.SIGINT)

    assert demo.wait() == 0
    assert list(demo.temporary.iterdir()) == []
    for stopped in (url, simulator_url):
        with pytest.raises(ConnectionRefusedError):
            request("GET", stopped)


def test_the_demo_ignores_the_settings_of_a_real_service(run_script, sim):
    variables = {**sim.environment(), "LAKESYNC_API_KEY": "k" * 40, "http_proxy": sim.url}

    run_script("--demo", **variables).serving_url()

    assert sim.calls("token", "refresh") == []


def test_the_demo_explains_a_port_in_use(run_script):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        demo = run_script("--demo", LAKESYNC_LISTEN=address)

        assert demo.wait() == 1
    assert f"Another program is listening on {address}" in demo.output
    assert list(demo.temporary.iterdir()) == []


def test_a_real_run_without_a_credential_says_what_to_set(run_script):
    script = run_script()

    assert script.wait() == 2
    assert "AZURE_CLIENT_ID" in script.output
