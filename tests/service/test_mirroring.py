"""A mirrored database can be in sync with its endpoint and no longer replicate."""

import pytest

from harness import failure_of, target_of
from harness.jobs import findings_of
from harness.queueing import run_request
from simulator.errors import fabric_error
from simulator.faults import ALWAYS


@pytest.fixture
def mirror(workspace):
    return workspace.add_item("erp", "MirroredDatabase", ["orders", "returns"], schemas=True)


def sync(service, mirror, **members):
    return run_request(service, workspace=mirror.workspace.id, item=mirror.id, **members)


def test_a_paused_mirror_is_a_finding_on_the_whole_item(service, sim, mirror):
    mirror.mirroring = "Paused"
    assert findings_of(sync(service, mirror)) == []
    assert sim.calls("mirror") == []

    job = sync(service, mirror, verify="onelake")
    assert job["status"] == "succeeded"
    assert findings_of(job) == [(None, "mirror_not_replicating", "Paused")]

    error = failure_of(sync(service, mirror, fail_on_findings=True, tables=["orders"]))
    assert error["code"] == "tables_incompatible"
    assert "erp (mirror_not_replicating Paused)" in error["message"]


def test_a_failed_table_counts_if_it_is_in_scope_and_not_ignored(service, sim, mirror):
    sim.catalog.page_size = 1
    mirror.stopped_tables["dbo.returns"] = "Failed"
    finding = ("dbo.returns", "mirror_not_replicating", "Failed")

    job = sync(service, mirror, fail_on_findings=True)
    assert findings_of(job) == [finding]
    assert "The source is gone." in failure_of(job)["hint"]

    job = sync(service, mirror, fail_on_findings=True, ignore_tables=["ret*"])
    assert (job["status"], findings_of(job)) == ("succeeded", [finding])
    job = sync(service, mirror, fail_on_findings=True, tables=["orders"])
    assert (job["status"], findings_of(job)) == ("succeeded", [])
    assert findings_of(sync(service, mirror, verify="onelake", tables=["returns"])) == [finding]


def test_a_failed_table_is_known_by_the_name_that_has_its_schema_folded_in(service, workspace):
    mirror = workspace.add_item("old", "MirroredDatabase", ["sales_orders"])
    mirror.source_names["sales_orders"] = ("sales", "orders")
    mirror.stopped_tables["sales_orders"] = "Failed"
    findings = [("sales_orders", "mirror_not_replicating", "Failed")]

    job = sync(service, mirror, fail_on_findings=True, tables=["sales_orders"])
    assert (job["status"], findings_of(job)) == ("failed", findings)
    job = sync(service, mirror, fail_on_findings=True, ignore_tables=["sales_orders"])
    assert (job["status"], findings_of(job)) == ("succeeded", findings)


@pytest.mark.parametrize(
    ("status", "code"),
    [(403, "InsufficientPrivileges"), pytest.param(503, "Busy", marks=pytest.mark.heavy)],
)
def test_a_status_that_cannot_be_had_is_a_warning(service, sim, mirror, status, code):
    sim.inject("mirror", fabric_error(status, code), times=ALWAYS)
    job = sync(service, mirror, verify="onelake")
    assert job["status"] == "succeeded"
    assert [each["code"] for each in target_of(job)["warnings"]] == ["mirror_status_unknown"]


def test_a_job_that_fails_on_findings_does_not_pass_without_the_status(service, sim, mirror):
    sim.inject("mirror", fabric_error(403, "InsufficientPrivileges"), times=ALWAYS)
    job = sync(service, mirror, fail_on_findings=True)
    assert (job["status"], job["error"]["code"]) == ("failed", "verification_failed")
