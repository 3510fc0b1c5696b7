"""`lakesync doctor`. Every run is also checked for changes and for secrets in its report."""

import json
import re
from dataclasses import dataclass

import pytest

from harness.certificates import self_signed
from harness.databases import SqliteFile
from harness.postgres import PASSWORD
from simulator import Simulator
from simulator.entra import FABRIC, POSTGRESQL, STORAGE
from simulator.errors import AADSTS
from simulator.faults import (
    ALWAYS,
    RESET,
    Response,
    cut_off,
    entra_error,
    fabric_error,
    lost_answer,
    storage_error,
)

GOLD = ("analytics", "gold")
KEY = "a-key-of-more-than-16-characters"
OTHER_TENANT = "7e4a4700-0000-4000-8000-0000000000ff"
UNKNOWN_ID = "00000000-0000-4000-8000-000000000000"
OF_SETUP = ["settings", "callers", "identity", "store", "Fabric token", "OneLake token"]
OF_ACCESS = ["Fabric", "workspace", "role", "lakehouse", "SQL endpoint", "OneLake"]
TENANT_SETTING = "Service principals can call Fabric public APIs"
LINE = re.compile(r"(ok|FAILED|not run) +(\S.*?)  +(.*)|\s+(fix|note):  (.*)")


@dataclass
class Check:
    mark: str
    text: str
    fix: str = ""
    note: str = ""


class Report:
    def __init__(self, result):
        self.code, self.text = result.returncode, result.stdout
        self.heading, body, self.verdict = self.text.split("\n\n")
        self.checks = {}
        for line in body.splitlines():
            mark, name, text, label, advice = LINE.fullmatch(line).groups()
            if mark:
                check = self.checks[name] = Check(mark, text)
            else:
                setattr(check, label, advice)

    def __getitem__(self, name):
        return self.checks[name]

    def marked(self, mark):
        return [name for name, check in self.checks.items() if check.mark == mark]

    def failure(self, name, code=1):
        """The one check that failed."""
        assert (self.marked("FAILED"), self.code) == ([name], code), self.text
        assert self[name].fix
        return self[name]


@pytest.fixture
def doctor(new_service, sim, lakehouse, tmp_path):
    service = new_service(database=SqliteFile(tmp_path))

    def files():
        found = [*tmp_path.rglob("*"), *service.directory.rglob("*")]
        return {each: each.is_file() and each.read_bytes() for each in found}

    def run(*arguments, **variables):
        files_before, calls_before = files(), len(sim.calls())
        result = service.run("doctor", *arguments, **variables)
        print(result.stdout)
        assert result.stderr == ""
        assert files() == files_before
        posts = {call.route for call in sim.calls()[calls_before:] if call.method != "GET"}
        assert posts <= ({"token", "sql"} if "--sql" in arguments else {"token"})
        secrets = [sim.entra.client_secret, sim.entra.identity_header, KEY, PASSWORD]
        secrets += [token[16:40] for token in sim.entra.grants]
        assert [each for each in secrets if each in result.stdout] == []
        return Report(result)

    return run


@pytest.mark.parametrize("by", ["name", "id", "id in braces"])
def test_a_sound_setup_passes_and_the_refresh_is_left_unproven(doctor, lakehouse, by):
    ids = (lakehouse.workspace.id, lakehouse.id)
    given = {"name": GOLD, "id": ids, "id in braces": [f" {{{each.upper()}}}" for each in ids]}

    report = doctor(*given[by], LAKESYNC_API_KEY=KEY)

    assert (report.code, report.marked("ok")) == (0, OF_SETUP + OF_ACCESS)
    assert report["workspace"].text == f"analytics ({lakehouse.workspace.id})"
    assert report["lakehouse"].text == f"gold ({lakehouse.id})"
    assert lakehouse.endpoint_id in report["SQL endpoint"].text
    assert "2 table folders" in report["OneLake"].text
    assert re.search("No refresh was sent.*unproven", report.verdict)
    assert lakehouse.refreshes == []


