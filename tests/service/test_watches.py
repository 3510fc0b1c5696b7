"""Watches look at Delta logs, start jobs for what has changed, and say when they cannot look."""

import json
import time

import pytest

from harness import request_for, wait_until
from harness.credentials import bearer
from harness.metrics import samples_of
from harness.onelake import FORBIDDEN, UNAVAILABLE, lists_log
from harness.queueing import refusal_of, scopes_of
from harness.watches import (
    NEVER,
    await_health,
    await_looks,
    await_rest,
    endpoint_of,
    put_watch,
    watch_of,
)
from simulator.faults import ALWAYS

pytestmark = pytest.mark.store


def test_it_syncs_what_changes_and_nothing_else(service, sim, lakehouse):
    put_watch(service, request_for(lakehouse, labels={"team": "sales"}))
    await_rest(service, lakehouse)
    lakehouse.tables["orders"].write()
    watch = await_rest(service, lakehouse)
    await_looks(service, 2)

    assert (scopes_of(lakehouse.refreshes), sim.sql.queries) == (["all", {"orders"}], [])
    assert service.job(watch["last_job_id"])["labels"] == {"team": "sales", "watch": "gold"}
    endpoint = endpoint_of(service, lakehouse)
    assert (endpoint["health"], endpoint["watched"], endpoint["watches"]) == (
        "healthy",
        True,
        ["gold"],
    )
    wait_until(lambda: watch_of(service)["endpoints"][0]["workspace_name"] == "analytics")
    hours = service.get(f"/endpoints/{lakehouse.endpoint_id}/history?since=1d").json["hours"]
    assert sum(hour["syncs"] for hour in hours) == 2
    assert max(hour["worst_lag_seconds"] for hour in hours) >= 1


def test_looks_that_wait_for_one_worker_all_go_on(start_service, sim, workspace):
    names = [f"table{number}" for number in range(8)]
    slow, busy = workspace.add_lakehouse("slow", names), workspace.add_lakehouse("busy", names)
    service = start_service(LAKESYNC_WORKERS=8, LAKESYNC_ONELAKE_CONCURRENCY=2)
    sim.onelake.delay_seconds = 0.03
    hang = sim.hang("list", 2, lambda call: slow.id in call.query_string and lists_log(call))
    put_watch(service, {"workspace": workspace.name, "lakehouse": "*", **NEVER})
    wait_until(lambda: len(hang.calls) == 2, "two calls of one look")
    since = len(sim.calls("head_blob"))
    wait_until(lambda: any(busy.id in call.path for call in sim.calls("head_blob")[since:]))
    hang.clear()
    await_looks(service, 2)


def test_its_jobs_leave_half_of_the_quota_to_callers(start_service, sim, workspace):
    lakehouses = [workspace.add_lakehouse(f"lake{number}", ["orders"]) for number in range(16)]
    service = start_service(LAKESYNC_QUOTA_PER_MINUTE=20)
    put_watch(service, {"workspace": workspace.name, "lakehouse": "*", "every_seconds": 60})
    wait_until(lambda: samples_of(service).get("quota_waits_total"), "the watch to meet its share")
    calls = sim.calls("refresh", "details", "collection")
    assert len([call for call in calls if call.at < calls[0].at + 50]) <= 10
    assert service.sync(lakehouses[-1])["status"] == "succeeded"


def test_it_never_queries_sql_just_to_look(service, sim, lakehouse):
    put_watch(service, request_for(lakehouse, verify="sql"))
    await_rest(service, lakehouse)
    queries = len(sim.sql.queries)
    await_looks(service, 2)
    assert len(sim.sql.queries) == queries > 0


def test_a_table_that_never_rests_is_synced_by_max_delay(service, lakehouse):
    put_watch(service, request_for(lakehouse, quiet_seconds=86400, max_delay_seconds=2))
    await_rest(service, lakehouse)
    lakehouse.tables["orders"].write()
    await_rest(service, lakehouse)
    assert scopes_of(lakehouse.refreshes) == ["all", {"orders"}]


def test_a_change_that_waits_too_long_is_late_until_any_job_covers_it(service, lakehouse):
    service.sync(lakehouse, verify="onelake")
    put_watch(service, request_for(lakehouse, max_lag_seconds=2, **NEVER))
    await_rest(service, lakehouse)
    lakehouse.tables["orders"].write()

    endpoint = await_health(service, lakehouse, "late")
    assert endpoint["error"]["code"] == "lag_exceeded"
    assert [each["behind_since"] for each in endpoint["tables"]] == [endpoint["behind_since"], None]
    assert samples_of(service)["lag_seconds"] >= 2
    service.sync(lakehouse, verify="onelake")
    assert await_health(service, lakehouse, "healthy")["behind_since"] is None


