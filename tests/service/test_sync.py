"""`succeeded` means that the endpoint has caught up, by the simulator's own truth."""

import pytest

from harness import outcomes_of, target_of, wait_until


@pytest.mark.store
def test_a_sync_brings_the_endpoint_up_to_date(flow, sim, service, lakehouse):
    lakehouse.add_table("customers", synced=True)
    lakehouse.add_table("forecast")
    assert not lakehouse.caught_up()

    job = service.sync(lakehouse)

    assert job["status"] == "succeeded"
    assert lakehouse.caught_up()
    assert outcomes_of(job) == {
        "orders": "refreshed",
        "returns": "refreshed",
        "forecast": "refreshed",
        "customers": "unchanged",
    }
    assert [call.route for call in sim.calls("refresh", "legacy_refresh")] == [flow.start]


def test_a_job_does_not_end_before_its_refresh(flow, service, lakehouse):
    lakehouse.hold()
    job_id = service.submit(lakehouse)
    wait_until(lambda: lakehouse.running)

    job = service.job(job_id, wait=1)
    assert (job["status"], target_of(job)["stage"]) == ("running", "refreshing")

    lakehouse.release()
    assert service.finished(job_id)["status"] == "succeeded"
    assert lakehouse.caught_up()


def test_a_job_is_not_served_by_a_refresh_that_began_before_it(flow, service, lakehouse):
    lakehouse.hold()
    first = service.submit(lakehouse)
    early_refresh = wait_until(lambda: lakehouse.running)
    lakehouse.tables["orders"].write()
    second = service.submit(lakehouse)

    early_refresh.finish()
    assert service.finished(first)["status"] == "succeeded"
    wait_until(lambda: lakehouse.running, "a second refresh")
    assert service.job(second)["status"] == "running"

    lakehouse.release()
    assert service.finished(second)["status"] == "succeeded"
    assert lakehouse.caught_up()
    assert lakehouse.conflicts == 0


def test_a_job_is_not_served_by_somebody_elses_refresh(flow, service, lakehouse):
    outsider = lakehouse.lock_from_outside()
    lakehouse.tables["orders"].write()
    job_id = service.submit(lakehouse)
    wait_until(lambda: lakehouse.conflicts)

    outsider.finish()

    assert service.finished(job_id)["status"] == "succeeded"
    assert lakehouse.caught_up()


def test_each_sync_sees_the_writes_before_it(service, sim, lakehouse):
    for _ in range(3):
        lakehouse.tables["orders"].write()
        assert service.sync(lakehouse)["status"] == "succeeded"
        assert lakehouse.caught_up()
    assert len(sim.calls("details")) == 1, "the endpoint's id is looked up once"


def test_a_held_refresh_does_not_delay_another_lakehouse(service, workspace, lakehouse):
    lakehouse.hold()
    held = service.submit(lakehouse)
    wait_until(lambda: lakehouse.running)
    other = workspace.add_lakehouse("silver", ["invoices"])

    assert service.sync(other)["status"] == "succeeded"
    assert other.caught_up()
    assert service.job(held)["status"] == "running"


def test_an_empty_lakehouse_succeeds(flow, service, lakehouse):
    lakehouse.tables.clear()
    job = service.sync(lakehouse)
    assert (job["status"], outcomes_of(job)) == ("succeeded", {})
    assert len(lakehouse.refreshes) == 1


@pytest.mark.store
def test_tables_keep_their_schemas_and_odd_names(service, workspace):
    names = ["dbo.orders", "sales.orders", "sales.Größe 日本", 'sales.say "when"']
    lakehouse = workspace.add_lakehouse("gold", names, schemas=True)
    assert outcomes_of(service.sync(lakehouse)) == dict.fromkeys(names, "refreshed")


def test_a_new_endpoint_is_awaited(service, sim, lakehouse):
    lakehouse.provisioning = "InProgress"
    job_id = service.submit(lakehouse)
    wait_until(lambda: any(call.response for call in sim.calls("details")))

    lakehouse.provisioning = "Success"

    assert service.finished(job_id)["status"] == "succeeded"
    assert lakehouse.caught_up()


def test_a_plain_sync_asks_for_all_tables_and_rebuilds_none(service, sim, lakehouse):
    service.sync(lakehouse)
    [call] = sim.calls("refresh")
    assert "tables" not in call.json
    assert not call.json.get("recreateTables")
