"""A real API server admits the manifests, and the pod's settings run against the simulator."""

import json
import os
from pathlib import Path

import pytest
import yaml
from api_server import api_server
from recipes import DEPLOY, IMAGE_PORT, KEY, check_probes, tool

from harness.databases import PostgresDatabase
from simulator.entra import FABRIC, POSTGRESQL, STORAGE

GATEWAY_NAMESPACE, GATEWAY = yaml.safe_load_all((DEPLOY / "kubernetes/gateway.yaml").read_text())


@pytest.fixture
def manifests():
    """By kind, in the order in which they are applied."""
    built = yaml.safe_load_all(tool("kustomize", "build", DEPLOY / "kubernetes"))
    return {manifest["kind"]: manifest for manifest in built}


@pytest.fixture
def pod(manifests):
    return manifests["Deployment"]["spec"]["template"]


def gateway_api_faults(manifest):
    script = Path(__file__).with_name("validate_gateway.mjs")
    return tool(
        "node", script, json.dumps(manifest), NODE_PATH=os.environ["NODE_PATH"]
    ).splitlines()


def test_an_api_server_admits_its_own_kinds_and_the_pod_as_restricted(manifests, pod, tmp_path):
    def pod_named(name, **changes):
        metadata = {**pod["metadata"], "name": name, "namespace": "lakesync"}
        spec = {**pod["spec"], **changes}
        return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}

    del manifests["HTTPRoute"]
    with api_server(tmp_path) as server:
        for manifest in [GATEWAY_NAMESPACE, *manifests.values(), pod_named("as-written")]:
            reply = server.create(manifest)
            assert (reply.status, reply.headers["Warning"]) == (201, None), reply.body
        lax = server.create(pod_named("lax", securityContext={}))
        misspelled = server.create(pod_named("misspelled", enableServiceLink=False))

    assert 'violates PodSecurity "restricted' in lax.json["message"]
    assert "unknown field" in misspelled.json["message"]


def test_the_gateway_and_the_route_fit_gateway_api(manifests):
    route = manifests["HTTPRoute"]
    assert gateway_api_faults(GATEWAY) == gateway_api_faults(route) == []

    route["spec"]["rules"][0].update(timeout="240s", timeouts={"request": "4 minutes"})
    malformed, unknown = gateway_api_faults(route)
    assert malformed.startswith("/spec/rules/0/timeouts/request must match")
    assert unknown == "/spec/rules/0/timeout is unknown"


def test_the_gateway_takes_only_https_and_admits_the_route(manifests):
    route, (listener,) = manifests["HTTPRoute"], GATEWAY["spec"]["listeners"]
    selector = {"matchLabels": {"kubernetes.io/metadata.name": route["metadata"]["namespace"]}}

    assert route["spec"]["parentRefs"] == [GATEWAY["metadata"]]
    assert GATEWAY["metadata"]["namespace"] == GATEWAY_NAMESPACE["metadata"]["name"]
    assert listener["allowedRoutes"]["namespaces"] == {"from": "Selector", "selector": selector}
    assert (listener["protocol"], [listener["hostname"]]) == ("HTTPS", route["spec"]["hostnames"])
    assert (
        manifests["ConfigMap"]["data"]["LAKESYNC_PUBLIC_URL"] == f"https://{listener['hostname']}"
    )


def test_the_route_leads_to_the_images_port(manifests, pod):
    service = manifests["Service"]
    (rule,), (port,) = manifests["HTTPRoute"]["spec"]["rules"], service["spec"]["ports"]
    (container,) = pod["spec"]["containers"]

    assert rule["backendRefs"] == [{"name": service["metadata"]["name"], "port": port["port"]}]
    assert container["ports"] == [{"name": port["targetPort"], "containerPort": IMAGE_PORT}]


def test_the_service_the_budget_and_workload_identity_select_the_pod(manifests, pod):
    labels = pod["metadata"]["labels"]

    assert manifests["Service"]["spec"]["selector"].items() <= labels.items()
    assert (
        manifests["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"].items()
        <= labels.items()
    )
    assert labels["azure.workload.identity/use"] == "true"


def test_the_pods_settings_sync_and_its_probes_answer(
    manifests, pod, sim, lakehouse, azure_postgres, start_recipe, tmp_path
):
    database = PostgresDatabase(azure_postgres)
    (tmp_path / "token").write_text(sim.entra.federated_token)
    injected = {
        "AZURE_TENANT_ID": sim.entra.tenant_id,
        "AZURE_CLIENT_ID": sim.entra.client_id,
        "AZURE_FEDERATED_TOKEN_FILE": tmp_path / "token",
    }
    own = {
        "LAKESYNC_API_KEY": KEY,
        "LAKESYNC_DATABASE": azure_postgres.url(database.name, password=None),
        "LAKESYNC_CA_FILE": azure_postgres.certificate,
    }
    config, (container,) = manifests["ConfigMap"], pod["spec"]["containers"]
    assert {"configMapRef": {"name": config["metadata"]["name"]}} in container["envFrom"]
    assert "LAKESYNC_DATABASE" in config["data"]
    *alive, ready = (
        container[f"{kind}Probe"]["httpGet"] for kind in ("startup", "liveness", "readiness")
    )
    assert {probe["port"] for probe in [*alive, ready]} == {container["ports"][0]["name"]}

    service = start_recipe({**config["data"], **injected, **own})

    assert service.sync(lakehouse)["status"] == "succeeded"
    grants = {(grant.credential, grant.audience) for grant in sim.entra.grants.values()}
    assert grants == {("federated", audience) for audience in (FABRIC, STORAGE, POSTGRESQL)}
    check_probes(service, database, alive=[each["path"] for each in alive], ready=ready["path"])