@pytest.mark.parametrize("is_deleted", [False, True])
def test_setting_it_anew_does_not_restart_the_lag(service, lakehouse, is_deleted):
    service.sync(lakehouse, verify="onelake")
    lakehouse.tables["orders"].write()
    body = request_for(lakehouse, max_lag_seconds=1, **NEVER)
    put_watch(service, body)
    late_since = await_health(service, lakehouse, "late")["health_since"]
    if is_deleted:
        service.send("DELETE", "/watches/gold").reply()
    for every_seconds, status in [(1800, 201 if is_deleted else 200), (3600, 200)]:
        put_watch(service, {**body, "every_seconds": every_seconds}, status)
    wait_until(lambda: watch_of(service)["last_look_at"], "its only look")
    endpoint = endpoint_of(service, lakehouse)
    assert endpoint["health"] == "late"
    assert is_deleted or endpoint["health_since"] == late_since

    put_watch(service, {"address": "analytics/absent"}, 200)
    wait_until(lambda: not endpoint_of(service, lakehouse)["watched"], "gold to be let go")
    assert service.database.execute("SELECT count(*) FROM watched") == "0"


def test_it_survives_a_crash_and_finds_what_it_missed(service, lakehouse):
    put_watch(service, request_for(lakehouse))
    await_rest(service, lakehouse)
    service.kill()
    lakehouse.add_table("new")
    lakehouse.drop_table("returns")
    service.start()
    await_rest(service, lakehouse)
    assert [each["name"] for each in endpoint_of(service, lakehouse)["tables"]] == ["new", "orders"]


def test_a_star_follows_lakehouses_as_they_come_and_go(service, workspace, lakehouse):
    def names():
        return [each["name"] for each in watch_of(service)["endpoints"]]

    put_watch(service, {"address": "analytics/*"})
    await_rest(service, lakehouse)
    silver = workspace.add_lakehouse("silver", ["a"])
    await_rest(service, silver)
    workspace.remove(lakehouse)
    wait_until(lambda: names() == ["silver"], "gold to be let go")
    wait_until(lambda: not endpoint_of(service, lakehouse), "gold to be forgotten")
    wait_until(lambda: watch_of(service)["status"] == "watching")


def test_it_backs_off_a_failing_table_and_serves_the_others(service, lakehouse):
    orders, returns = lakehouse.tables.values()
    orders.fail("AdalRetryException")
    put_watch(service, request_for(lakehouse))
    await_health(service, lakehouse, "failing")
    wait_until(lambda: watch_of(service)["endpoints"][0]["retry_at"], "a retry to be planned")
    version = returns.write()
    wait_until(lambda: returns.has_reached(version), "the sound table to be synced")
    orders.heal()
    await_health(service, lakehouse, "healthy")
    assert lakehouse.caught_up()


@pytest.mark.parametrize("trouble", ["refused", "one_table", "unavailable", "hung"])
def test_one_that_cannot_look_is_not_healthy(service, sim, lakehouse, trouble):
    max_lag = 2 if trouble in ("unavailable", "hung") else 86400  # A refusal counts at once.
    put_watch(service, {"address": "analytics/gold", "max_lag_seconds": max_lag})
    await_rest(service, lakehouse)

    def is_hit(call):
        return trouble != "one_table" or "returns" in call.path + call.query_string

    answer = UNAVAILABLE if trouble == "unavailable" else FORBIDDEN
    faults = [
        sim.hang(route) if trouble == "hung" else sim.inject(route, answer, ALWAYS, is_hit)
        for route in ("list", "head_blob")
    ]
    # An earlier look that is merely slow also makes it unknown, but only until that look ends.
    wait_until(lambda: any(fault.calls for fault in faults), "a look to meet the trouble")
    assert await_health(service, lakehouse, "unknown")["error"]["code"] == "cannot_look"
    watch = watch_of(service)
    assert (watch["status"], watch["error"]["message"][:15]) == ("cannot_look", "analytics/gold:")
    assert samples_of(service)["watches_cannot_look"] == 1

    for fault in faults:
        fault.clear()
    if trouble != "unavailable":  # Which is asked again only after a back-off.
        await_health(service, lakehouse, "healthy")


def test_a_stopped_mirror_is_not_healthy(service, workspace):
    mirror = workspace.add_item("crm", "MirroredDatabase")
    mirror.add_table("accounts")
    put_watch(service, {"address": "analytics/crm", "max_lag_seconds": 1})
    await_rest(service, mirror)
    mirror.mirroring = "Paused"
    wait_until(lambda: (watch_of(service)["error"] or {}).get("code") == "mirror_not_replicating")
    assert "Paused" in await_health(service, mirror, "unknown")["error"]["message"]
    mirror.mirroring = "Running"
    await_health(service, mirror, "healthy")


def test_with_fail_on_findings_a_finding_makes_the_endpoint_fail(service, lakehouse):
    lakehouse.add_table("events", columns={"id": "long", "at": "timestamp_ntz"})
    put_watch(service, request_for(lakehouse, fail_on_findings=True))
    assert await_health(service, lakehouse, "failing")["error"]["code"] == "tables_incompatible"
    lakehouse.drop_table("events")
    await_health(service, lakehouse, "healthy")


