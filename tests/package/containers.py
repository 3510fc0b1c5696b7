"""Builds and runs images without a registry or a container engine. It all needs root."""

import json
import os
import platform
import shutil
import signal
import subprocess
from pathlib import Path

from harness import wait_until
from harness.process import ROOT
from harness.waiting import PATIENCE_SECONDS

BUILD_SECONDS = 1200
BASE = "localhost/base"


def run(*command, **options):
    """Returns the output of a command that must succeed."""
    result = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=BUILD_SECONDS,
        **options,
    )
    assert result.returncode == 0, f"{command}\n{result.stdout[-4000:]}{result.stderr[-4000:]}"
    return result.stdout.strip()


def bootstrap(folder):
    """Returns an archive of a minimal system of this machine's release, from its apt sources."""
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    suites = (release, f"{release}-updates", f"{release}-security")
    targets = run(
        *("apt-get", "indextargets", "--no-release-info"),
        *("--format", "$(REPO_URI) $(RELEASE) $(COMPONENT)", "Created-By: Packages"),
    )
    sources = folder / "sources.list"
    with sources.open("w") as file:
        for uri, suite, component in map(str.split, sorted(set(targets.splitlines()))):
            if suite in suites and component in ("main", "universe"):
                print("deb", uri, suite, component, file=file)
    archive = folder / "base.tar"
    run("mmdebstrap", "--mode=root", "--variant=minbase", release, archive, sources)
    return archive


class Store:
    """Images and containers in `folder`, starting with BASE."""

    def __init__(self, folder):
        self.folder = folder
        container = self.buildah("from", "scratch")
        self.buildah("add", container, bootstrap(folder), "/")
        self.buildah("config", "--env", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", container)
        self.buildah("commit", "--rm", container, BASE)

    def buildah(self, *arguments):
        places = ("--root", self.folder / "store", "--runroot", self.folder / "run")
        environment = {**os.environ, "BUILDAH_ISOLATION": "chroot"}
        return run("buildah", *places, "--storage-driver", "vfs", *arguments, env=environment)

    def build(self, name, *options):
        """Builds the project's Dockerfile. Only Docker's format has room for a health check."""
        image = f"localhost/{name}"
        common = ("--format", "docker", "--pull-never", "--build-arg", f"BASE={BASE}")
        self.buildah("build", *common, *options, "--tag", image, ROOT)
        return image


class Container:
    """A copy of an image's files, in `root`. It shares this machine's network."""

    def __init__(self, store, image):
        self._store = store
        self._name = store.buildah("from", "--pull-never", image)
        self._children = []
        self.root = Path(store.buildah("mount", self._name))
        self.config = json.loads(store.buildah("inspect", self._name))["Docker"]["config"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for child in self._children:
            child.kill()
            child.wait()
        self._store.buildah("rm", self._name)

    def commit(self, name):
        self._store.buildah("commit", self._name, f"localhost/{name}")
        return f"localhost/{name}"

    def run(self, *command):
        """Has buildah run a command to its end, as the image's user."""
        return self._store.buildah("run", self._name, "--", *command)

    def start(self, command, variables, volumes=None, user=None):
        """Starts a command as process 1, with all read-only but `volumes` ({inside: outside}).

        `buildah run` can do neither, and hides the exit code that follows a signal.
        """
        variables = dict(each.split("=", 1) for each in self.config["Env"]) | variables
        uid, gid = (user or self.config["User"]).split(":")
        mounts = ['mount --bind -o ro "$0" "$0"']
        for inside, outside in (volumes or {}).items():
            mounts.append(f"mount --bind '{outside}' \"$0{inside}\"")
        unshare = shutil.which("unshare")
        child = Process(
            [
                *(unshare, "--mount", "--pid", "--fork"),
                *("sh", "-ec", "; ".join([*mounts, 'exec "$@"']), self.root),
                *("env", "-i", *(f"{name}={value}" for name, value in variables.items())),
                *(unshare, f"--root={self.root}", f"--setuid={uid}", f"--setgid={gid}", *command),
            ],
            self._store.folder / f"{self._name}-{len(self._children)}.log",
        )
        self._children.append(child)
        return child


class Process:
    """The first process of a container, below the unshare that waits for it."""

    def __init__(self, command, log):
        self._log = log
        with log.open("w") as output:
            self._parent = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    @property
    def output(self):
        return self._log.read_text()

    @property
    def pid(self):
        return int(run("pgrep", "--parent", str(self._parent.pid)))

    def line_with(self, text):
        """Waits for it to be written."""

        def lines():
            return [line for line in self.output.split("\n")[:-1] if text in line]

        wait_until(lambda: lines() or self._parent.poll() is not None, text)
        assert lines(), self.output
        return lines()[0]

    def address(self):
        """Waits until the service listens."""
        return json.loads(self.line_with('"listening"'))["address"]

    def wait(self):
        return self._parent.wait(PATIENCE_SECONDS)

    def stop(self):
        os.kill(self.pid, signal.SIGTERM)
        return self.wait()

    def kill(self):
        if self._parent.poll() is None:
            os.killpg(self._parent.pid, signal.SIGKILL)
