import pytest
from recipes import is_setting

from harness import Service
from harness.fixtures import *  # noqa: F403
from harness.postgres import Postgres


@pytest.fixture(scope="session")
def azure_postgres():
    """Wants TLS, as Azure's does. It cannot check an Entra token, so it lets anyone in."""
    server = Postgres(tls=True)
    rules = "local all all trust\nhostssl all all 127.0.0.0/8 trust\n"
    (server.folder / "data" / "pg_hba.conf").write_text(rules)
    with server:
        yield server


@pytest.fixture
def start_recipe(sim, tmp_path):
    """Starts the service with a recipe's variables, and with only its URLs from the simulator."""
    service = Service(sim, tmp_path, AZURE_TENANT_ID=None, AZURE_CLIENT_ID=None)

    def start(variables):
        assert [name for name in variables if not is_setting(name)] == []
        service.headers = {"X-API-Key": variables["LAKESYNC_API_KEY"]}
        return service.start(**{"AZURE_CLIENT_SECRET": None, **variables})

    yield start
    assert not service.process or service.stop() == 0, service.log_text
