"""A PostgreSQL server and a PgBouncer of our own, on loopback in a temporary folder."""

import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from .certificates import self_signed
from .waiting import PATIENCE_SECONDS, wait_until

# An address for this process alone and ports below the ephemeral ones, so that nothing takes a
# server's place while it restarts.
HOST = ".".join(map(str, (127, *(os.getpid() + (1 << 22)).to_bytes(3, "big"))))
PORTS = itertools.count(15432)
USER, PASSWORD = "lakesync", "password-of-the-test-database"
# Neither server runs as root.
OWNER = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
AS_OWNER = {"user": OWNER.pw_uid, "group": OWNER.pw_gid} if os.geteuid() == 0 else {}


def program(name):
    """Debian keeps the servers off PATH."""
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    found = shutil.which(name, path=":".join(map(str, [*folders, "/usr/sbin", os.environ["PATH"]])))
    assert found, f"{name} is not installed: use scripts/test"
    return found


class Server:
    """Runs `command` between start and stop, and while it is entered."""

    HALT = signal.SIGKILL

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="lakesync-database."))
        self.port = next(PORTS)
        self.command = None
        self._child = None
        os.chown(self.folder, OWNER.pw_uid, -1)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(self.HALT)
        shutil.rmtree(self.folder)

    def start(self):
        log = self.folder / "log"
        with log.open("a") as output:
            self._child = subprocess.Popen(
                self.command, cwd=self.folder, stdout=output, stderr=output, env={}, **AS_OWNER
            )
        wait_until(lambda: self._child.poll() is not None or self._is_ready(), "the database")
        assert self._child.poll() is None, log.read_text()

    def stop(self, number):
        """To PostgreSQL, SIGINT is a clean shutdown and SIGQUIT a crash."""
        self._child.send_signal(number)
        self._child.wait(PATIENCE_SECONDS)

    def url(self, database, password=PASSWORD):
        credential = f"{USER}:{password}" if password else USER
        return f"postgresql://{credential}@{HOST}:{self.port}/{database}"

    def _is_ready(self):
        command = [program("pg_isready"), "-q", "-h", HOST, "-p", str(self.port), "-U", USER]
        return subprocess.run([*command, "-d", "postgres"], env={}).returncode == 0


class Postgres(Server):
    """The service signs in with a password, as a user who owns its database and nothing more."""

    HALT = signal.SIGQUIT  # It has children to end.

    def __init__(self, *, tls=False):
        super().__init__()
        self._names = (f"test{number}" for number in itertools.count())
        options = "-D data -U admin -E UTF8 --no-locale -N --auth-local=trust --auth-host=md5"
        subprocess.run(
            [program("initdb"), *options.split()],
            cwd=self.folder,
            check=True,
            stdout=subprocess.DEVNULL,
            **AS_OWNER,
        )
        self.command = [program("postgres"), "-D", "data", "-h", HOST, "-p", str(self.port)]
        self.command += ["-k", self.folder, "--shared_buffers=32MB"]
        self.command += ["--fsync=off"]  # Tests crash the server, never the machine.
        if tls:
            self.certificate, key = self_signed(self.folder, "server", HOST)
            os.chown(key, OWNER.pw_uid, -1)
            key.chmod(0o600)
            self.command += ["-l", f"--ssl_cert_file={self.certificate}", f"--ssl_key_file={key}"]

    def __enter__(self):
        super().__enter__()
        self.execute(f"CREATE USER {USER} PASSWORD '{PASSWORD}'")
        return self

    def client(self, name, database):
        """The command line of a client that signs in as the administrator."""
        return [program(name), "-h", self.folder, "-p", str(self.port), "-Uadmin", "-d", database]

    def execute(self, statement, database="postgres"):
        command = [*self.client("psql", database), "-XAtqc", statement]
        return subprocess.check_output(command, env={}, text=True).strip()

    def new_database(self, options=""):
        name = next(self._names)
        self.execute(f"CREATE DATABASE {name} OWNER {USER} {options}")
        return name


class PgBouncer(Server):
    """In transaction mode, with fewer connections than one replica opens.

    A client that has waited a second gets one from the reserve, since a frozen replica can hold
    all the others.
    """

    def __init__(self, postgres):
        super().__init__()
        (self.folder / "users").write_text(f'"{USER}" "{PASSWORD}"\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={HOST} port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = {HOST}\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = md5\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 3\n"
            "server_round_robin = 1\nserver_reset_query_always = 1\n"
            "reserve_pool_size = 20\nreserve_pool_timeout = 1\n"
        )
        self.command = [program("pgbouncer"), "pgbouncer.ini"]
