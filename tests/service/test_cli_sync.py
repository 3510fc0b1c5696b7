"""`lakesync sync`, in its own process and through a service."""

import json
import os
import pty
import re
import signal
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import failure_of, outcomes_of, wait_until
from harness.process import BINARY, SANITIZER_REPORT, clean_environment
from harness.waiting import PATIENCE_SECONDS

KEY = "a-key-of-more-than-16-characters"
GOLD = ("analytics", "gold")
JOB_ID = "019b5a3e-7c10-7e2a-9d41-5c0f6b1a2e33"
RUNNING = {"id": JOB_ID, "status": "running", "targets": []}
SUCCEEDED = {"id": JOB_ID, "status": "succeeded", "targets": [{"status": "succeeded"}]}
COLOR = re.compile(r"\x1b\[\d+m")


class Command:
    """A run that a test can watch. Stderr goes to `screen`, and on a terminal stdout does too."""

    def __init__(self, arguments, variables, directory, on_terminal):
        ours, theirs = pty.openpty() if on_terminal else os.pipe()
        self._seen = b""
        self.child = subprocess.Popen(
            [BINARY, "sync", *arguments],
            env=clean_environment(variables),
            cwd=directory,
            stdin=subprocess.DEVNULL,
            stdout=theirs if on_terminal else subprocess.PIPE,
            stderr=theirs,
            text=True,
        )
        os.close(theirs)
        self._reader = threading.Thread(target=self._read, args=(ours,), daemon=True)
        self._reader.start()

    def _read(self, descriptor):
        with suppress(OSError):  # How a terminal says that the other side has closed.
            while chunk := os.read(descriptor, 4096):
                self._seen += chunk
        os.close(descriptor)

    @property
    def screen(self):
        return self._seen.decode(errors="replace")

    @property
    def job(self):
        return json.loads(self.stdout)

    def wait_for(self, text):
        wait_until(lambda: text in self.screen, text)

    def finish(self):
        self.stdout, _ = self.child.communicate(timeout=PATIENCE_SECONDS)
        self._reader.join(PATIENCE_SECONDS)
        self.code = self.child.returncode
        assert not SANITIZER_REPORT.search(self.screen), self.screen
        assert KEY not in self.screen + (self.stdout or "")
        return self


@pytest.fixture
def launch(sim, tmp_path):
    commands = []

    def start(*arguments, on_terminal=False, **variables):
        variables = {**sim.environment(), **variables}
        commands.append(Command(arguments, variables, tmp_path, on_terminal))
        return commands[-1]

    yield start
    for command in commands:
        command.child.kill()
        command.child.wait()


@pytest.fixture(params=["here", "server"])
def sync(request, launch, start_service):
    """Starts the command in each mode. Through a server it has no Entra credential."""
    if request.param == "here":
        return launch
    url = start_service(LAKESYNC_API_KEY=KEY).url
    variables = {"LAKESYNC_API_KEY": KEY, "AZURE_CLIENT_SECRET": None, "AZURE_CLIENT_ID": None}
    return lambda *arguments, **more: launch(*arguments, "--server", url, **variables, **more)


