"""One team's bad night. Each function returns when it has begun, with the jobs that it holds up."""

from simulator.faults import ALWAYS

from .waiting import wait_until

OTHER_TENANT = "7e000000-0000-4000-8000-000000000002"


def spread_lakehouses(sim, count, **options):
    """Each in a workspace of its own."""
    workspaces = [sim.add_workspace(f"team{number}") for number in range(count)]
    return [each.add_lakehouse("gold", ["orders"], **options) for each in workspaces]


def _crowd(service, item, count, hang, **members):
    ids = [service.submit(item, **members) for _ in range(count)]
    wait_until(lambda: hang.calls, "a call to hang")
    return ids


def hung_onelake_item(sim, service, count):
    [item] = spread_lakehouses(sim, 1)
    hang = sim.hang("list", ALWAYS, lambda call: item.workspace.id in call.path)
    return _crowd(service, item, count, hang, verify="onelake")


def hung_look_up(sim, service, count):
    [item] = spread_lakehouses(sim, 1)
    return _crowd(service, item, count, sim.hang("details", ALWAYS, lambda c: item.id in c.path))


def hung_sign_in(sim, service, count):
    """The service must list OTHER_TENANT."""
    item = sim.add_workspace("abroad", OTHER_TENANT).add_lakehouse("gold", ["orders"])
    hang = sim.hang("token", ALWAYS, lambda call: OTHER_TENANT in call.path)
    return _crowd(service, item, count, hang, tenant_id=OTHER_TENANT)


def hung_polls(sim, service, count):
    hang = sim.hang("operation", count)
    ids = [service.submit(item) for item in spread_lakehouses(sim, count, post_hold_seconds=0)]
    wait_until(lambda: len(hang.calls) == count, "the polls to hang")
    return ids


def hung_sql_endpoints(sim, service, count):
    hang = sim.hang("sql", count, lambda call: b"tools/call" in call.body)
    ids = [service.submit(item, verify="sql") for item in spread_lakehouses(sim, count)]
    wait_until(lambda: len(hang.calls) == count, "the queries to hang")
    return ids


def held_posts(sim, service, count):
    items = spread_lakehouses(sim, count)
    for item in items:
        item.hold()
    ids = [service.submit(item) for item in items]
    wait_until(lambda: all(item.running for item in items), "the refreshes to begin")
    return ids


def unknown_request(kind, workspace, number):
    """The body of a POST /sync for something that is not there. `kind` is one of UNKNOWN."""
    unknown = f"{number:08}-0000-4000-8000-000000000000" if "id" in kind else f"absent{number}"
    if "workspace" in kind:
        return {"workspace": unknown, "lakehouse": unknown}
    return {"workspace": workspace.id, "lakehouse": unknown}


UNKNOWN = ("lakehouse names", "lakehouse ids", "workspace names", "workspace ids")
