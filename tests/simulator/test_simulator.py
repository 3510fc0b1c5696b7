"""The simulator is the judge in every other test, so its own rules are checked here."""

import gzip
import http.client
from urllib.parse import urlencode, urlsplit

import pytest

from harness import wait_until
from harness.client import Pending, request
from simulator import Simulator, faults
from simulator.entra import STORAGE

TIMEOUT = {"timeout": {"timeUnit": "Minutes", "value": 15}}
COMMAND = {"commands": [{"$type": "MetadataRefreshExternalCommand"}]}


class Client:
    def __init__(self, sim):
        self.sim = sim
        self.token = sim.entra.issue().token

    def send(self, method, path, body=None, **headers):
        headers["Authorization"] = f"Bearer {self.token}"
        return Pending(method, self.sim.url + path, body, headers)

    def get(self, path, **headers):
        return self.send("GET", "/fabric/v1" + path, **headers).reply()

    def refresh(self, item, body=TIMEOUT):
        endpoint = f"/fabric/v1/workspaces/{item.workspace.id}/sqlEndpoints/{item.endpoint_id}"
        return self.send("POST", endpoint + "/refreshMetadata", body)

    def statuses(self, item, **members):
        rows = self.refresh(item, {**TIMEOUT, **members}).reply().json["value"]
        return {row["tableName"]: row["status"] for row in rows}


@pytest.fixture
def sim():
    with Simulator() as simulator:
        yield simulator
    assert simulator.crashes == []


@pytest.fixture
def client(sim):
    return Client(sim)


@pytest.fixture
def gold(sim):
    return sim.add_workspace("analytics").add_lakehouse("gold", ["orders", "returns"])


def test_a_refresh_copies_the_versions_it_saw_when_it_began(client, gold):
    before = gold.versions()
    gold.hold()
    pending = client.refresh(gold)
    wait_until(lambda: gold.running)
    gold.tables["orders"].write()
    assert not gold.caught_up(before)

    gold.release()

    assert pending.reply().status == 200
    assert gold.caught_up(before)
    assert not gold.caught_up()
    assert client.statuses(gold) == {"orders": "Success", "returns": "NotRun"}


def test_an_operation_has_rows_only_in_its_result(sim, client, gold):
    gold.post_hold_seconds = 0
    gold.hold()
    accepted = client.refresh(gold).reply()
    path = "/operations/" + accepted.headers["x-ms-operation-id"]
    assert (accepted.status, accepted.body) == (202, b"null")
    assert accepted.headers["Location"].startswith(sim.decoy_url)
    assert client.get(path).json["status"] == "Running"
    assert client.get(path + "/result").status == 400

    gold.running.finish()

    assert client.get(path).json["status"] == "Succeeded"
    assert len(client.get(path + "/result").json["value"]) == 2


def test_a_refresh_fails_when_its_timeout_passes(client, gold):
    gold.hold()
    reply = client.refresh(gold, {"timeout": {"timeUnit": "Seconds", "value": 0.01}}).reply()
    state = client.get("/operations/" + reply.headers["x-ms-operation-id"]).json
    assert state["error"]["errorCode"] == "OperationFailedOnTimeout"
    assert not gold.caught_up()


def test_a_locked_endpoint_refuses_in_the_chosen_way(client, gold):
    gold.lock_from_outside()
    refused = client.refresh(gold).reply()
    assert (refused.status, refused.json["errorCode"]) == (409, "LockConflict")

    gold.conflict = "operation"
    operation_id = client.refresh(gold).reply().headers["x-ms-operation-id"]
    assert client.get("/operations/" + operation_id).json["error"]["errorCode"] == "LockConflict"
    assert (gold.conflicts, len(gold.refreshes)) == (2, 1)


def test_a_selective_refresh_touches_only_its_tables(client, gold):
    tables = [{"schema": "dbo", "tableNames": ["orders", "absent"]}]
    statuses = client.statuses(gold, tables=tables, recreateTables=True)
    assert statuses == {"orders": "Success", "absent": "Failure"}
    assert [table.recreations for table in gold.tables.values()] == [1, 0]


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"timeout": {"timeUnit": "Hours", "value": 25}},
        {**TIMEOUT, "tables": [{"schema": "dbo", "tableNames": [f"t{n}" for n in range(26)]}]},
    ],
)
def test_an_invalid_refresh_is_refused(client, gold, body):
    assert client.refresh(gold, body).reply().status == 400
    assert gold.refreshes == []