@pytest.mark.parametrize(("engine", "versions"), [("V1", 0), ("V2", 2)])
def test_the_sql_route_is_checked_on_request(doctor, sim, lakehouse, engine, versions):
    lakehouse.engine = engine

    report = doctor("--sql", *GOLD)

    assert (report.code, report.marked("ok")) == (0, [*OF_SETUP, *OF_ACCESS, "SQL route"])
    assert f"2 tables, {versions} with a version" in report["SQL route"].text
    assert ("new sync engine" in report["SQL route"].note) == (engine == "V1")
    assert [query.split()[0] for query in sim.sql.queries] == ["SELECT"]


def test_the_sql_route_may_refuse_a_service_principal(doctor, sim):
    sim.inject("sql", fabric_error(403, "PrincipalTypeNotSupported"), ALWAYS)
    check = doctor(*GOLD, "--sql").failure("SQL route")
    assert "PrincipalTypeNotSupported" in check.text
    assert "verify=onelake" in check.fix


def test_the_sql_route_is_not_asked_without_a_lakehouse(doctor, sim):
    assert doctor("analytics", "--sql")["SQL route"].mark == "not run"
    assert sim.calls("sql") == []


def test_the_heading_has_the_version_and_the_help_has_the_command(doctor, new_service):
    service = new_service()
    assert doctor().heading.startswith(service.run("--version").stdout.strip() + " doctor")
    assert "lakesync doctor [ADDRESS... | WORKSPACE [LAKEHOUSE]]" in service.run("--help").stdout


def test_without_arguments_it_goes_as_far_as_fabric(doctor, sim):
    for number in range(6):
        sim.add_workspace(f"team{number}")
    sim.add_workspace("closed", role=None)

    report = doctor()

    assert (report.code, report.marked("not run")) == (0, OF_ACCESS[1:])
    assert "sees 7 workspaces" in report["Fabric"].text
    assert report["workspace"].note.endswith("analytics, team0, team1, team2, team3, ...")
    assert "lakesync doctor WORKSPACE LAKEHOUSE" in report.verdict


@pytest.mark.parametrize(
    ("arguments", "code", "items", "listings"),
    [
        (["analytics/gold", "analytics.Workspace/crm.MirroredDatabase"], 0, 2, 2),
        (["analytics/silver", "analytics/gold"], 1, 1, 1),
        (["analytics", "--item", "crm"], 0, 1, 1),
        (["analytics", "--sql-endpoint", "gold"], 0, 1, 0),
    ],
)
def test_it_takes_what_sync_takes(new_service, lakehouse, arguments, code, items, listings):
    lakehouse.workspace.add_item("crm", "MirroredDatabase", ["t"])
    result = new_service().run("doctor", *arguments)
    assert result.returncode == code
    assert len(re.findall(r"(?m)^ok +item ", result.stdout)) == items
    assert result.stdout.count("so the capacity is running") == listings


@pytest.mark.parametrize("rest", [(), ("*",)])
def test_with_a_workspace_alone_it_names_the_lakehouses(doctor, rest):
    report = doctor("analytics", *rest)
    assert (report.code, report.marked("not run")) == (0, OF_ACCESS[3:])
    assert "gold" in report["lakehouse"].note