def test_a_canceled_job_is_made_up_for_after_a_gap(service, lakehouse):
    lakehouse.hold()
    put_watch(service, request_for(lakehouse))
    job_id = wait_until(lambda: watch_of(service)["last_job_id"])
    assert service.post(f"/jobs/{job_id}/cancel").status == 200
    wait_until(lambda: watch_of(service)["endpoints"][0]["retry_at"], "a retry to be planned")
    lakehouse.release()
    assert await_rest(service, lakehouse)["last_job_id"] != job_id


def test_watches_leave_a_slot_to_callers(start_service, workspace):
    service = start_service(LAKESYNC_WORKSPACE_CONCURRENCY=2)
    items = [workspace.add_lakehouse(f"lake{n}", ["t"], post_hold_seconds=0) for n in range(3)]
    for item in items:
        item.hold()
    put_watch(service, {"address": "analytics/*"})
    parked = "SELECT count(*) FROM refreshes WHERE stage = 'parked'"
    wait_until(lambda: service.database.execute(parked) == "2", "two refreshes to wait")
    wait_until(lambda: any(item.running for item in items))

    waiting = next(item for item in items if not item.running)
    waiting.release()
    assert service.sync(waiting)["status"] == "succeeded"


def test_a_misspelt_name_is_told_and_found_once_it_exists(service, workspace, lakehouse):
    put_watch(service, {"address": "analytics/glod"})
    error = wait_until(lambda: watch_of(service)["error"])
    assert (error["code"], watch_of(service)["status"]) == ("item_not_found", "cannot_look")
    await_rest(service, workspace.add_lakehouse("glod", ["a"]))


def test_the_same_watch_again_changes_nothing_and_deleting_ends_it(service, lakehouse):
    body = request_for(lakehouse)
    created_at = put_watch(service, body)["created_at"]
    await_rest(service, lakehouse)
    assert put_watch(service, body, status=200)["created_at"] == created_at
    assert service.send("DELETE", "/watches/gold").reply().status == 200
    assert service.get("/watches").json == {"watches": []}
    assert not endpoint_of(service, lakehouse)["watched"]
    tasks = "SELECT count(*) FROM task_queue WHERE id LIKE 'watch/%' OR id LIKE 'look/%'"
    assert service.database.execute(tasks) == "0"


def test_bad_watches_are_refused_with_the_cause(service, lakehouse):
    def refusal(name="gold", **members):
        body = request_for(lakehouse, **members)
        return refusal_of(service.send("PUT", f"/watches/{name}", body).reply())

    assert "name" in refusal("a.b")
    assert "every_seconds" in refusal(every_seconds=0)
    assert "quiet_seconds" in refusal(quiet_seconds=86401)
    assert "recreate_tables" in refusal(recreate_tables=True)
    assert "verify" in refusal(verify="fabric")
    assert "label" in refusal(labels={"watch": "mine"})


def test_a_watch_ends_at_its_callers_rights_also_after_they_change(start_service, sim, lakehouse):
    other = sim.add_workspace("other")
    keys = {name: f"{name}-key-0123456789-abcdefghijklmnopqrst" for name in ("own", "far", "plain")}

    def callers(own):
        rights = {"own": (own, "watch"), "far": (other, "watch"), "plain": (own, "sync")}
        return json.dumps(
            [
                {"name": name, "key": keys[name], "workspaces": [workspace.id], "allow": [allow]}
                for name, (workspace, allow) in rights.items()
            ]
        )

    service = start_service(LAKESYNC_CALLERS=callers(lakehouse.workspace))
    service.headers = bearer(keys["own"])
    put_watch(service, request_for(lakehouse))
    await_rest(service, lakehouse)
    assert service.get("/watches", bearer(keys["plain"])).status == 403
    assert service.get("/watches", bearer(keys["far"])).json == {"watches": []}
    assert service.send("DELETE", "/watches/gold", None, bearer(keys["far"])).reply().status == 404
    taken = service.send("PUT", "/watches/gold", {"address": "other/*"}, bearer(keys["far"]))
    assert taken.reply().status == 403

    assert service.stop() == 0
    lakehouse.tables["orders"].write(at=time.time() - 60)
    service.start(LAKESYNC_CALLERS=callers(other))
    assert wait_until(lambda: watch_of(service)["error"])["code"] == "forbidden"
    assert (watch_of(service)["endpoints"], len(lakehouse.refreshes)) == ([], 1)


@pytest.mark.parametrize(
    "damage", ["watches SET state", "watches SET request", "watched SET state"]
)
def test_a_damaged_row_is_rebuilt_or_told(service, lakehouse, damage):
    put_watch(service, request_for(lakehouse))
    await_rest(service, lakehouse)
    assert service.stop() == 0
    service.database.execute(f"UPDATE {damage} = 'damage'")
    lakehouse.tables["orders"].write()
    service.start()
    if damage.startswith("watches"):
        await_health(service, lakehouse, "unknown")
        assert watch_of(service)["error"]["code"] == "store_damaged"
        put_watch(service, request_for(lakehouse), status=200)
    await_rest(service, lakehouse)
