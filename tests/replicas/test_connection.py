"""Reaching PostgreSQL: signing in, and what is said when that fails."""

import subprocess
import time

import pytest

from harness import request_for, wait_until
from harness.databases import PostgresDatabase
from harness.postgres import HOST, PASSWORD, USER, Postgres
from harness.process import BINARY
from simulator.entra import POSTGRESQL
from simulator.faults import Response


def test_the_store_suite_passes(new_database):
    suite = BINARY.parent / "tests" / "test_store_store"
    result = subprocess.run([suite, new_database().location], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://{user}:wrong-secret@{address}/postgres", "password authentication failed"),
        ("postgresql://{user}:{password}@{address}/absent", '"absent" does not exist'),
        ("postgresql://{user}:wrong-secret@{host}:1/postgres", "Connection refused"),
        ("postgresql://{user}:wrong@secret@{address}/postgres", "percent-encoded"),
        ("postgresql://{user}:wrong/secret@{address}/postgres", "percent-encoded"),
        ("postgresql://{user}:wrong%secret@{address}/postgres", "percent-encoded"),
        ("mysql://{user}:wrong-secret@{address}/postgres", "a file or a postgresql:// URL"),
    ],
)
def test_a_bad_url_stops_start_up_and_is_not_quoted(new_service, postgres, url, cause):
    url = url.format(user=USER, password=PASSWORD, host=HOST, address=f"{HOST}:{postgres.port}")

    result = new_service().run("serve", LAKESYNC_DATABASE=url)

    assert result.returncode == 1
    assert "LAKESYNC_DATABASE" in result.stderr
    assert cause in result.stderr
    assert "secret" not in result.stderr
    assert PASSWORD not in result.stderr


def test_a_database_that_cannot_hold_every_name_is_refused(new_service, postgres):
    database = PostgresDatabase(postgres, options="ENCODING LATIN1 TEMPLATE template0")
    result = new_service(database=database).run("serve")
    assert result.returncode == 1
    assert "UTF8" in result.stderr


def test_bytes_that_are_not_text_never_reach_the_database(
    start_service, new_database, sim, lakehouse
):
    service = start_service(database=new_database())
    headers = {
        "RequestId": "\xff\xfe",
        "x-ms-operation-id": "\xc3",
        "x-ms-public-api-error-code": "\xe9",
    }
    sim.inject("refresh", Response(403, b"\xff denied \xe2\x82", headers))

    reply = service.post("/sync?wait=60", request_for(lakehouse), {"X-Forwarded-Proto": "\xff"})

    assert (reply.status, reply.json["error"]["code"]) == (424, "permission_denied")
    assert not service.logs(level="error")


@pytest.fixture(scope="module")
def tls_server():
    """Takes the password in clear text inside TLS, as Azure takes a token."""
    with Postgres(tls=True) as server:
        yield server


@pytest.fixture
def signing_in(new_service, tls_server, sim):
    """A service set to use Entra, and a server that takes the newest token for PostgreSQL."""
    issue = sim.entra.issue

    def issue_and_admit(audience, *rest):
        grant = issue(audience, *rest)
        if audience == POSTGRESQL:
            tls_server.execute(f"ALTER USER {USER} PASSWORD '{grant.token}'")
        return grant

    sim.entra.issue = issue_and_admit
    database = PostgresDatabase(tls_server)
    return new_service(
        database=database,
        LAKESYNC_DATABASE=tls_server.url(database.name, password=None),
        LAKESYNC_DATABASE_AUTH="entra",
        LAKESYNC_CA_FILE=tls_server.certificate,
    )


def test_each_new_connection_has_a_token_that_is_still_good(signing_in, sim, lakehouse):
    def tokens():
        return [each for each in list(sim.entra.grants.values()) if each.audience == POSTGRESQL]

    sim.entra.token_seconds = 2
    service = signing_in.start()
    before = len(tokens())

    expired_at = time.time() + 2
    wait_until(lambda: time.time() > expired_at, "the token to run out")
    service.database.server.execute(f"ALTER USER {USER} PASSWORD NULL")
    sim.entra.token_seconds = 3600  # Only the newest is admitted, so one more must be the last.
    service.database.server.execute(
        f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '{USER}'"
    )

    wait_until(lambda: service.get("/readyz").status == 200)
    assert len(tokens()) > before
    assert service.sync(lakehouse)["status"] == "succeeded"


def test_a_token_goes_only_to_a_verified_server(signing_in):
    result = signing_in.run("serve", LAKESYNC_CA_FILE=None)
    assert result.returncode == 1
    assert "certificate verify failed" in result.stderr
