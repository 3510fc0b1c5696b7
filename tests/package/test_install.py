"""`cmake --install` and the .deb. Both outlive the clone that they were built in."""

import re
import shutil

import pytest
from containers import BASE, Container, run

from harness import request_for
from harness.client import Pending

UNIT = "usr/lib/systemd/system/lakesync.service"
SETTINGS = "etc/lakesync/lakesync.env"
NOBODY = 65534


def install(system, *packages):
    system.run("apt-get", "install", "-y", "--no-install-recommends", *packages)


@pytest.fixture(scope="module")
def installed(store, deb):
    """An image of a minimal system, to which apt added the package and what it depends on."""
    with Container(store, BASE) as system:
        shutil.copy(deb, system.root / "lakesync.deb")
        system.run("apt-get", "update")
        install(system, "/lakesync.deb")
        return system.commit("installed")


@pytest.fixture
def system(store, installed):
    with Container(store, installed) as made:
        yield made


def test_a_clone_installs_a_command_that_syncs(prefix, sim, lakehouse, tmp_path):
    run(prefix / "bin/lakesync", "sync", "analytics", "gold", env=sim.environment(), cwd=tmp_path)

    assert lakehouse.caught_up()
    assert (prefix / "lib/systemd/system/lakesync.service").is_file()
    assert (prefix / "share/doc/lakesync/docs/deploy.md").is_file()


@pytest.mark.parametrize("origin", ["prefix", "image"])
def test_the_binary_is_hardened(request, origin):
    def describe(binary):
        return run("readelf", "--wide", "--segments", "--dynamic", "--dyn-syms", binary)

    found = request.getfixturevalue(origin)
    if origin == "prefix":
        elf = describe(found / "bin/lakesync")
    else:
        with Container(request.getfixturevalue("store"), found) as container:
            elf = describe(container.root / "usr/local/bin/lakesync")

    assert re.search(r"FLAGS_1.* PIE", elf)
    assert "GNU_RELRO" in elf and "BIND_NOW" in elf
    assert re.search(r"GNU_STACK.* RW ", elf)
    assert "__stack_chk_fail" in elf
    assert re.search(r"__v?snprintf_chk", elf)
    assert not re.search(r"RPATH|RUNPATH", elf)


def test_the_package_runs_its_units_command_and_syncs(system, sim, lakehouse, tmp_path):
    unit = dict(re.findall(r"^(\w+)=(.*)", (system.root / UNIT).read_text(), re.MULTILINE))
    state = f"/var/lib/{unit['StateDirectory']}"
    (system.root / state[1:]).mkdir()
    shutil.chown(tmp_path, NOBODY)
    variables = dict([unit["Environment"].split("=")], LAKESYNC_LISTEN="127.0.0.1:0")
    service = system.start(
        unit["ExecStart"].split(),
        sim.environment() | variables,
        volumes={state: tmp_path},
        user=f"{NOBODY}:{NOBODY}",
    )

    url = f"http://{service.address()}/sync?wait=60"
    reply = Pending("POST", url, request_for(lakehouse), {}).reply()

    assert reply.json["status"] == "succeeded"
    assert lakehouse.caught_up()
    assert service.stop() == 0


def test_the_package_brings_root_certificates(system):
    assert (system.root / "etc/ssl/certs/ca-certificates.crt").stat().st_size > 0


def test_the_packages_files_are_roots_and_readable_whatever_the_builders_umask(deb):
    entries = [line.split() for line in run("dpkg-deb", "--contents", deb).splitlines()]

    assert {entry[0] for entry in entries} == {"drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--"}
    assert {entry[1] for entry in entries} == {"root/root"}


def test_systemd_finds_the_unit_sound_and_well_confined(system):
    install(system, "systemd")

    # A misspelt key is only a warning, so silence is the pass.
    assert system.run("sh", "-c", f"systemd-analyze verify /{UNIT} 2>&1") == ""
    system.run("systemd-analyze", "security", "--offline=true", "--threshold=20", f"/{UNIT}")


def test_the_example_settings_are_ones_that_the_service_has(system):
    names = set(re.findall(r"^#?(\w+)=", (system.root / SETTINGS).read_text(), re.MULTILINE))

    assert "AZURE_CLIENT_SECRET" in names
    assert names <= set(re.findall(r"\w+", system.run("lakesync", "--help")))


def test_settings_and_jobs_last_until_the_package_is_purged(system):
    settings, jobs = system.root / SETTINGS, system.root / "var/lib/private/lakesync/lakesync.db"
    assert settings.stat().st_mode & 0o777 == 0o600
    jobs.parent.mkdir(parents=True)
    for file in (settings, jobs):
        file.write_text("ours")

    system.run("dpkg", "--install", "/lakesync.deb")
    system.run("dpkg", "--remove", "lakesync")

    assert settings.read_text() == jobs.read_text() == "ours"
    assert not (system.root / "usr/bin/lakesync").exists()

    system.run("dpkg", "--purge", "lakesync")

    assert not settings.parent.exists()
    assert not jobs.parent.exists()
