"""A small world with fixed ids, for trying the service by hand."""

IDS = {
    "DEMO_WORKSPACE_ID": "11111111-1111-4111-8111-111111111111",
    "DEMO_LAKEHOUSE_ID": "22222222-2222-4222-8222-222222222222",
    "DEMO_FAILING_LAKEHOUSE_ID": "33333333-3333-4333-8333-333333333333",
    "DEMO_SLOW_LAKEHOUSE_ID": "44444444-4444-4444-8444-444444444444",
}


def build(simulator):
    """Fills the simulator, and returns the tables that should keep getting writes."""
    workspace = simulator.add_workspace("analytics", id=IDS["DEMO_WORKSPACE_ID"])

    gold = workspace.add_lakehouse(
        "gold", ["sales.orders"], id=IDS["DEMO_LAKEHOUSE_ID"], schemas=True, refresh_seconds=1
    )
    gold.add_table("customers", "sales", synced=True)
    gold.add_table("forecast", "sales")

    silver = workspace.add_lakehouse(
        "silver", ["invoices", "returns"], id=IDS["DEMO_FAILING_LAKEHOUSE_ID"], refresh_seconds=1
    )
    silver.tables["returns"].fail("AdalRetryException")

    bronze = workspace.add_lakehouse(
        "bronze", ["events"], id=IDS["DEMO_SLOW_LAKEHOUSE_ID"], refresh_seconds=45
    )
    return [gold.tables["sales.orders"], bronze.tables["events"]]