class StandIn(BaseHTTPRequestHandler):
    """Gives each (status, body) of the server's `answers` in turn, and repeats the last."""

    def answer(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.calls.append((self.path, self.headers, body))
        status, answer = server.answers[min(len(server.calls), len(server.answers)) - 1]
        answer = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Location", f"{server.url}/elsewhere")
        self.send_header("Operation-Location", f"{server.url}/elsewhere")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_POST = answer

    def log_message(self, *arguments):
        pass


@pytest.fixture
def stand_in():
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.url, server.calls = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_exit_0_means_that_the_endpoint_has_caught_up(sync, lakehouse, tmp_path):
    heads = lakehouse.versions()
    run = sync(*GOLD).finish()
    assert run.code == 0
    assert lakehouse.caught_up(heads)
    assert re.search(r"orders +refreshed", run.stdout)
    assert "2 tables, 2 refreshed" in run.stdout
    assert not re.search("[\x1b\r{]", run.stdout + run.screen)
    assert list(tmp_path.iterdir()) == []


def test_a_failed_table_comes_first_with_the_error_and_a_hint(sync, lakehouse):
    lakehouse.tables["returns"].fail("AdalRetryException")
    run = sync(*GOLD).finish()
    assert run.code == 1
    assert re.search(r"(?s)returns +failed.*orders +refreshed.*\nerror: .*\nhint: \w", run.stdout)


def test_findings_are_shown_with_their_fix_and_can_fail_the_run(launch, lakehouse):
    lakehouse.add_table("trips", columns={"id": "long", "at": "timestamp_ntz"})
    run = launch(*GOLD, "--fail-on-findings").finish()
    assert run.code == 1
    assert re.search(r"finding: trips: .*\(column_dropped\)\n +.*CAST\(`at` AS", run.stdout)
    assert "3 refreshed; 1 finding\n" in run.stdout


def test_json_is_the_job_alone_and_flags_shape_it(sync, lakehouse):
    lakehouse.add_table("other")
    flags = ["--tables", "orders", "--tables=returns", "--label", "run=a=1", "--timeout", "5m"]
    run = sync(*GOLD, "--json", *flags).finish()
    assert run.code == 0
    assert outcomes_of(run.job) == {"orders": "refreshed", "returns": "refreshed"}
    assert run.job["labels"] == {"run": "a=1"}


def test_an_ignored_table_does_not_fail_an_item(sync, lakehouse):
    lakehouse.tables["returns"].fail("AdalRetryException")
    run = sync("analytics", "--item", "gold", "--ignore-tables", "ret*").finish()
    assert run.code == 0
    assert re.search(r"returns +failed.*\(ignored\)", run.stdout)


def test_addresses_stand_in_for_the_workspace_and_the_lakehouse(sync, sim, lakehouse):
    sim.add_workspace("a/b").add_lakehouse("gold")
    sim.add_workspace("test").add_lakehouse("gold")
    for arguments, labels in [
        (["test/gold"], ["test/gold"]),
        (["analytics/gold", "test.Workspace/gold.Lakehouse"], ["analytics/gold", "test/gold"]),
        (["a/b", "gold"], ["a/b/gold"]),
    ]:
        assert re.findall(r"(.*): succeeded", sync(*arguments).finish().stdout) == labels


def test_many_fresh_tables_are_counted_unless_all_are_asked_for(launch, workspace):
    lakehouse = workspace.add_lakehouse("gold", [f"t{number}" for number in range(300)])
    run = launch(*GOLD).finish()
    lines = run.stdout.splitlines()
    assert (run.code, len(lines)) == (0, 4), run.screen
    assert lines[1] == "  300 fresh tables (300 reported); --show-all lists them"
    assert len(re.findall(r"t\d+ +unchanged", launch(*GOLD, "--show-all").finish().stdout)) == 300
    lakehouse.tables["t7"].write()
    lakehouse.tables["t7"].fail("AdalRetryException")
    assert re.findall(r"(?m)^  (t\d+) +(\w+)", launch(*GOLD).finish().stdout) == [("t7", "failed")]


def test_a_commands_help_shows_only_what_concerns_it(new_service):
    run = new_service().run
    words = ("--tables", "--sql\n", "LAKESYNC_WORKERS")
    for command, own in zip(("sync", "doctor", "serve"), words, strict=True):
        text = run(command, "--help").stdout
        assert [word for word in words if word in text] == [own]
        assert run("help", command).stdout == text


def test_a_job_that_runs_out_of_time_fails(sync, lakehouse):
    lakehouse.hold()
    run = sync(*GOLD, "--json", "--timeout-seconds=1").finish()
    assert (run.code, failure_of(run.job)["code"]) == (1, "timeout")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["analytics"], "LAKEHOUSE"),
        ([*GOLD, "--tabels", "a"], "unknown flag --tabels"),
        ([*GOLD, "--item", "gold"], "both lakehouse and item"),
        ([*GOLD, "--recreate-tables", "--tables", ""], "would rebuild every table"),
        ([*GOLD, "--recreate-tables", "--tables=", "--tables="], "would rebuild every table"),
        ([*GOLD, "--timeout", "soon"], "timeout_seconds"),
        ([*GOLD, "--timeout", "1", "--timeout-seconds", "2"], "another flag"),
        ([*GOLD, "--label", "run"], "NAME=VALUE"),
    ],
)
def test_wrong_use_exits_2_and_refreshes_nothing(sync, lakehouse, arguments, words):
    run = sync(*arguments, "--json").finish()
    assert (run.code, run.stdout, lakehouse.refreshes) == (2, "", [])
    assert words in run.screen


def test_ctrl_c_cancels_the_job(sync, lakehouse):
    lakehouse.hold()
    run = sync(*GOLD, "--json")
    wait_until(lambda: lakehouse.running, "the refresh to begin")
    run.child.send_signal(signal.SIGINT)
    assert (run.finish().code, run.job["status"]) == (1, "canceled")


