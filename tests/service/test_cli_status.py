"""`lakesync status`."""

import json
import re
import socket

from harness import wait_until
from harness.watches import put_watch, watch_of

KEY = "a-key-of-more-than-16-characters"


def status(service, *flags, **variables):
    return service.run("status", "--server", service.url, *flags, **variables)


def test_it_exits_0_only_while_every_known_endpoint_is_healthy(service, sim, lakehouse):
    result = status(service)
    assert (result.returncode, "health is unknown" in result.stdout) == (1, True)

    service.sync(lakehouse, workspace_id="analytics")
    result = status(service)
    assert result.returncode == 0
    assert re.fullmatch(r"analytics/gold: healthy since 2\S+\n\n1 of 1 healthy\n", result.stdout)

    broken = sim.add_workspace("test").add_lakehouse("gold", ["orders"])
    broken.tables["orders"].fail("AdalRetryException")
    service.sync(broken, workspace_id="test")
    result = status(service)
    assert result.returncode == 1
    assert re.match(r"test/gold: failing .*\n  error: .*orders.*\n  hint: .*\nanaly", result.stdout)
    listed = json.loads(status(service, "--json").stdout)["endpoints"]
    assert sorted(endpoint["health"] for endpoint in listed) == ["failing", "healthy"]


def test_a_watch_that_finds_no_endpoint_is_trouble(start_service, lakehouse):
    plain = {"name": "plain", "key": KEY[::-1], "workspaces": "*"}
    service = start_service(LAKESYNC_API_KEY=KEY, LAKESYNC_CALLERS=json.dumps([plain]))
    service.headers = {"X-API-Key": KEY}
    service.sync(lakehouse)
    put_watch(service, {"address": "analytics/glod"})
    wait_until(lambda: watch_of(service)["error"])

    result = status(service)
    assert result.returncode == 1
    assert re.match(r"the watch gold: cannot look\n  error: .*glod", result.stdout)
    assert status(service, LAKESYNC_API_KEY=plain["key"]).returncode == 0


def test_many_healthy_endpoints_are_counted_over_all_pages(start_service, sim, workspace):
    sim.quota.lift()
    service = start_service(LAKESYNC_QUOTA_PER_MINUTE="100000")
    lakehouses = [workspace.add_lakehouse(f"lake{number}") for number in range(201)]
    service.sync(lakehouses[0], workspace_id="analytics", lakehouse_id="*")
    assert status(service).stdout == "201 of 201 healthy; --show-all lists them\n"
    assert status(service, "--show-all").stdout.count(": healthy") == 201


def test_a_service_that_refuses_or_is_down_is_not_healthy(start_service, lakehouse):
    service = start_service(LAKESYNC_API_KEY=KEY)
    result = status(service, LAKESYNC_API_KEY=KEY[::-1])
    assert (result.returncode, result.stdout) == (1, "")
    assert "Set LAKESYNC_API_KEY" in result.stderr
    with socket.socket() as closed:  # Held, so that no other test's server takes the port.
        closed.bind(("127.0.0.1", 0))
        result = service.run("status", "--server", f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert (result.returncode, result.stdout) == (1, "")
    assert service.run("status").returncode == 2
