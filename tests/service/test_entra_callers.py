"""Callers that sign in with an Entra token."""

import json
import time

import pytest

from harness import request_for, wait_until
from harness.credentials import AUDIENCE, OBJECT_ID, Signer, bearer
from simulator.messages import Response

KEY = "a-key-beside-the-tokens"
CLIENT_ID = "a9900000-0000-4000-8000-000000000001"
STRANGER = "57a49e00-0000-4000-8000-000000000009"


@pytest.fixture(scope="module")
def signer():
    return Signer("first")


@pytest.fixture
def mint(sim, signer):
    return lambda **changes: bearer(signer.mint(sim.entra.tenant_id, **changes))


@pytest.fixture
def service(start_service, sim, signer, workspace):
    sim.entra.signing_keys = [signer.jwk]
    callers = [
        {"name": "by-role", "entra_role": "Sync.Run", "workspaces": "*"},
        {"name": "factory", "entra_object_id": OBJECT_ID.upper(), "workspaces": [workspace.id]},
    ]
    return start_service(
        LAKESYNC_CALLERS=json.dumps(callers),
        LAKESYNC_AUDIENCE=f"{AUDIENCE}, {CLIENT_ID}",
        LAKESYNC_API_KEY=KEY,
    )


def status_for(service, headers):
    return service.get("/jobs", headers).status


def test_both_versions_are_accepted_after_one_fetch(service, sim, mint, lakehouse):
    v1 = mint(iss=f"https://sts.windows.net/{sim.entra.tenant_id}/")
    for headers in (v1, mint(aud=CLIENT_ID), mint(groups=[STRANGER] * 200)):
        job = service.post("/sync?wait=60", request_for(lakehouse), headers).json
        assert (job["status"], job["caller"]) == ("succeeded", "factory")
    assert len(sim.calls("keys")) == 1


def test_the_object_id_is_matched_before_roles(service, sim, mint, lakehouse):
    other = request_for(sim.add_workspace("other").add_lakehouse("gold"))
    roles = ["Unrelated", "Sync.Run"]
    assert service.post("/sync", other, mint(roles=roles)).status == 403
    assert service.post("/sync", other, mint(oid=STRANGER, roles=roles)).json["caller"] == "by-role"


def test_a_valid_token_of_no_caller_is_forbidden(service, mint):
    for claims in ({}, {"roles": ["sync.run", KEY]}, {"roles": "Sync.Run"}, {"scp": "Sync.Run"}):
        reply = service.get("/jobs", mint(oid=STRANGER, **claims))
        assert reply.status == 403, claims
        assert STRANGER in reply.json["error"]["message"]


def test_a_role_or_an_object_id_is_no_key(service):
    assert [status_for(service, bearer(each)) for each in ("Sync.Run", OBJECT_ID)] == [401, 401]


def test_a_token_that_is_not_for_us_is_refused_without_a_fetch(service, sim, mint):
    now = int(time.time())
    cases = [
        ({"aud": "https://api.fabric.microsoft.com"}, "aud"),
        ({"aud": None}, "aud"),
        ({"tid": STRANGER}, "tid"),
        ({"iss": f"https://sts.windows.net/{STRANGER}/"}, "iss"),
        ({"iss": f"{sim.decoy_url}/{sim.entra.tenant_id}/v2.0"}, "iss"),
        ({"exp": now - 600}, "expired"),
        ({"exp": None}, "exp"),
        ({"nbf": now + 600}, "not valid yet"),
        ({"oid": None}, "oid"),
        ({"algorithm": "HS256"}, "RS256"),
        ({"algorithm": "PS256"}, "RS256"),
        ({"algorithm": "none"}, "signed"),
    ]
    for changes, named in cases:
        reply = service.get("/jobs", mint(**changes))
        assert reply.status == 401, changes
        assert named in reply.json["error"]["message"], changes
    assert sim.calls("keys") == []


def test_a_token_cannot_bring_its_own_key(service, sim, signer):
    forger = Signer(signer.key_id)
    headers = {"jwk": forger.jwk, "jku": sim.decoy_url, "x5u": sim.decoy_url}
    reply = service.get("/jobs", bearer(forger.mint(sim.entra.tenant_id, headers)))
    assert reply.status == 401
    assert "signature" in reply.json["error"]["message"]


def test_a_new_key_is_fetched_but_unknown_ones_cannot_force_more(service, sim, mint):
    assert status_for(service, mint()) == 200
    successor = Signer("second")
    sim.entra.signing_keys = [successor.jwk]

    assert status_for(service, bearer(successor.mint(sim.entra.tenant_id))) == 200
    assert status_for(service, mint()) == 401
    assert status_for(service, mint(headers={"kid": "third"})) == 401
    assert len(sim.calls("keys")) == 2


def test_without_keys_the_answer_is_503_and_other_credentials_work(service, sim, mint, lakehouse):
    accepted = service.post("/sync", request_for(lakehouse), bearer(KEY))
    sim.inject("keys", Response(302, b"", {"Location": sim.decoy_url}), times=1000)
    for path in (accepted.json["links"]["self"], "/jobs"):
        reply = service.get(path, mint())
        assert (reply.status, reply.headers["Retry-After"]) == (503, "5")
    assert service.get(accepted.headers["Location"], mint()).json["id"] == accepted.json["id"]


def test_a_slow_fetch_holds_up_only_those_who_need_it(service, sim, mint, lakehouse):
    hang = sim.hang("keys")
    pending = [service.send("POST", "/sync", request_for(lakehouse), mint()) for _ in range(3)]
    wait_until(lambda: hang.calls, "the fetch")
    assert service.get("/healthz").status == 200
    hang.clear()
    assert [each.reply().status for each in pending] == [202] * 3
    assert len(sim.calls("keys")) == 1
