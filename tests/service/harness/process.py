"""One run of the binary, and what it writes to stderr."""

import json
import os
import re
import signal
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

from .waiting import PATIENCE_SECONDS

ROOT = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("LAKESYNC_BINARY", ROOT / "build" / "lakesync")).resolve()

INHERITED = re.compile(r"(A|L|T|UB)SAN_\w+|GCOV_\w+|LLVM_PROFILE_FILE")
SANITIZER_REPORT = re.compile(r"(Address|Leak|Thread|UndefinedBehavior)Sanitizer|runtime error:")


def clean_environment(variables):
    """Only `variables` (None removes one), and the settings of sanitizers and coverage."""
    inherited = {name: value for name, value in os.environ.items() if INHERITED.fullmatch(name)}
    merged = {"PATH": os.defpath, **inherited, **variables}
    return {name: str(value) for name, value in merged.items() if value is not None}


def run(arguments, variables, directory):
    """Runs a command that ends by itself."""
    result = subprocess.run(
        [BINARY, *arguments],
        env=clean_environment(variables),
        cwd=directory,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert not SANITIZER_REPORT.search(result.stderr), result.stderr
    return result


class Process:
    """Stderr goes through a pipe, which a limit on file sizes does not touch."""

    def __init__(self, arguments, variables, directory):
        self.lines = []
        self._child = subprocess.Popen(
            [BINARY, *arguments],
            env=clean_environment(variables),
            cwd=directory,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            errors="replace",
        )
        self.pid = self._child.pid
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def running(self):
        return self._child.poll() is None

    def entries(self):
        return [json.loads(line) for line in list(self.lines) if line.startswith("{")]

    def signal(self, number):
        self._child.send_signal(number)

    @contextmanager
    def frozen(self):
        self.signal(signal.SIGSTOP)
        try:
            os.waitid(os.P_PID, self.pid, os.WSTOPPED)  # Its threads stop one by one.
            yield
        finally:
            self.signal(signal.SIGCONT)

    def wait(self):
        """Returns the exit code. A process that will not end is killed."""
        try:
            self._child.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()
        self._reader.join(PATIENCE_SECONDS)
        return self._child.returncode

    def _read(self):
        with self._child.stderr as stream:
            self.keep(stream)

    def keep(self, stream):
        for line in stream:
            self.lines.append(line)
