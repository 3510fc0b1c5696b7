"""lakesync healthcheck"""

import pytest

pytestmark = pytest.mark.store


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0", "localhost"])
def test_a_ready_service_is_healthy(service, host):
    listen = service.address.replace("127.0.0.1", host)
    result = service.run("healthcheck", LAKESYNC_LISTEN=listen, http_proxy="http://127.0.0.1:1")
    assert (result.returncode, result.stderr) == (0, "")


def test_a_service_that_cannot_write_is_not(service):
    with service.database.full(service):
        result = service.run("healthcheck", LAKESYNC_LISTEN=service.address)
    assert result.returncode == 1
    assert "503" in result.stderr


def test_nor_is_one_that_is_not_there(new_service):
    result = new_service().run("healthcheck", LAKESYNC_LISTEN="127.0.0.1:1")
    assert result.returncode == 1
    assert "LAKESYNC_LISTEN" in result.stderr
