"""`lakesync sync` on its own: what it remembers between runs, and how far it checks."""

import json

import pytest

from harness import outcomes_of, tables_of, target_of
from harness.onelake import FORBIDDEN
from simulator.faults import ALWAYS

SYNC = ("sync", "analytics", "gold")


@pytest.fixture
def cli(new_service):
    """Has a service's variables, LAKESYNC_DATABASE among them."""
    return new_service()


@pytest.fixture
def failing_once(lakehouse):
    lakehouse.tables["orders"].fail(times=1, then_not_run=True)


def run(cli, *flags, **variables):
    result = cli.run(*SYNC, "--json", *flags, **variables)
    return result.returncode, json.loads(result.stdout)


def test_without_a_database_a_second_run_fails_too(cli, failing_once):
    assert run(cli)[0] == 1
    code, job = run(cli)
    assert (code, outcomes_of(job)["orders"]) == (1, "stale")
    assert list(cli.directory.iterdir()) == []


def test_without_a_database_it_warns_if_onelake_refuses(cli, sim, lakehouse):
    lakehouse.add_table("idle", synced=True)
    for route in ("list", "get_blob"):
        sim.inject(route, FORBIDDEN, ALWAYS)
    code, job = run(cli)
    assert (code, {each["code"] for each in target_of(job)["warnings"]}) == (
        0,
        {"freshness_unknown"},
    )


@pytest.mark.store
def test_with_a_database_it_remembers_the_failure(cli, failing_once):
    for _ in range(2):
        code, job = run(cli, "--database", cli.database.location)
        assert (code, outcomes_of(job)["orders"]) == (1, "failed")


@pytest.mark.store
def test_it_leaves_a_services_database_alone(service, lakehouse):
    job = service.sync(lakehouse)

    refused = service.run(*SYNC, "--database", service.database.location)

    assert (refused.returncode, refused.stdout) == (1, "")
    assert "holds the jobs of a service" in refused.stderr
    assert "--server" in refused.stderr
    assert service.run(*SYNC).returncode == 0, "the variable alone must not count"
    assert [each["id"] for each in service.get("/jobs").json["jobs"]] == [job["id"]]


@pytest.mark.parametrize(
    ("flags", "evidence"), [((), "consistent"), (("--verify", "fabric"), "reported")]
)
def test_the_flag_wins_over_the_variable(cli, lakehouse, flags, evidence):
    _, job = run(cli, *flags, LAKESYNC_VERIFY="onelake")
    assert tables_of(job)["orders"]["evidence"] == evidence


def test_the_report_shows_unverified_tables_and_what_the_endpoint_serves(cli, lakehouse):
    result = cli.run(*SYNC, "--min-evidence", "verified")
    assert result.returncode == 1
    assert "  orders   unverified  visible  " in result.stdout
    assert "2 tables, 2 unverified" in result.stdout

    lakehouse.engine = "V2"
    version = lakehouse.tables["orders"].write()
    result = cli.run(*SYNC, "--min-evidence", "verified")
    assert result.returncode == 0
    assert f"(engine V2, serves version {version})" in result.stdout
