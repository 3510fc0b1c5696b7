"""The source is compiled twice in a run: once in the Dockerfile, and once in a clone."""

import os
import tempfile
from pathlib import Path

import pytest
from containers import Store, run

from harness.fixtures import *  # noqa: F403
from harness.process import ROOT


@pytest.fixture(scope="session")
def scratch():
    """Unlike pytest's own folders it is not kept, for it grows to gigabytes."""
    with tempfile.TemporaryDirectory(prefix="lakesync-package.") as folder:
        yield Path(folder)


@pytest.fixture(scope="session")
def store(scratch):
    assert os.geteuid() == 0, "these tests need root: use scripts/test package"
    return Store(scratch)


@pytest.fixture(scope="session")
def image(store):
    return store.build("lakesync")


@pytest.fixture(scope="session")
def built(scratch):
    """Installs and packs a clone as the manual says, then deletes it. Gives the prefix and .deb.

    What is cloned is the work tree as git would commit it, so that edits are tested too.
    """
    origin, clone, prefix = scratch / "origin.git", scratch / "clone", scratch / "prefix"
    git = ("git", "--git-dir", origin, "--work-tree", ROOT)
    environment = {"PATH": os.environ["PATH"]}
    run("git", "init", "--bare", origin, env=environment)
    run(*git, "add", "--all", env=environment)
    run(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test", env=environment)
    run("git", "clone", origin.as_uri(), clone, env=environment)

    run("cmake", "-S", ".", "-B", "build", "-DCMAKE_BUILD_TYPE=Release", cwd=clone)
    run("cmake", "--build", "build", "--parallel", str(os.cpu_count()), cwd=clone)
    run("cmake", "--install", "build", "--prefix", prefix, cwd=clone)
    run("cpack", "--config", "build/CPackConfig.cmake", "-B", "build", cwd=clone, umask=0o077)
    (deb,) = clone.glob("build/lakesync_*.deb")
    deb = deb.rename(scratch / deb.name)
    run("rm", "-r", clone)
    return prefix, deb


@pytest.fixture
def prefix(built):
    return built[0]


@pytest.fixture(scope="session")
def deb(built):
    return built[1]
