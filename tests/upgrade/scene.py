"""The workspace that the dumps were recorded in. It has the same ids each time."""

import uuid

LAKEHOUSES = [
    "healthy",
    "failing",
    "lost_report",
    "resolving",
    "preparing",
    "polled",
    "interrupted",
    "verifying",
    "behind",
]
RECEIVER = "{receiver}"  # Stands for the callback's URL in a dump.
REPEATABLE = {"Idempotency-Key": "nightly"}
DAY_SECONDS = 24 * 60 * 60


def id_of(name):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def build(sim, began):
    """Lakehouses by name. In each, `orders` was written a minute before `began` and is behind."""
    workspace = sim.add_workspace("analytics", id=id_of("analytics"))
    lakehouses = {}
    for name in LAKEHOUSES:
        lakehouse = workspace.add_lakehouse(name, id=id_of(name), endpoint_id=id_of(f"{name} sql"))
        for table in ("orders", "idle"):
            lakehouse.add_table(table, at=began - 7200).catch_up(at=began - 3600)
        lakehouse.tables["orders"].write(at=began - 60)
        lakehouses[name] = lakehouse
    for name in ("verifying", "behind"):
        lakehouses[name].engine = "V2"
    lakehouses["behind"].tables["orders"].pretends = True
    return lakehouses
