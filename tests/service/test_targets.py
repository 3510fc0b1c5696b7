"""Jobs of several endpoints: `targets` and "*"."""

import pytest

from harness import failure_of, wait_until
from harness.queueing import run_request, scopes_of

pytestmark = pytest.mark.store


def statuses_of(job):
    return {target["name"]: target["status"] for target in job["targets"]}


def test_targets_take_their_defaults_from_beside_them(service, sim, lakehouse):
    other = sim.add_workspace("finance").add_item("ledger", "MirroredDatabase", ["a", "b"])
    targets = [{"lakehouse": "gold"}, {"workspace": "finance", "item": "ledger", "tables": ["a"]}]

    job = run_request(service, workspace="analytics", tables=["orders"], targets=targets)

    assert list(statuses_of(job).items()) == [("gold", "succeeded"), ("ledger", "succeeded")]
    assert scopes_of(lakehouse.refreshes + other.refreshes) == [{"orders"}, {"a"}]
    assert (job["summary"]["targets"], job["summary"]["refreshed"]) == (2, 2)


def test_a_failed_target_stops_no_other_and_the_first_error_is_the_jobs(service, lakehouse):
    lakehouse.hold()
    targets = [{"lakehouse": "gold"}, {"lakehouse": "tin"}, {"workspace": "x", "lakehouse": "y"}]
    job_id = service.post("/sync", {"workspace": "analytics", "targets": targets}).json["id"]
    midway = {"gold": "running", "tin": "failed", "y": "failed"}
    wait_until(lambda: statuses_of(service.job(job_id)) == midway)
    assert service.job(job_id)["status"] == "running"
    lakehouse.release()

    job = service.finished(job_id)

    assert failure_of(job)["code"] == "item_not_found"
    assert statuses_of(job)["gold"] == "succeeded"
    assert lakehouse.caught_up()


@pytest.mark.parametrize(
    ("member", "names"),
    [
        ("lakehouse", {"gold", "silver"}),
        ("item", {"gold", "silver", "mirror", "database"}),
        ("sql_endpoint", {"gold", "silver", "mirror", "database"}),
    ],
)
def test_a_star_is_all_of_the_kind(service, sim, workspace, lakehouse, member, names):
    sim.catalog.page_size = 1
    workspace.add_lakehouse("silver", ["t"])
    workspace.add_item("mirror", "MirroredDatabase", ["t"])
    workspace.add_item("database", "SQLDatabase", ["t"])
    workspace.add_item("notes", "Notebook")
    workspace.add_item("depot", "Warehouse")

    job = run_request(service, workspace="analytics", **{member: "*"})

    assert statuses_of(job) == dict.fromkeys(names, "succeeded")
    assert {item.name for item in workspace.items.values() if item.refreshes} == names


def test_a_star_sees_a_lakehouse_made_since_the_last_job(service, workspace, lakehouse):
    service.sync(lakehouse, lakehouse_id="*")
    new = workspace.add_lakehouse("new", ["t"])
    assert service.sync(lakehouse, lakehouse_id="*")["summary"]["targets"] == 2
    assert new.caught_up()


def test_a_star_does_not_pass_over_a_lakehouse_without_an_endpoint(service, workspace, lakehouse):
    workspace.add_lakehouse("broken", ["t"], provisioning="Failed")
    job = service.sync(lakehouse, lakehouse_id="*")
    assert failure_of(job)["code"] == "endpoint_unavailable"
    assert statuses_of(job) == {"gold": "succeeded", "broken": "failed"}


def test_a_star_in_an_empty_workspace_is_no_success(service, workspace):
    job = run_request(service, workspace=workspace.id, lakehouse="*")
    assert failure_of(job)["code"] == "item_not_found"