@pytest.mark.parametrize("no_color", [None, "1"])
def test_a_terminal_gets_live_progress_and_color_unless_refused(launch, lakehouse, no_color):
    lakehouse.hold()
    run = launch(*GOLD, on_terminal=True, NO_COLOR=no_color)
    run.wait_for("gold: refreshing")
    lakehouse.release()
    assert run.finish().code == 0
    progress, _, report = run.screen.rpartition("\r\x1b[K")
    assert "\n" not in progress
    assert COLOR.sub("", report).startswith("analytics/gold: succeeded")
    assert bool(COLOR.search(run.screen)) == (not no_color)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_control_characters_never_reach_the_terminal(launch, stand_in, flags):
    name = "a\x1b[2J\x07\x7f\x9b\u202ez"
    problem = {"code": name, "message": name, "hint": name}
    table = {"name": name, "outcome": name, "error": problem}
    job = {**RUNNING, "targets": [{"name": name, "stage": name, "tables": [table]}]}
    stand_in.answers = [(202, job), (200, {**job, "status": "failed", "error": problem})]
    run = launch(*GOLD, "--server", stand_in.url, *flags, on_terminal=True).finish()
    assert r"a\u001b[2J\u0007\u007f\u009b\u202ez" in run.screen
    assert not re.search("\x1b\\[2J|[\x07\x7f\x9b\u202e]", run.screen)


def test_each_flag_is_in_the_help_and_becomes_its_member(launch, stand_in):
    stand_in.answers = [(202, SUCCEEDED)]
    flags = ["--sql-endpoint=e", "--verify=sql", "--create-test-tables", "--no-refresh"]
    flags += ["--tenant-id=t", "--timeout=2m", "--recreate-tables"]
    launch("analytics", "--server", stand_in.url, *flags).finish()
    assert json.loads(stand_in.calls[0][2]) == {
        "workspace": "analytics",
        "sql_endpoint": "e",
        "verify": "sql",
        "create_test_tables": "true",
        "refresh_metadata": False,
        "tenant_id": "t",
        "timeout_seconds": "120",
        "recreate_tables": "true",
    }
    listed = launch("--help").finish().stdout.split()
    assert {flag.partition("=")[0] for flag in [*flags, "--json", "--server"]} <= set(listed)


def test_passing_faults_are_ridden_out_on_the_given_server_alone(launch, stand_in):
    stand_in.answers = [(503, b""), (202, RUNNING), (502, b"<html>"), (200, SUCCEEDED)]
    assert launch(*GOLD, "--server", f"{stand_in.url}/base/").finish().code == 0
    paths, headers, _ = zip(*stand_in.calls, strict=True)
    assert paths == ("/base/sync",) * 2 + (f"/base/jobs/{JOB_ID}?wait=1",) * 2
    assert headers[0]["Idempotency-Key"] == headers[1]["Idempotency-Key"] is not None


@pytest.mark.store
def test_a_restart_of_the_server_is_ridden_out(launch, service, lakehouse):
    heads = lakehouse.versions()
    lakehouse.post_hold_seconds = 0
    lakehouse.hold()
    run = launch(*GOLD, "--server", service.url)
    run.wait_for("gold: refreshing")
    assert service.stop() == 0
    run.wait_for("trying again")
    service.start(LAKESYNC_LISTEN=service.address)
    lakehouse.release()
    assert run.finish().code == 0
    assert lakehouse.caught_up(heads)
    assert len(service.get("/jobs").json["jobs"]) == 1


def test_a_server_that_stays_down_is_given_up_at_the_deadline(launch, stand_in):
    stand_in.answers = [(503, b"")]
    run = launch(*GOLD, "--server", stand_in.url, "--timeout=1").finish()
    assert run.code == 1
    assert "no verdict by the deadline" in run.screen


@pytest.mark.parametrize(
    "answer",
    [
        (200, b"<html>Sign in</html>"),
        (200, {"status": "succeeded"}),
        (200, {**SUCCEEDED, "id": JOB_ID.replace("0", "1")}),
        (200, {**SUCCEEDED, "status": "done"}),
        (200, {**SUCCEEDED, "targets": []}),
        (200, {**SUCCEEDED, "targets": [{"status": "failed"}]}),
        (302, SUCCEEDED),
    ],
)
def test_an_answer_that_is_not_the_job_never_exits_0(launch, stand_in, answer):
    stand_in.answers = [(202, RUNNING), answer]
    run = launch(*GOLD, "--server", stand_in.url, "--json").finish()
    assert (run.code, run.stdout, len(stand_in.calls)) == (1, "", 2)


def test_a_missing_key_is_named(launch, start_service):
    run = launch(*GOLD, "--server", start_service(LAKESYNC_API_KEY=KEY).url).finish()
    assert run.code == 1
    assert "Set LAKESYNC_API_KEY" in run.screen


@pytest.mark.parametrize("url", ["", "http://lakesync.invalid"])
def test_a_blank_server_or_one_that_would_expose_the_key_is_refused(launch, stand_in, url):
    stand_in.answers = [(400, b"")]
    run = launch(*GOLD, "--server", url, LAKESYNC_API_KEY=KEY, http_proxy=stand_in.url).finish()
    assert (run.code, stand_in.calls) == (2, [])
    assert "--server must be" in run.screen