@pytest.mark.parametrize(
    "arguments", [("a", "b", "c"), ("",), ("a", " "), ("--json",), ("--sql=a",)]
)
def test_wrong_use_checks_nothing(new_service, sim, arguments):
    result = new_service().run("doctor", *arguments)
    assert (result.returncode, result.stdout, sim.calls()) == (2, "", [])
    assert "--help" in result.stderr


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("LAKESYNC_RETENTION", "soon"),
        ("LAKESYNC_FABRIC_URL", f"http://user:{KEY}@127.0.0.1"),
        ("LAKESYNC_CALLBACK_SECRET", f"whsec_!{KEY}"),
        ("AZURE_CLIENT_CERTIFICATE_PATH", KEY),
    ],
)
def test_a_bad_setting_is_named_and_nothing_else_is_tried(doctor, sim, variable, value):
    report = doctor(*GOLD, **{variable: value})
    assert variable in report.failure("settings", 2).text
    assert (report.marked("ok"), sim.calls()) == ([], [])


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("LAKESYNC_LISTEN", "0.0.0.0:8080"),
        ("LAKESYNC_API_KEY", "short"),
        ("LAKESYNC_CALLERS", json.dumps([{"name": "team", "key": KEY}])),
        ("LAKESYNC_CALLERS", KEY),
        ("LAKESYNC_AUDIENCE", "api://lakesync"),
    ],
)
def test_what_serve_would_refuse_fails_and_the_rest_goes_on(doctor, variable, value):
    report = doctor(*GOLD, **{variable: value})
    assert variable in report.failure("callers", 2).text
    assert report.marked("not run") == []


@pytest.mark.parametrize(
    ("variables", "who"),
    [
        ({}, "anyone on this machine"),
        ({"LAKESYNC_LISTEN": "0.0.0.0:80", "LAKESYNC_API_KEY": KEY}, "callers with a credential"),
        ({"LAKESYNC_LISTEN": "0.0.0.0:80", "LAKESYNC_ALLOW_ANONYMOUS": 1}, "anyone who can reach"),
    ],
)
def test_it_says_who_may_call(doctor, variables, who):
    assert who in doctor(**variables)["callers"].text


@pytest.mark.parametrize("missing", ["AZURE_CLIENT_SECRET", "AZURE_TENANT_ID"])
def test_without_a_credential_the_store_is_still_checked(doctor, missing):
    report = doctor(*GOLD, **{missing: None})
    assert missing in report.failure("identity", 2).text
    assert report.marked("ok") == ["settings", "callers", "store"]
    assert report["OneLake"].text == "the identity check failed"


def test_a_store_is_left_as_it_was_found(doctor, start_service, tmp_path):
    assert "to be set up" in doctor()["store"].text
    assert start_service(database=SqliteFile(tmp_path)).stop() == 0
    assert "up to date" in doctor()["store"].text


def test_it_works_beside_a_running_service(service, lakehouse):
    report = Report(service.run("doctor", *GOLD, LAKESYNC_LISTEN=service.address))
    assert report.code == 0
    assert "up to date" in report["store"].text
    assert service.sync(lakehouse)["status"] == "succeeded"


@pytest.mark.parametrize(
    "location",
    [
        "{}/no/such/folder.db",
        "{}/notes.txt",
        "{}",
        f"postgresql://lakesync:{PASSWORD}@/jobs?host={{}}",
        f"postgress://lakesync:{PASSWORD}@127.0.0.1/jobs",
        f"postgresql:/lakesync:{PASSWORD}@127.0.0.1/jobs",
        f"host=127.0.0.1 password={PASSWORD} sslrootcert=/root.pem",
    ],
)
def test_a_broken_store_fails_alone(doctor, tmp_path, location):
    (tmp_path / "notes.txt").write_text("This is no database. " * 100)
    report = doctor(*GOLD, LAKESYNC_DATABASE=location.format(tmp_path))
    assert "LAKESYNC_DATABASE" in report.failure("store").text
    assert report.marked("not run") == []


def test_a_database_that_takes_entra_needs_a_token_first(doctor, sim, tmp_path):
    variables = {
        "LAKESYNC_DATABASE": f"postgresql://lakesync@/jobs?host={tmp_path}",
        "LAKESYNC_DATABASE_AUTH": "entra",
    }
    report = doctor(**variables)
    assert (report["database token"].mark, report.marked("FAILED")) == ("ok", ["store"])

    sim.entra.audiences.remove(POSTGRESQL)
    report = doctor(**variables)
    assert "AADSTS500011" in report.failure("database token").text
    assert report["store"].mark == "not run"

    assert doctor(**variables, AZURE_CLIENT_SECRET=None)["store"].mark == "not run"
    assert "database token" not in doctor(LAKESYNC_DATABASE_AUTH="entra").checks


