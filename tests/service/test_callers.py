"""Each caller in LAKESYNC_CALLERS is held to its workspaces, tenants and permissions."""

import base64
import json

import pytest

from harness import failure_of, request_for
from harness.credentials import basic, bearer

pytestmark = pytest.mark.store

OTHER_TENANT = "7e4a4700-0000-4000-8000-0000000000ff"


def key_of(name):
    return f"the-secret-key-of-{name}"


def signed_in(name):
    return bearer(key_of(name))


def entry(name, workspaces, **members):
    return {"name": name, "key": key_of(name), "workspaces": workspaces, **members}


@pytest.fixture
def payroll(sim):
    return sim.add_workspace("analytics-payroll").add_lakehouse("salaries", ["staff"])


@pytest.fixture
def abroad(sim):
    return sim.add_workspace("abroad", tenant_id=OTHER_TENANT).add_lakehouse("gold", ["orders"])


@pytest.fixture
def service(start_service, sim, workspace):
    own = [workspace.id.upper()]
    callers = [
        entry("team", own),
        entry("colleague", own, allow=["sync", "recreate"]),
        entry("auditor", own, allow=["read_all"]),
        entry("home", "*", allow=["sync", "read_all"], tenants=[sim.entra.tenant_id.upper()]),
        entry("guest", "*", tenants=[OTHER_TENANT]),
    ]
    return start_service(
        LAKESYNC_CALLERS=json.dumps(callers),
        LAKESYNC_API_KEY=key_of("admin"),
        LAKESYNC_TENANTS=OTHER_TENANT,
    )


def sync(service, name, body):
    return service.post("/sync?wait=60", body, signed_in(name))


def listed(service, name, query=""):
    return {job["id"] for job in service.get("/jobs" + query, signed_in(name)).json["jobs"]}


def assert_forbidden(reply):
    assert (reply.status, reply.json["error"]["code"]) == (403, "forbidden"), reply


def test_a_caller_syncs_its_workspace_by_id_and_by_name(service, lakehouse):
    for body in (request_for(lakehouse), {"workspace": "analytics", "lakehouse": "gold"}):
        job = sync(service, "team", body).json
        assert (job["status"], job["caller"]) == ("succeeded", "team")


def test_another_workspace_by_id_is_refused_before_any_call(service, sim, lakehouse, payroll):
    braced = request_for(payroll, workspace_id="{" + payroll.workspace.id.upper() + "}")
    mixed = {"targets": [request_for(lakehouse), request_for(payroll)]}
    for body in (request_for(payroll), braced, mixed):
        assert_forbidden(sync(service, "team", body))
    assert sim.calls() == []


@pytest.mark.parametrize("item", ["salaries", "*"])
def test_another_workspace_by_name_is_never_looked_into(service, sim, payroll, item):
    body = {"workspace": "analytics-payroll", "lakehouse": item}
    assert sync(service, "admin", body).status == 200  # Whatever is cached now must not help.
    calls_before = len(sim.calls())

    reply = sync(service, "team", body)

    assert failure_of(reply.json)["code"] == "forbidden"
    assert payroll.workspace.id not in reply.body.decode()
    assert {call.route for call in sim.calls()[calls_before:]} <= {"workspaces"}


def test_an_own_workspace_opens_no_item_of_another(service, workspace, payroll):
    assert sync(service, "admin", request_for(payroll)).status == 200
    for item in ({"lakehouse": payroll.id}, {"sql_endpoint": payroll.endpoint_id}):
        reply = sync(service, "team", {"workspace": workspace.id, **item})
        assert failure_of(reply.json)["code"] == "item_not_found"
    assert len(payroll.refreshes) == 1


def test_near_names_come_only_from_own_workspaces(service, lakehouse, payroll):
    body = {"workspace": "analytics-payrol", "lakehouse": "gold"}
    assert b"payroll" in sync(service, "admin", body).body
    reply = sync(service, "team", body)
    assert failure_of(reply.json)["code"] == "workspace_not_found"
    assert b"payroll" not in reply.body


def test_a_caller_is_held_to_its_tenants(service, sim, lakehouse, abroad):
    at_home = request_for(lakehouse, tenant_id=sim.entra.tenant_id)
    away = request_for(abroad, tenant_id=OTHER_TENANT)
    for name, body in [("home", away), ("guest", at_home), ("guest", request_for(lakehouse))]:
        assert_forbidden(sync(service, name, body))
    assert_forbidden(sync(service, "team", request_for(lakehouse, tenant_id=OTHER_TENANT)))
    for name, body in [("home", at_home), ("home", request_for(lakehouse)), ("guest", away)]:
        assert sync(service, name, body).status == 200


def test_syncing_and_recreating_need_their_permissions(service, lakehouse):
    recreate = request_for(lakehouse, recreate_tables=True)
    assert_forbidden(sync(service, "auditor", request_for(lakehouse)))
    assert_forbidden(sync(service, "team", recreate))
    assert_forbidden(sync(service, "team", {"targets": [request_for(lakehouse), recreate]}))
    assert lakehouse.refreshes == []
    assert sync(service, "colleague", recreate).status == 200


