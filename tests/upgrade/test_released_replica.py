"""A replica of the release with schema 1 is still up while this build migrates its database."""

import pytest

from harness import outcomes_of, request_for, wait_until
from harness.queueing import occupy
from upgrade.released import start_released


@pytest.fixture
def old(new_service, new_database):
    return start_released(new_service(database=new_database()))


def rows_of(database):
    """All but the counters, to which /readyz writes."""
    names = database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").split()
    return {
        name: database.execute(f"SELECT t::text FROM {name} t ORDER BY 1")
        for name in names
        if name != "counters"
    }


def test_a_refresh_that_it_had_under_way_gives_no_false_green(old, start_service, lakehouse):
    lakehouse.tables["orders"].fail(times=1, then_not_run=True)
    job_id = occupy(old, lakehouse)

    new = start_service(database=old.database)
    lakehouse.release()  # Only the old replica hears of the failure, and it cannot store that.

    assert outcomes_of(new.finished(job_id))["orders"] == "stale"
    assert old.job(job_id)["status"] == "failed"
    assert old.get(f"/jobs/{job_id}/result").status == 424
    assert new.sync(lakehouse)["status"] == "failed"


def test_it_takes_no_job_and_changes_nothing(old, start_service, sim, workspace, lakehouse):
    lakehouse.tables["orders"].fail(times=1, then_not_run=True)
    ended = old.sync(lakehouse)
    silver = workspace.add_lakehouse("silver", ["invoices"])
    new = start_service(database=old.database)
    running = occupy(new, silver)
    assert new.stop() == 0
    before, refreshes = rows_of(old.database), len(sim.calls("refresh"))

    assert old.post("/sync", request_for(lakehouse)).status == 503
    assert old.post(f"/jobs/{running}/cancel").status == 503
    assert old.job(ended["id"]) == ended
    looks = len(old.logs(message="cannot look for work"))
    wait_until(lambda: len(old.logs(message="cannot look for work")) > looks, "it to look for work")

    assert (rows_of(old.database), len(sim.calls("refresh"))) == (before, refreshes)
    silver.release()
    assert new.start().finished(running)["status"] == "succeeded"
    assert outcomes_of(new.sync(lakehouse))["orders"] == "failed"


def test_it_does_not_start_again(old, start_service):
    start_service(database=old.database)
    assert old.stop() == 0
    with pytest.raises(AssertionError, match="newer than this lakesync knows"):
        start_released(old)


def test_it_does_not_serve_a_compressed_job(old, start_service, workspace):
    large = workspace.add_lakehouse("large", [f"table_{number}" for number in range(100)])
    job_id = start_service(database=old.database).sync(large)["id"]
    assert [old.get(path).status for path in (f"/jobs/{job_id}/result", "/jobs")] == [503, 503]