@pytest.mark.parametrize("number", AADSTS)
def test_each_refusal_of_entra_is_quoted_with_its_trace_id(doctor, sim, number):
    refusal = entra_error(number)
    sim.inject("token", refusal)
    report = doctor(*GOLD)
    assert f"AADSTS{number}" in report.failure("Fabric token").text
    assert refusal.body["trace_id"] in report["Fabric token"].text
    assert report.marked("not run") == ["OneLake token", *OF_ACCESS]


@pytest.mark.parametrize(
    ("variable", "value", "fix"),
    [
        ("AZURE_CLIENT_SECRET", UNKNOWN_ID, "the secret's value, not its id"),
        ("AZURE_CLIENT_ID", UNKNOWN_ID, "Check AZURE_CLIENT_ID"),
        ("AZURE_TENANT_ID", UNKNOWN_ID, "no such tenant"),
        ("LAKESYNC_FABRIC_SCOPE", FABRIC, "Check LAKESYNC_FABRIC_SCOPE"),
    ],
)
def test_a_wrong_credential_gets_the_fix_for_it(doctor, variable, value, fix):
    assert fix in doctor(**{variable: value}).failure("Fabric token").fix


def test_a_managed_identity_is_checked_too(doctor, sim):
    managed = {**sim.managed_identity_environment(), "AZURE_CLIENT_SECRET": None}
    assert doctor(*GOLD, **managed).marked("ok") == OF_SETUP + OF_ACCESS
    report = doctor(*GOLD, **managed, AZURE_CLIENT_ID=UNKNOWN_ID)
    assert "Identity not found" in report.failure("Fabric token").text


def test_without_a_token_for_onelake_only_onelake_is_left_out(doctor, sim):
    sim.entra.audiences.remove(STORAGE)
    report = doctor(*GOLD)
    assert "LAKESYNC_FABRIC_SCOPE" not in report.failure("OneLake token").fix
    assert report.marked("not run") == ["OneLake"]


def test_each_further_tenant_must_grant_a_token(doctor, sim):
    failure = doctor(LAKESYNC_TENANTS=OTHER_TENANT).failure("other tenants")
    assert OTHER_TENANT in failure.text

    sim.add_workspace("abroad", OTHER_TENANT).add_lakehouse("gold")
    assert doctor(LAKESYNC_TENANTS=OTHER_TENANT)["other tenants"].mark == "ok"
    assert doctor("abroad", "gold", "--azure-tenant-id", OTHER_TENANT).code == 0


def test_a_ready_token_cannot_show_that_the_capacity_runs(doctor, sim, workspace):
    workspace.capacity_paused = True
    report = doctor(*GOLD, LAKESYNC_FABRIC_TOKEN=sim.entra.issue().token)
    assert (report.code, report.marked("not run")) == (0, ["OneLake token", "OneLake"])
    assert re.search("unproven.*the capacity is running", report.verdict)


def test_fabric_refuses_an_old_token_or_one_for_another_audience(doctor, sim):
    token = sim.entra.issue().token
    sim.entra.expire_tokens()
    assert "about an hour" in doctor(LAKESYNC_FABRIC_TOKEN=token).failure("Fabric").fix
    failure = doctor(LAKESYNC_FABRIC_SCOPE=STORAGE + "/.default").failure("Fabric")
    assert "LAKESYNC_FABRIC_SCOPE" in failure.fix


