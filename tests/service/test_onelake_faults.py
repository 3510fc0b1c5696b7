"""What a job says when OneLake cannot be read, or the service crashes while reading it."""

import pytest

from harness import failure_of, outcomes_of, tables_of, target_of, wait_until
from harness.deadlines import time_out
from harness.onelake import FORBIDDEN, UNAVAILABLE, doubts_of, lists_log, verdict_on, verify
from simulator.faults import ALWAYS, RESET, Response, cut_off, lost_answer, storage_error

# Logs that cannot be read


@pytest.mark.parametrize("shortcut", ["Tables/sales", "Tables/sales/orders"])
def test_a_shortcut_that_we_may_not_follow_is_unknown(service, workspace, shortcut):
    lakehouse = workspace.add_lakehouse("gold", ["sales.orders", "dbo.own"], schemas=True)
    lakehouse.lake.add_shortcut(shortcut, denied=True)
    job = verify(service, lakehouse)
    assert "403" in doubts_of(job)
    assert verdict_on(job, "sales.orders") == ("refreshed", "reported", None)
    assert verdict_on(job, "dbo.own") == ("refreshed", "consistent", 1)


def test_an_unreadable_folder_that_the_report_omits_is_not_called_missing(service, lakehouse):
    lakehouse.lake.add_shortcut("Tables/foreign", denied=True)
    assert "foreign" in doubts_of(verify(service, lakehouse))


@pytest.mark.parametrize("content", [b"", b"not json\n", b'{"commitInfo":{}}\n{"add":', b"{}\0"])
def test_a_commit_that_cannot_be_read_is_unknown(service, lakehouse, skipped, content):
    lakehouse.put(skipped.commit_path(1), content)
    job = verify(service, lakehouse)
    assert "returns" in doubts_of(job)
    assert verdict_on(job, "returns") == ("unchanged", "reported", 1)


def test_a_change_that_has_been_cleaned_up_is_unknown(service, lakehouse, skipped):
    skipped.write_many(2, changes_data=False)
    skipped.clean_up(before=2)
    job = verify(service, lakehouse)
    doubts = doubts_of(job, ["freshness_unknown", "schema_unknown"])
    assert "returns" in doubts and "no longer holds commit 1" in doubts
    assert tables_of(job)["returns"]["evidence"] == "reported"


@pytest.mark.parametrize("level", ["onelake", "fabric"])
def test_a_table_found_stale_stays_so_when_its_log_becomes_unreadable(
    service, sim, lakehouse, skipped, level
):
    sim.inject("refresh", lost_answer)
    sim.inject("list", FORBIDDEN, ALWAYS, when=lambda call: len(lakehouse.refreshes) > 2)
    assert outcomes_of(service.sync(lakehouse, verify=level))["returns"] == "stale"


# A check that cannot run


@pytest.mark.parametrize(
    "answer",
    [
        FORBIDDEN,
        storage_error(404, "PathNotFound"),
        Response(200, b"<html>Please sign in</html>"),
        Response(200, {"paths": [{}]}),
        Response(200, {"paths": []}, {"x-ms-continuation": "for ever"}),
    ],
    ids=["forbidden", "no Tables", "a web page", "nameless", "endless"],
)
def test_tables_that_cannot_be_listed_fail_the_check(service, sim, lakehouse, answer):
    sim.inject("list", answer, ALWAYS)
    assert failure_of(verify(service, lakehouse))["code"] == "verification_failed"
    assert lakehouse.refreshes == []


def test_a_paused_capacity_fails_the_check(service, workspace, lakehouse):
    workspace.capacity_paused = True
    error = failure_of(verify(service, lakehouse))
    assert error["code"] == "verification_failed"
    assert "CapacityNotActive" in error["message"]


def test_no_storage_token_fails_the_check(service, sim, lakehouse):
    sim.entra.audiences.remove("https://storage.azure.com")
    assert failure_of(verify(service, lakehouse))["code"] == "verification_failed"