def test_a_stuck_table_says_not_run_while_it_is_behind(client, gold):
    gold.tables["orders"].fail(times=1, then_not_run=True)
    assert [client.statuses(gold)["orders"] for _ in range(2)] == ["Failure", "NotRun"]
    assert not gold.caught_up()


def test_a_legacy_batch_says_success_over_a_failed_table(client, gold):
    gold.tables["returns"].fail()
    path = f"/powerbi/v1.0/myorg/lhdatamarts/{gold.endpoint_id}"
    batch_id = client.send("POST", path, COMMAND).reply().json["batchId"]
    batch = client.send("GET", f"{path}/batches/{batch_id}").reply().json
    [row] = batch["operationInformation"][1]["progressDetail"]["tablesSyncStatus"]
    assert (batch["progressState"], row["sqlSyncState"]) == ("success", "Failure")


def test_a_token_counts_only_for_its_audience_tenant_and_lifetime(sim, client, gold):
    def code_for(**grant):
        client.token = sim.entra.issue(**grant).token
        return client.get(f"/workspaces/{gold.workspace.id}").json.get("errorCode")

    assert code_for() is None
    assert code_for(audience=STORAGE) == "InvalidToken"
    assert code_for(tenant_id="another") == "WorkspaceNotFound"
    sim.entra.token_seconds = 0
    assert code_for() == "TokenExpired"


def test_only_the_right_secret_gets_a_token(sim):
    def ask(secret):
        form = {
            "grant_type": "client_credentials",
            "client_id": sim.entra.client_id,
            "client_secret": secret,
            "scope": STORAGE + "/.default",
        }
        url = f"{sim.url}/entra/{sim.entra.tenant_id}/oauth2/v2.0/token"
        return request("POST", url, urlencode(form).encode()).json

    assert sim.entra.grants[ask(sim.entra.client_secret)["access_token"]].audience == STORAGE
    assert ask("wrong")["error_codes"] == [7000215]


def test_a_continuation_token_must_be_encoded_exactly_once(sim, client):
    sim.catalog.page_size = 1
    sim.add_workspace("first")
    sim.add_workspace("second")
    page = client.get("/workspaces").json

    last = client.get("/workspaces?" + urlsplit(page["continuationUri"]).query).json
    twice = client.get("/workspaces?" + urlencode({"continuationToken": page["continuationToken"]}))

    assert [workspace["displayName"] for workspace in last["value"]] == ["second"]
    assert twice.json["errorCode"] == "InvalidContinuationToken"


def test_each_bucket_has_its_own_quota(sim, client):
    sim.quota.per_minute["platform"] = 1
    assert client.get("/workspaces").status == 200
    blocked = client.get("/workspaces")
    assert blocked.status == 429
    assert 1 <= int(blocked.headers["Retry-After"]) <= 60
    assert client.get("/operations/unknown").status == 404


def test_answers_are_compressed_on_request(client):
    reply = client.get("/workspaces", **{"Accept-Encoding": "gzip"})
    assert gzip.decompress(reply.body) == b'{"value": []}'


@pytest.mark.parametrize(
    ("fault", "seen", "work_done"),
    [
        (faults.RESET, ConnectionResetError, False),
        (faults.lost_answer, http.client.RemoteDisconnected, True),
        (faults.cut_off, http.client.IncompleteRead, True),
    ],
)
def test_a_fault_on_the_wire_strikes_once(sim, client, gold, fault, seen, work_done):
    sim.inject("refresh", fault)
    with pytest.raises(seen):
        client.refresh(gold).reply()
    assert gold.caught_up() == work_done
    assert client.refresh(gold).reply().status == 200


def test_a_hanging_call_goes_on_when_it_is_cleared(sim, client, gold):
    hang = sim.hang("refresh")
    pending = client.refresh(gold)
    wait_until(lambda: hang.calls)
    assert gold.refreshes == []
    hang.clear()
    assert pending.reply().status == 200
