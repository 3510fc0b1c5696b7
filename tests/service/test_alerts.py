"""Alerts, from a failing sync to the receiver. tests/unit/alerts has the rules that take hours.

To show that something makes no message, a test breaks `silver` and finds it alone in the next.
"""

import json

import pytest

from harness import failure_of, request_for, wait_until
from harness.alerts import AT_ONCE, break_table, endpoints_in, healths_in, notify
from harness.metrics import samples_of
from harness.queueing import run_request
from harness.watches import NEVER, await_rest, endpoint_of, put_watch
from simulator.faults import ALWAYS, entra_error

PUBLIC_URL = "https://lakesync.example.com"


@pytest.fixture
def service(start_service, receiver):
    variables = {"LAKESYNC_LOG_LEVEL": "debug", "LAKESYNC_PUBLIC_URL": PUBLIC_URL}
    service = start_service(**variables, **notify(receiver))
    yield service
    assert "private-" not in service.log_text + service.get("/metrics").content
    assert service.stop() == 0
    assert b"private-" not in service.database.contents()


@pytest.fixture
def silver(workspace):
    return workspace.add_lakehouse("silver", ["orders"])


def await_delivered(service, count):
    """Returns once the service has stored that so many messages were delivered."""
    wait_until(lambda: len(service.logs(message="alert tried", status="delivered")) >= count)
    wait_until(lambda: samples_of(service)["alerts_undelivered"] == 0)


def await_joined(service, count):
    """Returns once so many endpoints need no further message about the credential."""
    known = "SELECT state FROM outboxes"
    wait_until(lambda: service.database.execute(known).count('["credential_rejected"]') == count)
    await_delivered(service, 1)


@pytest.mark.store
def test_a_failure_and_its_recovery_are_told_once(service, lakehouse, receiver):
    lakehouse.tables["orders"].fail(AT_ONCE)
    failure_of(run_request(service, workspace="analytics", lakehouse="gold"))
    [told] = endpoints_in(receiver.delivery())
    endpoint = endpoint_of(service, lakehouse)

    shared = ["workspace_id", "sql_endpoint_id", "health", "health_since", "error"]
    assert [told[name] for name in shared] == [endpoint[name] for name in shared]
    assert (told["workspace_name"], told["name"]) == ("analytics", "gold")
    assert [(each["name"], each["error"]["code"]) for each in told["tables"]] == [
        ("orders", AT_ONCE)
    ]
    assert told["link"] == f"{PUBLIC_URL}/ui#endpoint={lakehouse.endpoint_id}"
    assert "authorization" not in receiver.delivery().headers

    await_delivered(service, 1)
    service.restart()
    lakehouse.tables["orders"].heal()
    service.sync(lakehouse)
    assert healths_in(receiver.delivery(2)) == {"gold": "healthy"}


@pytest.mark.store
def test_an_undelivered_message_outlives_a_crash(service, lakehouse, receiver):
    receiver.status = 503
    break_table(service, lakehouse)
    receiver.delivery()
    assert samples_of(service)["alerts_undelivered"] == 1
    service.kill()
    receiver.status = 200
    service.start()
    await_delivered(service, 1)
    assert len(receiver.deliveries) > 1
    assert len({(each.headers["webhook-id"], each.body) for each in receiver.deliveries}) == 1
    assert samples_of(service)['alert_attempts_total{status="delivered"}'] == 1


def test_fifty_endpoints_on_one_expired_secret_make_one_message(service, sim, workspace, receiver):
    first, *_ = [workspace.add_lakehouse(f"lake{n}", ["orders"]) for n in range(50)]
    run_request(service, workspace="analytics", lakehouse="*")
    assert service.stop() == 0
    sim.inject("token", entra_error(7000222), times=ALWAYS)
    service.start()
    service.sync(first)
    [told] = endpoints_in(receiver.delivery())
    assert told["error"]["code"] == "credential_rejected"

    run_request(service, workspace="analytics", lakehouse="*")
    assert samples_of(service)['endpoints{health="failing"}'] == 50
    await_joined(service, 50)
    assert len(receiver.deliveries) == 1


def test_watches_and_checks_that_cannot_sign_in_share_it(service, sim, lakehouse, silver, receiver):
    service.sync(silver)
    put_watch(service, request_for(lakehouse))
    await_rest(service, lakehouse)
    assert service.stop() == 0
    sim.inject("token", entra_error(7000222), times=ALWAYS)
    service.start()
    [told] = endpoints_in(receiver.delivery())
    assert told["health"] == "unknown"
    assert "AADSTS7000222" in told["error"]["message"]

    failure_of(service.sync(lakehouse, verify="onelake"))
    failure_of(service.sync(silver))
    await_joined(service, 2)
    assert len(receiver.deliveries) == 1


@pytest.mark.store
def test_lateness_names_its_tables_and_ends_silently_with_its_watch(
    service, lakehouse, silver, receiver
):
    service.sync(lakehouse, verify="onelake")
    lakehouse.tables["returns"].write()
    put_watch(service, request_for(lakehouse, max_lag_seconds=1, **NEVER))

    def late():
        told = [each for delivery in list(receiver.deliveries) for each in endpoints_in(delivery)]
        return [each for each in told if each["health"] == "late"]

    [told] = wait_until(late, "the endpoint to be reported late")
    assert (told["tables"], told["table_count"]) == ([{"name": "returns", "error": None}], 1)

    count = len(receiver.deliveries)
    service.send("DELETE", "/watches/gold").reply()
    assert endpoint_of(service, lakehouse)["health"] == "healthy"
    break_table(service, silver)
    assert healths_in(receiver.delivery(count + 1)) == {"silver": "failing"}


