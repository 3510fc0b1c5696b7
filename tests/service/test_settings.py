"""The command line and the settings: a mistake stops start-up and is named."""

import re

import pytest

SETTINGS = (
    "LISTEN PUBLIC_URL DATABASE API_KEY CREDENTIAL REFRESH_API FABRIC_URL FABRIC_SCOPE LEGACY_URL "
    "WORKERS CA_FILE LOG_LEVEL LOG_FORMAT"
)


def test_version_prints_name_and_number(new_service):
    result = new_service().run("--version")
    assert result.returncode == 0
    assert re.match(r"lakesync \d+\.\d+\.\d+", result.stdout)


def test_help_lists_the_settings(new_service):
    result = new_service().run("--help")
    assert result.returncode == 0
    assert [name for name in SETTINGS.split() if f"LAKESYNC_{name}" not in result.stdout] == []
    assert "--refresh-api" in result.stdout


@pytest.mark.parametrize("arguments", [["dance"], ["serve", "--dance"], ["serve", "--workers"]])
def test_wrong_use_exits_2_and_names_the_word(new_service, arguments):
    result = new_service().run(*arguments)
    assert result.returncode == 2
    assert arguments[-1] in result.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LAKESYNC_LISTEN", "127.0.0.1:99999"),
        ("LAKESYNC_WORKERS", "0"),
        ("LAKESYNC_WORKERS", "8 or so"),
        ("LAKESYNC_REFRESH_API", "newest"),
        ("LAKESYNC_CREDENTIAL", "password"),
        ("LAKESYNC_LOG_LEVEL", "loud"),
        ("LAKESYNC_FABRIC_URL", "not a url"),
        ("LAKESYNC_API_KEY_FILE", "no-such-file"),
    ],
)
def test_a_bad_value_stops_start_up_and_names_the_setting(new_service, name, value):
    result = new_service().run("serve", **{name: value})
    assert result.returncode == 2
    assert name in result.stderr


@pytest.mark.parametrize(
    "name", ["LAKESYNC_FABRIC_URL", "LAKESYNC_LEGACY_URL", "AZURE_AUTHORITY_HOST"]
)
def test_plain_http_is_only_for_loopback(new_service, sim, name):
    result = new_service().run("serve", **{name: sim.url.replace("127.0.0.1", "0.0.0.0")})
    assert result.returncode == 2
    assert name in result.stderr


def test_listening_beyond_loopback_needs_a_key(new_service):
    result = new_service().run("serve", LAKESYNC_LISTEN="0.0.0.0:0")
    assert result.returncode == 2
    assert "LAKESYNC_API_KEY" in result.stderr


def test_a_secret_has_no_flag(new_service):
    result = new_service().run("serve", "--api-key", "a-key-for-tests-0123456789-abcdefghij")
    assert result.returncode == 2


@pytest.mark.parametrize("flags", [["--refresh-api", "legacy"], ["--refresh-api=legacy"]])
def test_a_flag_overrides_its_variable(start_service, sim, lakehouse, flags):
    start_service(*flags, LAKESYNC_REFRESH_API="official").sync(lakehouse)
    assert [call.route for call in sim.calls("refresh", "legacy_refresh")] == ["legacy_refresh"]


def test_a_port_in_use_stops_start_up(service, new_service):
    result = new_service().run("serve", LAKESYNC_LISTEN=service.address)
    assert result.returncode in (1, 2)
    assert service.address in result.stderr


def test_every_log_line_is_json_and_holds_no_secret(start_service, sim, lakehouse):
    service = start_service(LAKESYNC_LOG_LEVEL="debug")
    job = service.sync(lakehouse)
    assert service.stop() == 0

    entries = service.logs()
    assert len(entries) == service.log_text.count("\n")
    assert all({"time", "level", "message"} <= set(entry) for entry in entries)
    assert service.logs(job_id=job["id"])
    assert not any(token in service.log_text for token in sim.entra.grants)
