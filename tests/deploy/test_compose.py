"""Compose reads the file, and its containers' commands then run as processes on loopback."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from recipes import (
    DEPLOY,
    DOCKERFILE,
    IMAGE_PORT,
    KEY,
    free_ports,
    help_text,
    is_setting,
    running,
    tool,
)

from harness import process, wait_until
from harness.client import request
from harness.postgres import PASSWORD, USER
from harness.process import BINARY, ROOT


@pytest.fixture
def folder(tmp_path):
    """A copy, so that a developer's own .env is never read."""
    copy = tmp_path / "deploy" / "compose"
    return Path(shutil.copytree(DEPLOY / "compose", copy, ignore=shutil.ignore_patterns(".env")))


def services(folder, profile):
    options = ["--file", folder / "compose.yaml", "--profile", profile]
    return json.loads(tool("docker-compose", *options, "config", "--format=json"))["services"]


@pytest.mark.parametrize("profile", ["demo", "service"])
def test_only_the_service_is_published_and_only_on_loopback(folder, profile):
    ports = [port for each in services(folder, profile).values() for port in each.get("ports", [])]

    assert [(port["host_ip"], port["target"]) for port in ports] == [("127.0.0.1", IMAGE_PORT)]


def test_the_demo_is_built_from_the_dockerfile_and_shares_one_network(folder, tmp_path):
    demo = services(folder, "demo")

    assert {each["build"]["context"] for each in demo.values()} == {str(tmp_path)}
    assert f" AS {demo.pop('simulator')['build']['target']}\n" in DOCKERFILE
    assert {each["network_mode"] for each in demo.values()} == {"service:simulator"}


def test_the_demo_syncs_with_nothing_set_up(folder, tmp_path):
    demo = services(folder, "demo")
    simulator_port, port = map(str, free_ports(2))
    moves = {demo["simulator"]["command"][-1]: simulator_port, str(IMAGE_PORT): port}
    moved = re.sub(rf"\b({'|'.join(moves)})\b", lambda found: moves[found[0]], json.dumps(demo))
    demo = json.loads(moved)
    variables = {**demo["demo"]["environment"], "LAKESYNC_LISTEN": f"127.0.0.1:{port}"}
    upstreams = re.findall(r"^  (\w+_(?:URL|HOST)),.*\n.*\n +Default: https:", help_text(), re.M)
    assert len(upstreams) >= 5
    assert all(variables[name].startswith("http://127.0.0.1:") for name in upstreams)
    assert all(map(is_setting, variables))

    simulator = [sys.executable, "-m", "simulator", *demo["simulator"]["command"]]
    with (
        running(simulator, {"PYTHONPATH": ROOT / "tests"}, tmp_path),
        running([BINARY, "serve"], variables, tmp_path),
    ):
        first_sync = process.run(demo["first-sync"]["command"], {}, tmp_path)
        assert first_sync.returncode == 0, first_sync.stderr
        wait_until(lambda: process.run(["healthcheck"], variables, tmp_path).returncode == 0)
        jobs = request("GET", f"http://127.0.0.1:{port}/jobs").json["jobs"]

    assert "sales.orders" in first_sync.stdout
    assert [job["status"] for job in jobs] == ["succeeded"]


def test_the_service_syncs_once_the_example_is_filled_in(
    folder, sim, lakehouse, postgres, start_recipe
):
    answers = {**sim.environment(), "LAKESYNC_API_KEY": KEY, "POSTGRES_PASSWORD": PASSWORD}
    example = (folder / ".env.example").read_text()
    filled = re.sub(r"(?m)^(\w+)=$", lambda line: line[0] + answers.get(line[1], ""), example)
    (folder / ".env").write_text(filled)
    config = services(folder, "service")
    variables, server = config["lakesync"]["environment"], config["postgres"]["environment"]
    assert server == {
        "POSTGRES_USER": USER,
        "POSTGRES_PASSWORD": variables.pop("POSTGRES_PASSWORD"),
    }
    assert variables["LAKESYNC_DATABASE"] == f"postgresql://{USER}@postgres/{USER}"

    database = postgres.url(postgres.new_database(), password=None)
    service = start_recipe({**variables, "LAKESYNC_DATABASE": database})

    assert service.sync(lakehouse)["status"] == "succeeded"
