"""Each test gets its own simulator, directory and service, so tests can run side by side.

LAKESYNC_TEST_DATABASE says where services keep their jobs: sqlite (the default), postgres, or
pgbouncer for PostgreSQL behind PgBouncer.
"""

import os

import pytest

from simulator import Simulator

from .databases import PostgresDatabase, SqliteFile
from .flows import FLOWS
from .postgres import PASSWORD, PgBouncer, Postgres
from .process import SANITIZER_REPORT
from .receiver import Receiver
from .service import Service

__all__ = [
    "flow",
    "lakehouse",
    "new_database",
    "new_service",
    "pooler",
    "postgres",
    "receiver",
    "service",
    "sim",
    "start_service",
    "workspace",
]

DATABASE = os.environ.get("LAKESYNC_TEST_DATABASE", "sqlite")
assert DATABASE in ("sqlite", "postgres", "pgbouncer")


@pytest.fixture
def sim():
    with Simulator() as simulator:
        yield simulator
    assert simulator.crashes == []
    assert simulator.decoy_calls == [], "the service followed a URL from an answer"


@pytest.fixture
def workspace(sim):
    return sim.add_workspace("analytics")


@pytest.fixture
def lakehouse(workspace):
    """Two tables, each one commit behind."""
    return workspace.add_lakehouse("gold", ["orders", "returns"])


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def pooler(postgres):
    with PgBouncer(postgres) as server:
        yield server


@pytest.fixture
def new_database(request):
    """Makes a database on PostgreSQL, or else a file in `directory` if this run is on SQLite."""
    made = []

    def make(directory=None):
        if directory and DATABASE == "sqlite":
            return SqliteFile(directory)
        pooler = request.getfixturevalue("pooler") if DATABASE == "pgbouncer" else None
        made.append(PostgresDatabase(request.getfixturevalue("postgres"), pooler))
        return made[-1]

    yield make
    for database in made:
        database.drop()


@pytest.fixture
def new_service(sim, new_database, tmp_path_factory):
    """Makes services that are not yet started. Keywords are variables; None removes one.

    In the end each must stop cleanly, with no sanitizer report and no secret in its log.
    """
    made = []

    def make(*arguments, simulator=sim, database=None, **variables):
        directory = tmp_path_factory.mktemp("service")
        database = database or new_database(directory)
        service = Service(simulator, directory, arguments, database, **variables)
        made.append((service, simulator.entra))
        return service

    yield make

    exit_codes = [service.stop() for service, _ in made if service.process]
    for service, _ in made:
        print(service.log_text)  # Shown when the test fails.
    for service, entra in made:
        log = service.log_text
        assert not SANITIZER_REPORT.search(log), "a sanitizer reported a fault"
        secrets = [entra.client_secret, entra.federated_token, entra.identity_header, *entra.grants]
        assert not any(secret[:40] in log for secret in [*secrets, PASSWORD]), (
            "a secret is in the log"
        )
    assert not any(exit_codes), f"the service exited with {exit_codes}"


@pytest.fixture
def start_service(new_service):
    """As new_service, and starts it."""
    return lambda *arguments, **options: new_service(*arguments, **options).start()


@pytest.fixture(params=FLOWS)
def flow(request, lakehouse):
    """Repeats the test for each of FLOWS, with `lakehouse` and `service` set up for it."""
    chosen = FLOWS[request.param]
    lakehouse.post_hold_seconds = chosen.post_hold_seconds
    return chosen


@pytest.fixture
def service(request, start_service):
    if "flow" in request.fixturenames:
        return start_service(LAKESYNC_REFRESH_API=request.getfixturevalue("flow").api)
    return start_service()


@pytest.fixture
def receiver():
    """Takes callbacks. A service needs its `variables` to send them there."""
    with Receiver() as server:
        yield server
        server.shutdown()
