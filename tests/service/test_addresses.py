"""What people paste or mistype: addresses, other kinds of item, accents and near names."""

import base64
import unicodedata
import uuid

import pytest

from harness import failure_of, outcomes_of, target_of
from harness.queueing import run_request

ONELAKE = "onelake.dfs.fabric.microsoft.com"


def sql_host(workspace):
    part = base64.b32encode(uuid.UUID(workspace.id).bytes_le).decode().rstrip("=").lower()
    return f"{'a' * 26}-{part}.datawarehouse.fabric.microsoft.com"


def addresses_of(item):
    portal = f"https://app.fabric.microsoft.com/groups/{item.workspace.id}"
    return [
        "analytics/gold",
        "analytics.Workspace/gold.Lakehouse",
        f"{portal}/lakehouses/{item.id}?experience=fabric-developer",
        f"{portal}/mirroredwarehouses/{item.endpoint_id}",
        f"abfss://{item.workspace.id}@{ONELAKE}/{item.id}/Tables",
        f"Server={sql_host(item.workspace)};Database=gold;Password=hunter2",
    ]


@pytest.mark.parametrize("member", ["address", "lakehouse_id"])
def test_every_form_reaches_the_same_endpoint(service, workspace, lakehouse, member):
    beside = {"workspace_id": workspace.id} if member == "lakehouse_id" else {}
    for address in addresses_of(lakehouse):
        lakehouse.tables["orders"].write()
        more = {} if address.startswith("analytics") else beside
        job = run_request(service, **{member: address}, **more)
        assert target_of(job)["sql_endpoint_id"] == lakehouse.endpoint_id, address
        assert lakehouse.caught_up()
        assert "hunter2" not in str(job)


def test_targets_may_be_addresses_and_a_path_sets_the_table(service, sim, lakehouse):
    mirror = sim.add_workspace("crm").add_item("sales", "MirroredDatabase", ["t"])
    path = f"https://{ONELAKE}/analytics/gold.Lakehouse/Tables/orders"
    first, second = run_request(service, targets=[path, "crm/sales"])["targets"]
    assert [table["name"] for table in first["tables"]] == ["orders"]
    assert (second["item_id"], second["status"]) == (mirror.id, "succeeded")


@pytest.mark.parametrize("by", ["name", "id"])
@pytest.mark.parametrize(
    ("kind", "advice"), [("Warehouse", "its own writes"), ("MirroredDatabase", "as item")]
)
def test_another_kind_of_item_is_told_what_it_is(service, workspace, by, kind, advice):
    item = workspace.add_item("sales", kind)
    error = failure_of(run_request(service, workspace="analytics", lakehouse=getattr(item, by)))
    assert error["code"] == "item_not_found"
    assert f'"sales" is a {kind}, not a lakehouse' in error["message"]
    assert advice in error["hint"]


def test_an_endpoints_id_and_a_lakehouses_are_told_apart(service, lakehouse):
    error = failure_of(service.sync(lakehouse, lakehouse_id=lakehouse.endpoint_id))
    assert '"gold" is a SQLEndpoint' in error["message"]
    assert "as sql_endpoint" in error["hint"]
    error = failure_of(run_request(service, workspace="analytics", sql_endpoint=lakehouse.id))
    assert '"gold" is a Lakehouse' in error["message"]


@pytest.mark.parametrize(("stored", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_match_in_either_form(service, sim, stored, typed):
    names = "Société données café brûlé"
    workspace, name, table, scratch = unicodedata.normalize(stored, names).split()
    lakehouse = sim.add_workspace(workspace).add_lakehouse(name, [table, scratch])
    lakehouse.tables[scratch].fail("AdalRetryException")
    given = unicodedata.normalize(typed, names).split()
    body = {"workspace": given[0], "lakehouse": given[1], "verify": "onelake"}

    assert outcomes_of(run_request(service, **body, tables=[given[2]])) == {table: "refreshed"}
    assert run_request(service, **body, ignore_tables=[given[3]])["status"] == "succeeded"


def test_a_table_is_not_judged_by_its_twin_in_the_other_form(service, workspace):
    composed, decomposed = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))
    lakehouse = workspace.add_lakehouse("gold", [composed, decomposed])
    lakehouse.tables[decomposed].fail("AdalRetryException")
    assert outcomes_of(service.sync(lakehouse, tables=[decomposed])) == {decomposed: "failed"}
    assert service.sync(lakehouse, ignore_tables=[composed])["status"] == "failed"


@pytest.mark.parametrize(
    ("given", "ending"),
    [
        ("orders", '(missing; did you mean "eu.orders" or "sales.orders"?)'),
        ("sale.ordres", '(missing; did you mean "sales.orders"?)'),
        ("invoices", "(missing)"),
    ],
)
def test_a_misspelt_table_gets_the_near_ones(service, workspace, given, ending):
    lakehouse = workspace.add_lakehouse("gold", ["returns"], schemas=True)
    for schema in ("sales", "eu"):
        lakehouse.add_table("orders", schema)
    assert failure_of(service.sync(lakehouse, tables=[given]))["message"].endswith(ending)