def test_a_wrong_url_is_not_taken_for_a_missing_item(doctor, sim):
    failure = doctor(LAKESYNC_FABRIC_URL=sim.url + "/fabric/v1").failure("Fabric")
    assert "LAKESYNC_FABRIC_URL" in failure.fix


@pytest.mark.parametrize(
    ("route", "fault", "name", "fix"),
    [
        ("workspaces", fabric_error(401, "Unauthorized"), "Fabric", TENANT_SETTING),
        ("workspaces", fabric_error(403, "InsufficientPrivileges"), "Fabric", TENANT_SETTING),
        ("collection", fabric_error(404, "CapacityNotActive"), "lakehouse", "Resume"),
        ("collection", fabric_error(400, "WorkspaceHasNoCapacityAssigned"), "lakehouse", "assign"),
        ("collection", fabric_error(500, "Internal", isRetriable=False), "lakehouse", "capacity"),
        ("list", storage_error(403, "Forbidden"), "OneLake", "apps outside Fabric"),
        ("list", storage_error(401, "Unauthorized"), "OneLake", "apps outside Fabric"),
        ("get_blob", storage_error(403, "Forbidden"), "OneLake", "apps outside Fabric"),
        ("get_blob", Response(404), "OneLake", "LAKESYNC_ONELAKE_BLOB_URL"),
    ],
)
def test_a_refusal_gets_its_fix(doctor, sim, route, fault, name, fix):
    sim.inject(route, fault, ALWAYS)
    assert fix in doctor(*GOLD).failure(name).fix


@pytest.mark.parametrize(
    ("route", "name", "when"),
    [
        ("token", "Fabric token", None),
        ("workspaces", "Fabric", None),
        ("workspace", "workspace", None),
        ("workspaces", "role", lambda call: "roles" in call.query),
        ("details", "lakehouse", None),
        ("list", "OneLake", None),
    ],
)
@pytest.mark.parametrize(
    ("fault", "may_pass"),
    [
        (RESET, True),
        (cut_off, True),
        (lost_answer, True),
        (Response(503), True),
        (Response(429, None, {"Retry-After": 30}), True),
        (Response(200, b"<html>Sign in to the proxy</html>"), False),
    ],
)
def test_a_bad_answer_is_never_ok(doctor, sim, lakehouse, route, name, when, fault, may_pass):
    sim.inject(route, fault, ALWAYS, when)
    report = doctor(lakehouse.workspace.id, lakehouse.id)
    assert (report.code, report.marked("FAILED")[0]) == (1, name)
    assert report[name].fix
    assert ("may pass" in report[name].note) == may_pass


def test_silence_ends_in_a_time_out(doctor, sim):
    sim.hang("token")
    assert "HTTPS_PROXY" in doctor().failure("Fabric token").fix


def test_an_unknown_certificate_points_to_the_ca_file(new_service, tmp_path):
    certificate, key = self_signed(tmp_path, "server")
    with Simulator(tls=(certificate, key)) as sim:
        sim.add_workspace("analytics")
        service = new_service(simulator=sim)
        assert "LAKESYNC_CA_FILE" in Report(service.run("doctor")).failure("Fabric token").fix
        assert service.run("doctor", LAKESYNC_CA_FILE=certificate).returncode == 0


def test_a_spent_quota_is_told_from_a_small_setting(doctor, sim):
    assert "QUOTA_PER_MINUTE" in doctor("analytics", LAKESYNC_QUOTA_PER_MINUTE=1)["role"].fix
    sim.quota.per_minute["platform"] = 0
    assert "throttled" in doctor().failure("Fabric").fix


def test_an_identity_without_a_role_is_told_to_get_one(doctor, workspace):
    workspace.role = None
    for arguments in ((), GOLD, (workspace.id, "gold")):
        report = doctor(*arguments)
        assert "Contributor" in report.failure("workspace").fix
        assert report.marked("not run") == OF_ACCESS[2:]


