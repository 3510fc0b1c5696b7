"""Size is no excuse: large commits and long Delta logs get the same verdicts as small ones."""

import json
import re
import time
from dataclasses import replace
from pathlib import Path

import pytest

from harness import failure_of, outcomes_of, tables_of
from harness.onelake import UNAVAILABLE, doubts_of, verdict_on, verify
from simulator.faults import ALWAYS, Response

MB = 1000 * 1000
COMMITS = 520_000
LONG_AGO = time.time() - 90 * 24 * 3600


def assert_within_64_mib(service):
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    kib = {name: int(size) for name, size in re.findall(r"(Vm\w+):\s*(\d+)", status)}
    is_sanitized = kib["VmData"] > 1024**3  # A sanitizer maps terabytes, and keeps freed memory.
    assert is_sanitized or kib["VmHWM"] < 64 * 1024


def put_in_log(lakehouse, table, name, content=b"PAR1", at=None):
    lakehouse.put(f"{table.folder}/_delta_log/{name}", content, at)


def point_at_checkpoint(lakehouse, table, version):
    put_in_log(lakehouse, table, "_last_checkpoint", json.dumps({"version": version}).encode())


def pages_listed(sim, table):
    return [call for call in sim.calls("list") if table.folder in call.query["directory"]]


# Large commits


@pytest.mark.heavy
@pytest.mark.parametrize("one_line", [False, True], ids=["many lines", "one line"])
def test_a_change_at_the_end_of_100_mb_is_found(service, lakehouse, idle, one_line):
    idle.write_large(100 * MB, one_line=one_line)
    idle.skip()
    job = verify(service, lakehouse, ignore_tables=["idle"])
    assert verdict_on(job, "idle") == ("stale", "reported", 1)
    assert_within_64_mib(service)


def test_a_large_commit_is_read_only_up_to_its_first_change(service, sim, lakehouse, idle):
    idle.write_large(100 * MB)
    change = b'{"remove":{"path":"a.parquet","dataChange":true}}\n'
    commit = lakehouse.lake.read(idle.commit_path(1))
    lakehouse.put(idle.commit_path(1), replace(commit, start=change))
    checksum = lakehouse.lake.read(f"{idle.folder}/_delta_log/{0:020d}.crc")
    put_in_log(lakehouse, idle, f"{1:020d}.crc", checksum)  # Else its definition is searched for.
    idle.skip()
    assert outcomes_of(verify(service, lakehouse))["idle"] == "stale"
    assert all(call.headers["Range"].startswith("bytes=0-") for call in sim.calls("get_blob"))


@pytest.mark.heavy
def test_an_endpoint_behind_by_50_mb_of_optimize_is_verified(service, lakehouse, idle):
    lakehouse.engine = "V2"
    idle.write_large(50 * MB, changes_data=False)
    idle.skip()
    idle.pretends = True
    job = service.sync(lakehouse, verify="sql")
    assert verdict_on(job, "idle") == ("unchanged", "verified", 1)
    assert idle.endpoint_version == 0
    assert_within_64_mib(service)


@pytest.mark.parametrize("one_line", [False, True], ids=["many lines", "one line"])
def test_a_fault_within_a_commit_changes_no_verdict(service, sim, lakehouse, idle, one_line):
    idle.write_large(MB, changes_data=False, one_line=one_line)
    idle.skip()
    fault = sim.inject(
        "get_blob", UNAVAILABLE, when=lambda call: not call.headers["Range"].startswith("bytes=0-")
    )
    job = verify(service, lakehouse)
    assert fault.calls
    assert verdict_on(job, "idle") == ("unchanged", "consistent", 1)


@pytest.mark.heavy
@pytest.mark.parametrize("route", ["list", "get_blob"])
def test_an_answer_beyond_our_limit_is_no_pass(service, sim, lakehouse, skipped, route):
    answer = Response(200, b" " * (33 * 1024 * 1024))
    sim.inject(route, answer, ALWAYS, when=lambda call: "returns" in call.path + call.query_string)
    assert failure_of(verify(service, lakehouse))["code"] == "verification_failed"