@pytest.mark.store
def test_a_watch_that_asks_less_mends_nothing(service, lakehouse, silver, receiver):
    lakehouse.add_table("events", columns={"id": "long", "at": "timestamp_ntz"})
    put_watch(service, request_for(lakehouse, fail_on_findings=True))
    assert healths_in(receiver.delivery()) == {"gold": "failing"}
    put_watch(service, request_for(lakehouse, tables=["orders"]), 200)
    assert await_rest(service, lakehouse)["endpoints"][0]["tables"] == 1
    assert endpoint_of(service, lakehouse)["health"] == "healthy"
    break_table(service, silver)
    assert healths_in(receiver.delivery(2)) == {"silver": "failing"}


def test_a_recovery_by_ignoring_names_the_table(service, lakehouse, receiver):
    break_table(service, lakehouse)
    receiver.delivery()
    service.sync(lakehouse, ignore_tables=["orders"])
    [told] = endpoints_in(receiver.delivery(2))
    assert (told["health"], [each["name"] for each in told["tables"]]) == ("healthy", ["orders"])


def test_a_forgotten_endpoint_has_not_recovered(service, lakehouse, silver, receiver):
    break_table(service, lakehouse)
    receiver.delivery()
    service.send("DELETE", f"/endpoints/{lakehouse.endpoint_id}").reply()
    break_table(service, silver)
    assert healths_in(receiver.delivery(2)) == {"silver": "failing"}


@pytest.mark.store
def test_a_new_destination_hears_what_is_wrong_in_its_workspaces(
    start_service, sim, lakehouse, receiver
):
    other = sim.add_workspace("other")
    service = start_service()
    break_table(service, lakehouse)
    break_table(service, other.add_lakehouse("spare", ["orders"]))
    file = service.directory / "notify.json"
    variables = notify(receiver, "slack", workspaces=[other.id.upper()])
    file.write_text(variables.pop("LAKESYNC_NOTIFY"))
    service.restart(**variables, LAKESYNC_NOTIFY_FILE=file)

    delivery = receiver.delivery()
    heading, tables, since, cause, fix, link = [b["text"]["text"] for b in delivery.json["blocks"]]
    assert heading == delivery.json["text"]
    assert heading.endswith("/spare is failing")
    assert (tables, since[:7], cause[:15], fix[:5]) == (
        "Tables: orders",
        "Since: ",
        "Cause: orders: ",
        "Fix: ",
    )
    assert link.startswith(f"<https://app.fabric.microsoft.com/groups/{other.id}/")
    assert "webhook-signature" not in delivery.headers


@pytest.mark.store
def test_a_damaged_outbox_tells_again_and_a_removed_one_goes(service, lakehouse, receiver):
    break_table(service, lakehouse)
    await_delivered(service, 1)
    assert service.stop() == 0
    service.database.execute("UPDATE outboxes SET state = 'damaged'")
    service.database.execute("INSERT INTO outboxes VALUES ('removed', 1, 1, '{}')")
    service.start()
    assert healths_in(receiver.delivery(2)) == {"gold": "failing"}
    wait_until(lambda: service.database.execute("SELECT count(*) FROM outboxes") == "1")


def test_the_doctor_sends_a_test_only_when_asked(new_service, lakehouse, receiver):
    service = new_service(**notify(receiver))
    quiet = service.run("doctor")
    assert (quiet.returncode, receiver.deliveries) == (0, [])
    assert "entry 1 (webhook)" in quiet.stdout

    receiver.answers = [(404, {})]
    refused, taken = [service.run("doctor", "--test-alert") for _ in range(2)]
    assert (refused.returncode, taken.returncode) == (1, 0)
    assert "entry 1 (webhook) answered HTTP 404" in refused.stdout
    assert [each.json["type"] for each in receiver.deliveries] == ["test", "test"]
    assert not any("private-" in each.stdout + each.stderr for each in (quiet, refused, taken))
    assert service.run("doctor", "--test-alert", LAKESYNC_NOTIFY=None).returncode == 1


def test_a_wrong_setting_is_explained_and_never_quoted(new_service, receiver):
    url = receiver.url
    good = {"url": url, "format": "teams"}
    wrong = [
        (url, "not valid JSON"),
        (good, "must be a JSON list"),
        ([url], "entry 1: must be an object"),
        ([{"url": url}], "format must be"),
        ([{"url": "teams", "format": url}], "url must be https"),
        ([{**good, url: 1}], "unknown member"),
        ([{**good, "workspaces": ["analytics"]}], "no names"),
        ([{**good, "workspaces": []}], "leave it out for all"),
        ([good, good], "entry 2: has the url of entry 1"),
        ([{**good, "format": "webhook"}], "needs LAKESYNC_CALLBACK_SECRET"),
    ]
    service = new_service()
    for value, reason in wrong:
        result = service.run("serve", LAKESYNC_NOTIFY=value if value is url else json.dumps(value))
        assert result.returncode == 2
        assert "LAKESYNC_NOTIFY" in result.stderr
        assert reason in result.stderr
        assert "private-" not in result.stderr
