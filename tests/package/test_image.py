"""The images that the Dockerfile gives."""

import os
import re
import shlex
import ssl
from pathlib import Path

import pytest
from containers import Container
from names import name_server

from harness import request_for
from harness.certificates import self_signed
from harness.client import Pending
from harness.databases import PostgresDatabase
from simulator import Simulator

KEY = "a-key-for-the-image-tests"
SYNC = ["lakesync", "sync", "analytics", "gold"]
CA_BUNDLE = "etc/ssl/certs/ca-certificates.crt"


@pytest.fixture
def container(store, image):
    with Container(store, image) as made:
        yield made


@pytest.fixture
def serve(container, sim, tmp_path):
    """Starts the image's own command, on a volume that begins as a copy of /data, as in Docker."""
    volume, model = tmp_path / "volume", (container.root / "data").stat()
    volume.mkdir(model.st_mode)
    os.chown(volume, model.st_uid, model.st_gid)

    def start(**variables):
        command = container.config["Entrypoint"] + container.config["Cmd"]
        ours = {"LAKESYNC_LISTEN": "127.0.0.1:0", "LAKESYNC_API_KEY": KEY, **variables}
        return container.start(command, sim.environment() | ours, {"/data": volume})

    return start


def call(service, method, path, body=None):
    url = f"http://{service.address()}{path}"
    reply = Pending(method, url, body, {"Authorization": f"Bearer {KEY}"}).reply()
    assert reply.status == 200, reply
    return reply.json


def test_it_is_at_most_30_mb(container):
    size = sum(path.lstat().st_size for path in container.root.rglob("*"))

    assert size <= 30_000_000


def test_it_describes_itself(container):
    labels = container.config["Labels"]
    title, version, description = (
        labels[f"org.opencontainers.image.{name}"] for name in ("title", "version", "description")
    )

    assert container.run("lakesync", "--version") == f"{title} {version}"
    assert "Fabric" in description
    assert list(container.config["Volumes"]) == ["/data"]
    assert list(container.config["ExposedPorts"]) == ["8080/tcp"]
    assert "LAKESYNC_LISTEN=0.0.0.0:8080" in container.config["Env"]


def test_what_it_bundles_comes_with_its_licence(container):
    packages = {path.name for path in container.root.glob("var/lib/dpkg/status.d/*")}

    assert {"ca-certificates", "libc6", "libcjson1", "libpq5", "libsqlite3-0"} <= packages
    assert any(package.startswith("libunistring") for package in packages)
    for package in packages:
        text = (container.root / "usr/share/doc" / package / "copyright").read_text()
        for licence in re.findall(r"/(usr/share/common-licenses/[\w.-]*\w)", text):
            assert (container.root / licence).is_file(), f"{package} refers to {licence}"


def test_it_syncs_on_a_read_only_root_and_keeps_the_job_in_its_volume(serve, lakehouse):
    service = serve()

    job = call(service, "POST", "/sync?wait=60", request_for(lakehouse))

    assert job["status"] == "succeeded"
    assert lakehouse.caught_up()
    process = Path(f"/proc/{service.pid}")
    assert re.search(r"^Uid:(\s+10001){4}$", (process / "status").read_text(), re.MULTILINE)
    assert os.statvfs(process / "root").f_flag & os.ST_RDONLY
    assert service.stop() == 0
    assert call(serve(), "GET", f"/jobs/{job['id']}")["status"] == "succeeded"


def test_it_keeps_jobs_in_postgresql(serve, postgres, lakehouse):
    database = PostgresDatabase(postgres)
    service = serve(LAKESYNC_DATABASE=database.location)

    job = call(service, "POST", "/sync?wait=60", request_for(lakehouse))

    assert job["status"] == "succeeded"
    assert job["id"].encode() in database.contents()
    assert service.stop() == 0


def test_its_health_check_follows_the_service(container, serve):
    form, *command = container.config["Healthcheck"]["Test"]
    service = serve()
    variables = {"LAKESYNC_LISTEN": service.address()}

    assert form == "CMD", "there is no shell to run CMD-SHELL"
    assert container.start(command, variables).wait() == 0
    assert service.stop() == 0
    assert container.start(command, variables).wait() == 1


def test_a_single_sync_needs_nowhere_to_write(container, sim, lakehouse):
    command = container.start(SYNC, sim.environment())

    assert command.wait() == 0, command.output
    assert lakehouse.caught_up()


@pytest.mark.parametrize("source", ["hosts", "dns"])
def test_it_finds_a_host_by_name_and_checks_it_against_its_roots(container, tmp_path, source):
    host, bundle = "fabric.test", container.root / CA_BUNDLE
    certificate, key = self_signed(tmp_path, "server", host)
    assert len(ssl.create_default_context(cafile=bundle).get_ca_certs()) > 100
    bundle.write_text(bundle.read_text() + certificate.read_text())

    with Simulator(tls=(certificate, key)) as sim, name_server() as dns:
        lakehouse = sim.add_workspace("analytics").add_lakehouse("gold", ["orders"])
        # An engine provides these files.
        (container.root / "etc/resolv.conf").write_text(f"nameserver {dns.server_address[0]}\n")
        if source == "hosts":
            (container.root / "etc/hosts").write_text(f"127.0.0.1 {host}\n")
        by_name = {name: url.replace("127.0.0.1", host) for name, url in sim.environment().items()}

        command = container.start([*SYNC, "--timeout", "45"], by_name)

        assert command.wait() == 0, command.output
        assert lakehouse.caught_up()
        assert bool(dns.questions) == (source == "dns")


def test_the_simulators_image_serves_the_demo(store, container):
    with Container(store, store.build("simulator", "--target", "simulator")) as other:
        simulator = other.start(other.config["Entrypoint"], {})
        simulator.line_with("SIMULATOR_URL")
        demo = dict(word.split("=", 1) for word in shlex.split(simulator.output)[1::2])
        ids = (demo["DEMO_WORKSPACE_ID"], demo["DEMO_LAKEHOUSE_ID"])

        command = container.start(["lakesync", "sync", *ids], demo)

        assert command.wait() == 0, command.output
        assert simulator.stop() == 0
