"""Each test gets its own simulator, directory and service, so tests can run side by side."""

import pytest

from simulator import Simulator

from .flows import FLOWS
from .process import SANITIZER_REPORT
from .receiver import Receiver
from .service import Service

__all__ = [
    "flow",
    "lakehouse",
    "new_service",
    "receiver",
    "service",
    "sim",
    "start_service",
    "workspace",
]


@pytest.fixture
def sim():
    with Simulator() as simulator:
        yield simulator
    assert simulator.crashes == []
    assert simulator.decoy_calls == [], "the service followed a URL from an answer"


@pytest.fixture
def workspace(sim):
    return sim.add_workspace("analytics")


@pytest.fixture
def lakehouse(workspace):
    """Two tables, each one commit behind."""
    return workspace.add_lakehouse("gold", ["orders", "returns"])


@pytest.fixture
def new_service(sim, tmp_path_factory):
    """Makes services that are not yet started. Keywords are variables; None removes one.

    In the end each must stop cleanly, with no sanitizer report and no secret in its log.
    """
    made = []

    def make(*arguments, simulator=sim, **variables):
        service = Service(simulator, tmp_path_factory.mktemp("service"), arguments, **variables)
        made.append((service, simulator.entra))
        return service

    yield make

    exit_codes = [service.stop() for service, _ in made if service.process]
    for service, _ in made:
        print(service.log_text)  # Shown when the test fails.
    for service, entra in made:
        log = service.log_text
        assert not SANITIZER_REPORT.search(log), "a sanitizer reported a fault"
        secrets = [entra.client_secret, entra.federated_token, entra.identity_header, *entra.grants]
        assert not any(secret[:40] in log for secret in secrets), "a secret is in the log"
    assert not any(exit_codes), f"the service exited with {exit_codes}"


@pytest.fixture
def start_service(new_service):
    """As new_service, and starts it."""
    return lambda *arguments, **options: new_service(*arguments, **options).start()


@pytest.fixture(params=FLOWS)
def flow(request, lakehouse):
    """Repeats the test for each of FLOWS, with `lakehouse` and `service` set up for it."""
    chosen = FLOWS[request.param]
    lakehouse.post_hold_seconds = chosen.post_hold_seconds
    return chosen


@pytest.fixture
def service(request, start_service):
    if "flow" in request.fixturenames:
        return start_service(LAKESYNC_REFRESH_API=request.getfixturevalue("flow").api)
    return start_service()


@pytest.fixture
def receiver():
    """Takes callbacks. A service needs its `variables` to send them there."""
    with Receiver() as server:
        yield server
        server.shutdown()
