"""A small world with fixed ids, for trying the service by hand."""

import random
import threading

IDS = {
    "DEMO_WORKSPACE_ID": "11111111-1111-4111-8111-111111111111",
    "DEMO_LAKEHOUSE_ID": "22222222-2222-4222-8222-222222222222",
    "DEMO_FAILING_LAKEHOUSE_ID": "33333333-3333-4333-8333-333333333333",
    "DEMO_SLOW_LAKEHOUSE_ID": "44444444-4444-4444-8444-444444444444",
}


def build(simulator):
    """Fills the simulator, and returns the tables that should keep getting writes."""
    busy_tables = [*_add_analytics(simulator), *_add_operations(simulator)]
    threading.Thread(target=_vary_durations, args=(simulator.world,), daemon=True).start()
    return busy_tables


def _add_analytics(simulator):
    workspace = simulator.add_workspace("analytics", id=IDS["DEMO_WORKSPACE_ID"])

    gold = workspace.add_lakehouse(
        "gold", ["sales.orders"], id=IDS["DEMO_LAKEHOUSE_ID"], schemas=True, refresh_seconds=1
    )
    gold.add_table("customers", "sales", synced=True)
    gold.add_table("forecast", "sales")

    silver = workspace.add_lakehouse(
        "silver", ["invoices", "returns"], id=IDS["DEMO_FAILING_LAKEHOUSE_ID"], refresh_seconds=1
    )
    silver.add_table("products", synced=True)
    silver.tables["returns"].fail("AdalRetryException")

    bronze = workspace.add_lakehouse(
        "bronze", ["events"], id=IDS["DEMO_SLOW_LAKEHOUSE_ID"], refresh_seconds=45
    )
    return [gold.tables["sales.orders"], silver.tables["invoices"], bronze.tables["events"]]


def _add_operations(simulator):
    workspace = simulator.add_workspace("operations", id="5e7a90c4-5555-4555-8555-555555555555")
    items = [
        workspace.add_lakehouse("finance", ["ledger", "budgets", "rates"], refresh_seconds=1.5),
        workspace.add_lakehouse("logistics", ["shipments", "depots"], refresh_seconds=0.8),
        workspace.add_item("crm", "MirroredDatabase", ["accounts", "leads"], refresh_seconds=0.5),
    ]
    # The SQL endpoint has no type for paid_at, and leaves the column out without a word.
    items[0].add_table("payments", columns={"id": "long", "paid_at": "timestamp_ntz"})
    return [next(iter(item.tables.values())) for item in items]


def _vary_durations(world):
    """Lets each item's refreshes take a little more or less than they usually do."""
    usual_seconds = {item: item.refresh_seconds for item in world.items()}
    while not world.wait(lambda: world.closed, seconds=1):
        for item, seconds in usual_seconds.items():
            item.refresh_seconds = seconds + random.triangular(-0.4, 1, -0.2)
