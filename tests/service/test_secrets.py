"""Every flow, at debug level, leaves no secret in a log line or an answer."""

import json

import pytest

from harness import request_for, wait_until
from harness.credentials import AUDIENCE, OBJECT_ID, Signer, basic, bearer
from harness.receiver import SIGNING_SECRET
from simulator.faults import RESET, entra_error, fabric_error

ADMIN_KEY, TEAM_KEY, WRONG_KEY = (f"{each}-key-0123456789abcdef" for each in ("a", "t", "w"))


class Witness:
    """Calls the service, and keeps its answers and the secrets that went with them."""

    def __init__(self, service):
        self.service = service
        self.seen = []
        self.secrets = set()

    def call(self, method, path, body=None, headers=None):
        reply = self.service.send(method, path, body, headers).reply()
        self.secrets.update(value.split()[-1][-40:] for value in (headers or {}).values())
        self.seen.append(reply.body.decode())
        for name, value in reply.headers.items():
            if name == "Location":  # The one place for a read token.
                value, _, token = value.partition("token=")
                self.secrets.add(token)
            self.seen.append(value)
        return reply

    def sync(self, body, headers):
        """Follows Location to the job's end, and returns the last status."""
        reply = self.call("POST", "/sync", body, headers)
        while reply.status == 202:
            reply = self.call("GET", reply.headers["Location"])
        return reply.status


def run_refusals(witness, body, receiver, tokens):
    admin = bearer(ADMIN_KEY)
    for headers in (bearer(WRONG_KEY), basic(WRONG_KEY), {"X-API-Key": WRONG_KEY}, *tokens):
        assert witness.sync(body, headers) in (401, 403)
    for wrong in (
        {**body, "callback_url": receiver.url.replace("127.0.0.1", "127.0.0.2")},
        {**body, "callback_url": receiver.url.replace("http", "ftp")},
        {**body, "callBackUri": receiver.url},
        {**body, "callback_uri": receiver.url},
        json.dumps({"callback_url": receiver.url, **body}).encode()[:-1],
    ):
        assert witness.sync(wrong, admin) in (400, 403)
    assert witness.call("GET", f"/nowhere?token={WRONG_KEY}").status == 404
    assert witness.call("GET", f"/jobs?token={WRONG_KEY}", None, admin).status == 400


def run_failures(witness, body, sim, lakehouse):
    sim.entra.expire_tokens()
    sim.inject("token", entra_error(7000215))
    assert witness.sync(body, bearer(ADMIN_KEY)) == 424
    witness.service.restart()
    sim.inject("refresh", RESET)
    sim.inject("refresh", fabric_error(403, "InsufficientPrivileges"))
    assert witness.sync(body, bearer(ADMIN_KEY)) == 424
    lakehouse.tables["orders"].fail("AdalRetryException")
    assert witness.sync(body, bearer(ADMIN_KEY)) == 424


@pytest.mark.store
def test_no_flow_lets_a_secret_out(start_service, sim, lakehouse, receiver):
    signer, tenant = Signer("only"), sim.entra.tenant_id
    sim.entra.signing_keys = [signer.jwk]
    callers = [
        {"name": "team", "key": TEAM_KEY, "workspaces": "*"},
        {"name": "factory", "entra_object_id": OBJECT_ID, "workspaces": "*"},
    ]
    service = start_service(
        LAKESYNC_LOG_LEVEL="debug",
        LAKESYNC_API_KEY=ADMIN_KEY,
        LAKESYNC_CALLERS=json.dumps(callers),
        LAKESYNC_AUDIENCE=AUDIENCE,
        **receiver.variables,
    )
    witness, admin = Witness(service), bearer(ADMIN_KEY)
    body = request_for(lakehouse, callback_url=receiver.url)
    receiver.answers = [(500, {}), (410, {})]

    for headers in (admin, basic(TEAM_KEY), {"X-API-Key": TEAM_KEY}, bearer(signer.mint(tenant))):
        assert witness.sync(body, headers) == 200
    webhook = request_for(lakehouse, callBackUri=receiver.url)
    job_id = witness.call("POST", "/sync?mode=webhook", webhook, admin).json["id"]
    assert witness.call("GET", f"/jobs/{job_id}/result?wait=60", None, admin).status == 200
    assert witness.call("POST", f"/jobs/{job_id}/cancel", None, admin).status == 200
    refused = [bearer(signer.mint(tenant, **each)) for each in ({"exp": 1}, {"oid": tenant})]
    run_refusals(witness, request_for(lakehouse), receiver, refused)
    run_failures(witness, body, sim, lakehouse)

    def all_delivered():
        jobs = witness.call("GET", "/jobs", None, admin).json["jobs"]
        return all(job["callback"]["status"] != "pending" for job in jobs)

    wait_until(all_delivered, "the callbacks")
    assert witness.call("GET", "/endpoints", None, admin).status == 200
    assert service.stop() == 0

    assert service.logs(level="debug")
    sent = [each.body.decode() + str(each.headers) for each in receiver.deliveries]
    everything = "\n".join([service.log_text, *witness.seen, *sent])
    upstream = [sim.entra.client_secret, *(token[-40:] for token in sim.entra.grants)]
    ours = [SIGNING_SECRET.removeprefix("whsec_"), "private-path", "private-query"]
    assert [each for each in (*witness.secrets, *upstream, *ours) if each in everything] == []