# Long logs


def test_a_change_is_found_behind_many_compactions(service, lakehouse, skipped):
    skipped.write_many(120, changes_data=False)
    job = verify(service, lakehouse)
    assert verdict_on(job, "returns") == ("stale", "reported", 121)
    assert "version 1 " in tables_of(job)["returns"]["error"]["message"]


@pytest.mark.parametrize(
    ("last_checkpoint", "cleaned"),
    [
        (COMMITS - 5, range(0)),
        (3000, range(0)),
        (None, range(0)),
        (None, range(400_000)),
        (3000, range(400_000)),
        (COMMITS - 5, range(2000, 400_000)),
    ],
    ids=["hint", "old hint", "no hint", "cleaned, no hint", "cleaned, old hint", "gap"],
)
def test_the_head_of_a_long_log_is_found_without_listing_it(
    service, sim, lakehouse, idle, last_checkpoint, cleaned
):
    idle.write_many(COMMITS)
    idle.clean_up(before=cleaned.stop, start=cleaned.start)
    if last_checkpoint:
        point_at_checkpoint(lakehouse, idle, last_checkpoint)
    idle.skip()

    job = verify(service, lakehouse)

    assert verdict_on(job, "idle") == ("stale", "reported", COMMITS)
    assert not any("continuation" in call.query for call in pages_listed(sim, idle))
    assert_within_64_mib(service)


@pytest.mark.parametrize("last_checkpoint", [None, 10, 4000, 10**9])
def test_old_commits_before_a_gap_are_not_taken_for_the_head(
    service, lakehouse, idle, last_checkpoint
):
    idle.write_many(COMMITS, at=LONG_AGO)
    idle.write()
    idle.clean_up(before=COMMITS, start=1200)
    if last_checkpoint:
        point_at_checkpoint(lakehouse, idle, last_checkpoint)
    idle.skip()
    assert verdict_on(verify(service, lakehouse), "idle") == ("stale", "reported", COMMITS + 1)


@pytest.mark.parametrize("content", [b"", b"{", b'{"version":-7}'])
def test_a_damaged_last_checkpoint_is_passed_over(service, lakehouse, idle, content):
    idle.write_many(1500)
    put_in_log(lakehouse, idle, "_last_checkpoint", content)
    assert verdict_on(verify(service, lakehouse), "idle") == ("refreshed", "consistent", 1500)


def test_a_fault_is_not_taken_for_the_end_of_a_long_log(service, sim, lakehouse, idle):
    idle.write_many(1500)
    fault = sim.inject("head_blob", UNAVAILABLE)
    assert verdict_on(verify(service, lakehouse), "idle") == ("refreshed", "consistent", 1500)
    assert fault.calls


# Logs that hold only a checkpoint

CHECKPOINTS = {
    "classic": ["parquet"],
    "multi-part": ["0000000001.0000000002.parquet", "0000000002.0000000002.parquet"],
    "V2": ["80a083e8-7026-4e79-81be-64bd76c43a11.json"],
}


@pytest.mark.parametrize("kind", CHECKPOINTS)
def test_a_checkpoint_alone_gives_the_head(service, lakehouse, idle, kind):
    idle.write_many(7)
    idle.clean_up(before=8)
    for suffix in CHECKPOINTS[kind]:
        put_in_log(lakehouse, idle, f"{7:020d}.checkpoint.{suffix}")
    job = verify(service, lakehouse)
    assert f"{7:020d}.checkpoint." in doubts_of(job, ["schema_unknown"])  # It has no real content.
    assert verdict_on(job, "idle") == ("refreshed", "consistent", 7)


def test_a_checkpoint_newer_than_the_last_sync_confirms_nothing(service, lakehouse, skipped):
    skipped.clean_up(before=2)
    put_in_log(lakehouse, skipped, f"{1:020d}.checkpoint.parquet")
    job = verify(service, lakehouse)
    assert "returns" in doubts_of(job)
    assert verdict_on(job, "returns") == ("unchanged", "reported", 1)