@pytest.mark.parametrize("route", ["list", "get_blob"])
@pytest.mark.parametrize(("status", "code"), [(403, "CapacityNotActive"), (401, "Unauthorized")])
def test_a_refusal_that_is_not_about_one_table_fails_the_check_half_way(
    service, sim, lakehouse, skipped, route, status, code
):
    refusal = storage_error(status, code)
    sim.inject(route, refusal, ALWAYS, when=lambda call: route != "list" or lists_log(call))
    assert failure_of(verify(service, lakehouse))["code"] == "verification_failed"


def test_an_outage_lasts_until_the_timeout(service, sim, lakehouse):
    outage = sim.inject("list", UNAVAILABLE, ALWAYS)
    job_id = service.submit(lakehouse, verify="onelake")
    wait_until(lambda: len(outage.calls) >= 2, "OneLake to be asked again")
    error = failure_of(time_out(service, job_id))
    assert error["code"] == "timeout"
    assert "OneLake" in error["message"]


# Faults that pass, and crashes

PLACES = {
    "tables": ("list", lambda call: not lists_log(call)),
    "head": ("list", lists_log),
    "commit": ("get_blob", None),
}
PASSING = {
    "503": UNAVAILABLE,
    "429": storage_error(429, "TooManyRequests", retry_after=1),
    "reset": RESET,
    "cut off": cut_off,
}


@pytest.mark.parametrize("fault", PASSING)
@pytest.mark.parametrize("place", PLACES)
def test_a_passing_fault_changes_no_verdict(service, sim, lakehouse, skipped, place, fault):
    skipped.skip(times=1)
    route, when = PLACES[place]
    injection = sim.inject(route, PASSING[fault], when=when)
    job = verify(service, lakehouse)
    assert injection.calls
    assert doubts_of(job) == ""
    assert lakehouse.caught_up()


@pytest.mark.heavy
@pytest.mark.parametrize(("route", "level"), [("list", "onelake"), ("get_blob", "sql")])
def test_a_log_that_keeps_failing_is_waited_for(service, sim, lakehouse, skipped, route, level):
    outage = sim.inject(
        route, UNAVAILABLE, times=5, when=lambda call: "returns" in call.path + call.query_string
    )
    job_id = service.submit(lakehouse, verify=level)
    for count in range(1, 6):  # The back-offs between them add up to half a minute.
        wait_until(lambda count=count: len(outage.calls) >= count)
    assert outcomes_of(service.finished(job_id))["returns"] == "stale"


def test_logs_that_keep_failing_do_not_keep_the_others_unread(service, sim, lakehouse):
    for number in range(5):
        lakehouse.add_table(f"broken{number}")
    sim.inject("list", UNAVAILABLE, ALWAYS, when=lambda call: "broken" in call.query_string)
    job_id = service.submit(lakehouse, verify="onelake")
    wait_until(
        lambda: sum(lists_log(call) and call.status == 200 for call in sim.calls("list")) > 1
    )
    assert service.job(job_id)["status"] != "succeeded"
    assert lakehouse.refreshes == []


@pytest.mark.parametrize("place", PLACES)
def test_a_crash_changes_no_verdict(service, sim, lakehouse, skipped, place):
    skipped.skip(times=1)
    route, when = PLACES[place]
    hang = sim.hang(route, when=when)
    job_id = service.submit(lakehouse, verify="onelake")
    wait_until(lambda: hang.calls)
    stage = target_of(service.job(job_id))["stage"]

    service.kill()
    job = service.start().finished(job_id)

    assert stage == ("verifying" if place == "commit" else "preparing")
    assert doubts_of(job) == ""
    assert lakehouse.caught_up()


@pytest.mark.store
def test_heads_outlast_a_crash_during_the_refresh(service, sim, lakehouse):
    lakehouse.post_hold_seconds = 0
    lakehouse.tables["orders"].overlooked = True
    poll = sim.hang("operation")
    job_id = service.submit(lakehouse, verify="onelake")
    wait_until(lambda: poll.calls)
    service.kill()
    assert verdict_on(service.start().finished(job_id), "orders") == ("missing", "reported", 1)


def test_a_storage_token_that_ends_early_is_replaced(service, sim, lakehouse):
    hang = sim.hang("list", when=lists_log)
    job_id = service.submit(lakehouse, verify="onelake")
    wait_until(lambda: hang.calls)
    sim.entra.expire_tokens()
    hang.clear()
    assert doubts_of(service.finished(job_id)) == ""
