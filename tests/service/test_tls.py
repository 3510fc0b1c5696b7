"""TLS is always verified."""

import pytest

from harness import failure_of
from harness.certificates import self_signed
from simulator import Simulator


def test_the_whole_flow_runs_over_https(start_service, tmp_path):
    certificate, key = self_signed(tmp_path, "server")
    with Simulator(tls=(certificate, key)) as sim:
        lakehouse = sim.add_workspace("w").add_lakehouse("gold", ["orders"], post_hold_seconds=0)

        job = start_service(simulator=sim, LAKESYNC_CA_FILE=certificate).sync(lakehouse)

        assert job["status"] == "succeeded"
        assert lakehouse.caught_up()
        assert sim.decoy_calls == []


@pytest.mark.parametrize("flaw", ["unknown authority", "another authority", "another host"])
def test_a_wrong_certificate_fails_the_job_at_once(start_service, tmp_path, flaw):
    host = "other.invalid" if flaw == "another host" else "127.0.0.1"
    certificate, key = self_signed(tmp_path, "server", host)
    trusted = {
        "unknown authority": None,
        "another authority": self_signed(tmp_path, "stranger")[0],
        "another host": certificate,
    }
    with Simulator(tls=(certificate, key)) as sim:
        lakehouse = sim.add_workspace("w").add_lakehouse("gold")

        job = start_service(simulator=sim, LAKESYNC_CA_FILE=trusted[flaw]).sync(lakehouse)

        error = failure_of(job)
        assert error["code"] != "timeout"
        assert "certificate" in error["message"].lower()
        assert sim.calls() == []
