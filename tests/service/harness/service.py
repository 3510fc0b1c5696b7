"""The service as a test sees it: a process to start and stop, and an API to call."""

import signal
import socket
import weakref
from urllib.parse import urljoin

from . import process
from .client import Pending
from .databases import SqliteFile
from .waiting import PATIENCE_SECONDS, wait_until

ENDED = ("succeeded", "failed", "canceled")
ANY_PORT = "127.0.0.1:0"


def request_for(lakehouse, **members):
    """The body of POST /sync for one of the simulator's lakehouses."""
    return {"workspace_id": lakehouse.workspace.id, "lakehouse_id": lakehouse.id, **members}


def reserve_address(owner):
    """A free address to listen on, whose port the system gives to nobody while `owner` lives.

    Otherwise a call to a stopped service could reach a server of another test.
    """
    holder = socket.socket()
    weakref.finalize(owner, holder.close)
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return f"127.0.0.1:{holder.getsockname()[1]}"


class Service:
    """Keeps its directory, its address and its database from one start to the next."""

    process_type = process.Process

    def __init__(self, simulator, directory, arguments=(), database=None, **variables):
        self.directory = directory
        self.database = database or SqliteFile(directory)
        self.arguments = list(arguments)
        self.variables = {
            **simulator.environment(),
            "HOME": directory,
            "LAKESYNC_LISTEN": ANY_PORT,
            "LAKESYNC_DATABASE": self.database.location,
            **variables,
        }
        self.headers = {}  # Sent with every request.
        self.address = None
        self.process = None
        self._reserved_address = reserve_address(self)
        self._runs = []

    def run(self, *arguments, **variables):
        """Runs a command to its end with this service's settings."""
        return process.run(arguments, {**self.variables, **variables}, self.directory)

    def start(self, **variables):
        assert not self.process, "already started"
        self.variables.update(variables)
        variables = dict(self.variables)
        if variables["LAKESYNC_LISTEN"] == ANY_PORT:
            variables["LAKESYNC_LISTEN"] = self._reserved_address
        run = self.process_type(["serve", *self.arguments], variables, self.directory)
        self.process = run
        self._runs.append(run)

        def addresses():
            return [each["address"] for each in run.entries() if each["message"] == "listening"]

        wait_until(lambda: addresses() or not run.running, "the service to listen")
        assert addresses(), f"exited with {self._end(signal.SIGKILL)}:\n{self.log_text}"
        self.address = addresses()[0]
        return self

    def stop(self):
        """Sends SIGTERM and returns the exit code."""
        return self._end(signal.SIGTERM)

    def kill(self):
        assert self._end(signal.SIGKILL) == -signal.SIGKILL, "it had already exited"

    def restart(self, **variables):
        assert self.stop() == 0
        return self.start(**variables)

    def _end(self, number):
        run, self.process = self.process, None
        run.signal(number)
        return run.wait()

    @property
    def url(self):
        return f"http://{self.address}"

    @property
    def log_text(self):
        """Stderr of every start so far."""
        return "".join(line for run in self._runs for line in list(run.lines))

    def logs(self, **members):
        """The JSON log lines that have these members."""
        entries = [entry for run in self._runs for entry in run.entries()]
        return [entry for entry in entries if members.items() <= entry.items()]

    def send(self, method, path, body=None, headers=None):
        """Sends a request, to a path or a URL, and leaves its reply() for later."""
        return Pending(method, urljoin(self.url, path), body, {**self.headers, **(headers or {})})

    def get(self, path, headers=None):
        return self.send("GET", path, None, headers).reply()

    def post(self, path, body=None, headers=None):
        return self.send("POST", path, body, headers).reply()

    def submit(self, lakehouse, **members):
        """Starts a job and returns its id."""
        reply = self.post("/sync", request_for(lakehouse, **members))
        assert reply.status == 202, reply
        return reply.json["id"]

    def job(self, job_id, wait=0):
        reply = self.get(f"/jobs/{job_id}" + (f"?wait={wait}" if wait else ""))
        assert reply.status == 200, reply
        return reply.json

    def finished(self, job_id):
        """Waits for the job's end and returns it."""
        job = self.job(job_id, wait=PATIENCE_SECONDS)
        assert job["status"] in ENDED, job
        return job

    def sync(self, lakehouse, **members):
        """Runs a job to its end and returns it."""
        return self.finished(self.submit(lakehouse, **members))
