"""Bicep compiles the template, and the app's settings then run against the simulator."""

import json
import re
import shutil
from pathlib import Path

import pytest
from recipes import DEPLOY, DOCKERFILE, IMAGE_PORT, KEY, check_probes, tool

from harness.databases import PostgresDatabase
from harness.process import ROOT
from simulator.entra import FABRIC, POSTGRESQL, STORAGE

MAIN = DEPLOY / "azure" / "main.bicep"
STEPS = (ROOT / "docs/deploy.md").read_text().split("## Azure Container Apps")[1].split("\n## ")[0]


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """An unknown property is only a warning to Bicep, but `tool` allows none."""
    prefix = Path(shutil.which("bicep")).parents[1]
    variables = {
        "HOME": tmp_path_factory.mktemp("home"),
        "CONDA_PREFIX": prefix,
        "DOTNET_ROOT": prefix / "lib" / "dotnet",
        "DOTNET_ROLL_FORWARD": "Major",  # The package comes with a newer .NET than it asks for.
    }
    return json.loads(tool("bicep", "build", "--no-restore", "--stdout", MAIN, **variables))


@pytest.fixture
def app(template):
    (app,) = [r for r in template["resources"].values() if r["type"].endswith("/containerApps")]
    return app["properties"]


def test_the_dockerfile_has_nothing_that_az_acr_build_lacks():
    """It runs Docker's builder from before BuildKit, after a scan that takes no flag in FROM."""
    flags = re.findall(r"(?m)^(?:FROM|RUN|COPY|ADD)((?: +--\S+)+)", DOCKERFILE)

    assert set(re.findall(r"--([\w-]+)", "".join(flags))) <= {"from", "chown"}
    assert not re.search(r"<<|# *syntax *=|\b(BUILD|TARGET)(PLATFORM|OS|ARCH)", DOCKERFILE)
    assert re.findall(r"(?m)^FROM .*", DOCKERFILE)[-1].endswith(" AS service")


def test_the_manuals_steps_fit_the_template(template):
    given = dict(re.findall(r"(\w+)=(\S+)", re.search(r"--parameters (.*)", STEPS)[1]))
    declared = template["parameters"]

    assert given.keys() == {name for name in declared if "defaultValue" not in declared[name]}
    assert given["image"] == re.search(r"az acr build .*--image (\S+)", STEPS)[1]
    assert re.search(r"properties\.outputs\.(\w+)", STEPS)[1] in template["outputs"]
    assert re.search(r"exec .*--name (\S+)", STEPS)[1] == declared["name"]["defaultValue"]


def test_the_app_never_scales_to_zero(template, app):
    assert app["template"]["scale"]["minReplicas"] == "[parameters('replicas')]"
    assert template["parameters"]["replicas"]["minValue"] == 1


def test_the_ingress_takes_only_https_and_leads_to_the_images_port(template, app):
    ingress = app["configuration"]["ingress"]
    probed = {probe["httpGet"]["port"] for probe in app["template"]["containers"][0]["probes"]}

    assert ingress["allowInsecure"] is False
    assert probed == {ingress["targetPort"]} == {"[variables('port')]"}
    assert template["variables"]["port"] == IMAGE_PORT


def test_secrets_stay_out_of_the_deployments_history_and_the_apps_variables(template, app):
    types = [template["parameters"][name]["type"].lower() for name in ("apiKey", "secretSettings")]
    variables = app["template"]["containers"][0]["env"]

    assert types == ["securestring", "secureobject"]
    assert "'secretRef', lambdaVariables('secret').name" in variables
    assert not re.search(r"apiKey|secretSettings|'secret'\)\.value", variables)


def test_the_apps_settings_pass_doctor_and_sync_and_its_probes_answer(
    app, sim, lakehouse, azure_postgres, start_recipe
):
    database = PostgresDatabase(azure_postgres)
    deployed = {
        "url": "https://lakesync.example.com",
        "database.outputs.url": azure_postgres.url(database.name, password=None),
        "identity.properties.tenantId": sim.entra.tenant_id,
        "identity.properties.clientId": sim.entra.client_id,
    }
    variables = {
        name: literal or deployed[expression]
        for name, literal, expression in re.findall(
            r"(?m)^  ([A-Z_]+): (?:'(.*)'|(\S+))$", MAIN.read_text()
        )
    }
    secrets = dict.fromkeys(re.findall(r"{ (\w+): apiKey }", MAIN.read_text()), KEY)
    platform = {
        **sim.managed_identity_environment(),
        "LAKESYNC_CA_FILE": azure_postgres.certificate,
    }
    probes = {p["type"]: p["httpGet"]["path"] for p in app["template"]["containers"][0]["probes"]}

    service = start_recipe({**variables, **secrets, **platform})

    doctor = service.run(*re.search(r'--command "lakesync (.*)"', STEPS)[1].split())
    assert doctor.returncode == 0, doctor.stdout
    first_sync = re.search(r"(?m)^ *curl (.*)", STEPS)[1]
    answer = tool("sh", "-c", f"curl --silent {first_sync}", url=service.url, key=KEY)
    assert json.loads(answer)["status"] == "succeeded"
    assert lakehouse.caught_up()
    grants = {(grant.credential, grant.audience) for grant in sim.entra.grants.values()}
    assert grants == {("managed", audience) for audience in (FABRIC, STORAGE, POSTGRESQL)}
    alive = [probes["Startup"], probes["Liveness"]]
    check_probes(service, database, alive=alive, ready=probes["Readiness"])
