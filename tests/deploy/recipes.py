"""What the tests of the recipes share."""

import functools
import os
import re
import socket
import subprocess
from contextlib import ExitStack, contextmanager

from harness import process, wait_until
from harness.client import request
from harness.process import ROOT
from harness.waiting import PATIENCE_SECONDS

DEPLOY = ROOT / "deploy"
DOCKERFILE = (ROOT / "Dockerfile").read_text()
IMAGE_PORT = int(re.search(r"LAKESYNC_LISTEN=0\.0\.0\.0:(\d+)", DOCKERFILE)[1])
KEY = "key-of-the-recipe-under-test"


def tool(*command, **variables):
    """The output of a tool that must end well, and without a warning."""
    environment = process.clean_environment({"PATH": os.environ["PATH"], **variables})
    result = subprocess.run(
        command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=300
    )
    assert (result.returncode, result.stderr) == (0, ""), result.stdout + result.stderr
    return result.stdout


@functools.cache
def help_text():
    return process.run(["--help"], {}, ROOT).stdout


def is_setting(name):
    """PGPASSWORD is libpq's."""
    return name == "PGPASSWORD" or bool(re.search(rf"^  (\w+, )?{name}(,|$)", help_text(), re.M))


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


@contextmanager
def running(command, variables, directory):
    child = subprocess.Popen(command, env=process.clean_environment(variables), cwd=directory)
    try:
        yield child
    finally:
        child.terminate()
        try:
            child.wait(PATIENCE_SECONDS)
        finally:
            child.kill()


def check_probes(service, database, *, alive, ready):
    """All pass without a key. Losing the database fails readiness alone, so nothing restarts."""

    def statuses(paths):
        return {request("GET", service.url + path).status for path in paths}

    assert statuses([*alive, ready]) == {200}
    with database.full(service):
        wait_until(lambda: statuses([ready]) == {503}, "the readiness probe to fail")
        assert statuses(alive) == {200}