@pytest.mark.parametrize("role", ["Viewer", "Contributor", "Member", "Admin"])
def test_the_role_passes_just_when_a_sync_would(doctor, new_service, sim, workspace, role):
    sim.add_workspace("elsewhere")
    workspace.role = role
    report = doctor(*GOLD)
    assert report.code == new_service().run("sync", *GOLD).returncode
    if role == "Viewer":
        assert "Contributor" in report.failure("role").fix


@pytest.mark.parametrize(
    ("arguments", "name", "text"),
    [
        (("analytic", "gold"), "workspace", 'did you mean "analytics"?'),
        ((UNKNOWN_ID, "gold"), "workspace", "WorkspaceNotFound"),
        (("analytics", "gld"), "lakehouse", 'did you mean "gold"?'),
        (("analytics", UNKNOWN_ID), "lakehouse", "ItemNotFound"),
    ],
)
def test_what_is_not_there_is_named(doctor, arguments, name, text):
    assert text in doctor(*arguments).failure(name).text


def test_a_shared_name_gets_the_ids(doctor, sim, workspace):
    twin = workspace.add_lakehouse("gold")
    assert twin.id in doctor(*GOLD).failure("lakehouse").text
    twin = sim.add_workspace("analytics")
    assert twin.id in doctor(*GOLD).failure("workspace").text


@pytest.mark.parametrize(("state", "fix"), [("InProgress", "in a minute"), ("Failed", "retry")])
def test_an_endpoint_that_is_not_ready_fails_alone(doctor, lakehouse, state, fix):
    lakehouse.provisioning = state
    report = doctor(*GOLD)
    assert fix in report.failure("SQL endpoint").fix
    assert report.marked("not run") == []


def test_a_paused_capacity_is_found_without_a_refresh(doctor, workspace):
    workspace.capacity_paused = True
    assert "Resume" in doctor(*GOLD).failure("OneLake").fix


def test_a_schema_that_cannot_be_listed_is_noted(doctor, workspace):
    lakehouse = workspace.add_lakehouse("silver", ["sales.orders"], schemas=True)
    lakehouse.lake.add_shortcut("Tables/partner", denied=True)
    check = doctor("analytics", "silver")["OneLake"]
    assert "1 table folder)" in check.text
    assert "partner cannot be listed" in check.note


def test_long_lists_are_read_to_their_end(doctor, sim):
    sim.catalog.page_size = 1
    for number in range(25):
        last = sim.add_workspace(f"team{number}")
    for number in range(25):
        last.add_lakehouse(f"lake{number}")
    assert doctor("team24", "lake24").marked("ok") == OF_SETUP + OF_ACCESS


def test_names_and_messages_cannot_steer_the_terminal_or_forge_a_line(doctor, sim, workspace):
    workspace.name = "\x1b[2J\u202e\nok       forged  line"
    sim.inject("collection", fabric_error(403, "Denied", workspace.name))
    for report in (doctor(), doctor(workspace.id, "gold")):
        assert r"\u001b[2J\u202e\u000aok" in report.text
        assert report.text.replace("\n", "").isprintable()
        assert "forged" not in report.checks


@pytest.mark.parametrize(("route", "name"), [("workspaces", "Fabric"), ("list", "OneLake")])
def test_a_token_that_an_answer_repeats_is_hidden(doctor, sim, route, name):
    def echo(_):
        message = "Refused: " + sim.calls(route)[-1].headers["Authorization"]
        return Response(401, {"error": {"code": "Unauthorized", "message": message}})

    sim.inject(route, echo, ALWAYS)
    assert "Refused: [hidden]" in doctor(*GOLD).failure(name).text


def test_a_secret_in_place_of_the_client_id_is_hidden(doctor, sim):
    sim.inject("token", Response(400, {"error_description": f"AADSTS700016: no app '{KEY}'"}))
    assert "no app '[hidden]'" in doctor(AZURE_CLIENT_ID=KEY).failure("Fabric token").text