def test_each_caller_reads_only_what_is_its_own(service, lakehouse, payroll, abroad):
    by_name = {"workspace": "analytics-payroll", "lakehouse": "salaries"}
    bodies = {
        "ours": ("team", request_for(lakehouse)),
        "ours by name": ("admin", {"workspace": "analytics", "lakehouse": "gold"}),
        "theirs": ("admin", by_name),
        "mixed": ("admin", {"targets": [request_for(lakehouse), by_name]}),
        "unresolved": ("admin", {"workspace": "nowhere", "lakehouse": "gold"}),
        "abroad": ("guest", request_for(abroad, tenant_id=OTHER_TENANT)),
    }
    ids = {label: sync(service, *each).json["id"] for label, each in bodies.items()}
    expected = {
        "team": {"ours"},
        "colleague": set(),
        "auditor": {"ours", "ours by name"},
        "home": set(ids) - {"abroad"},
        "guest": {"abroad"},
        "admin": set(ids),
    }
    for name, labels in expected.items():
        assert listed(service, name) == {ids[label] for label in labels}, name
        for label, job_id in ids.items():
            for path in (f"/jobs/{job_id}", f"/jobs/{job_id}/result"):
                is_hidden = service.get(path, signed_in(name)).status == 404
                assert is_hidden == (label not in labels), (name, label)
    assert listed(service, "auditor", f"?workspace_id={payroll.workspace.id}") == set()


def test_endpoints_are_listed_within_workspaces_and_tenants(service, lakehouse, payroll, abroad):
    sync(service, "admin", {"targets": [request_for(lakehouse), request_for(payroll)]})
    sync(service, "admin", request_for(abroad, tenant_id=OTHER_TENANT))
    for name, items in {
        "team": [lakehouse],
        "home": [lakehouse, payroll],
        "guest": [abroad],
    }.items():
        endpoints = service.get("/endpoints", signed_in(name)).json["endpoints"]
        assert {each["workspace_id"] for each in endpoints} == {i.workspace.id for i in items}


def test_a_cursor_past_hidden_endpoints_names_none_of_them(service, lakehouse, payroll):
    sync(service, "admin", request_for(payroll))
    service.database.execute(
        "WITH RECURSIVE numbers(n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM numbers"
        " WHERE n < 2500) INSERT INTO endpoints (id, failing_tables, kept_from, state)"
        " SELECT '00000000-' || n || '-hidden@', 0, kept_from, state FROM numbers, endpoints"
    )
    sync(service, "team", request_for(lakehouse))

    first = service.get("/endpoints", signed_in("team")).json
    second = service.get(f"/endpoints?cursor={first['next']}", signed_in("team")).json

    assert first["endpoints"] == []
    assert b"hidden" not in base64.urlsafe_b64decode(first["next"] + "==")
    assert ([each["name"] for each in second["endpoints"]], second["next"]) == (["gold"], None)


@pytest.mark.parametrize("canceler", ["team", "admin"])
def test_only_the_owner_or_the_api_key_cancels(service, lakehouse, canceler):
    lakehouse.hold()
    job_id = service.post("/sync", request_for(lakehouse), signed_in("team")).json["id"]
    path = f"/jobs/{job_id}/cancel"
    assert service.post(path, None, signed_in("colleague")).status == 404
    assert_forbidden(service.post(path, None, signed_in("auditor")))
    assert service.get(f"/jobs/{job_id}", signed_in("team")).json["status"] != "canceled"
    assert service.post(path, None, signed_in(canceler)).json["status"] == "canceled"


def test_an_idempotency_key_reaches_no_other_callers_job(service, lakehouse):
    replies = [
        service.post("/sync", request_for(lakehouse), {**signed_in(name), "Idempotency-Key": "k"})
        for name in ("team", "colleague")
    ]
    assert replies[0].json["id"] != replies[1].json["id"]


def test_the_location_token_only_reads_its_job(service, lakehouse):
    first, second = (service.post("/sync", request_for(lakehouse), signed_in("team")) for _ in "12")
    location = first.headers["Location"]
    token = "?" + location.rpartition("&")[2]
    for headers in ({}, bearer("wrong"), signed_in("colleague")):
        assert service.get(location, headers).json["id"] == first.json["id"]
    for path in (f"/jobs/{second.json['id']}", "/jobs", "/endpoints"):
        assert service.get(path + token).status == 401, path
    assert service.post(f"/jobs/{first.json['id']}/cancel{token}").status == 401


def test_keys_rotate_without_losing_jobs(start_service, lakehouse, tmp_path):
    keys = [key_of(each) for each in ("old", "new", "third")]
    callers = [entry("team", "*", key=keys[:2]), entry("team", "*", key=keys[2])]
    (tmp_path / "callers").write_text(json.dumps(callers, indent=2))
    service = start_service(LAKESYNC_CALLERS_FILE=tmp_path / "callers")
    path = sync(service, "old", request_for(lakehouse)).json["links"]["self"]
    for headers in (basic(keys[0]), {"X-API-Key": keys[1]}, bearer(keys[2])):
        assert service.get(path, headers).status == 200
    assert service.get(path).status == 401


def test_a_wrong_list_stops_start_up_and_quotes_no_key(new_service):
    callers = [entry("team", "*"), entry("other", "*", key=key_of("team"))]
    result = new_service().run("serve", LAKESYNC_CALLERS=json.dumps(callers))
    assert result.returncode == 2
    assert "LAKESYNC_CALLERS, entry 2" in result.stderr
    assert "secret-key" not in result.stdout + result.stderr
