"""Each way to sign in, from the service's variables to a lakehouse that has caught up."""

import base64
import datetime
import json
import time

import jwt
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs12

from harness import request_for
from simulator.entra import FABRIC
from simulator.faults import ALWAYS, RESET, Response, entra_error, fabric_error

OTHER_TENANT = "7e4a4700-0000-4000-8000-00000000000b"
NO_APPLICATION = dict.fromkeys(["AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET"])
TOKEN_ROUTES = ("token", "managed_token", "vm_token")


@pytest.fixture(scope="module")
def key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@pytest.fixture(scope="module")
def certificate(key):
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "lakesync")])
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    return builder.sign(key, hashes.SHA256())


@pytest.fixture
def other_lakehouse(sim):
    return sim.add_workspace("partner", tenant_id=OTHER_TENANT).add_lakehouse("gold", ["orders"])


def pem_file(key, certificate, encryption):
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return key.private_bytes(pem, pkcs8, encryption) + certificate.public_bytes(pem)


def pkcs12_file(key, certificate, encryption):
    return pkcs12.serialize_key_and_certificates(b"lakesync", key, certificate, None, encryption)


def azure_cli_environment(directory, script):
    """PATH holds nothing but an `az` that runs this script."""
    az = directory / "az"
    az.write_text(f"#!/bin/sh\n{script}\n")
    az.chmod(0o700)
    return {**NO_APPLICATION, "LAKESYNC_CREDENTIAL": "azure-cli", "PATH": directory}


def assert_syncs(service, lakehouse, **members):
    heads = lakehouse.versions()
    job = service.sync(lakehouse, **members)
    assert job["status"] == "succeeded", job
    assert lakehouse.caught_up(heads)


def rejection(job):
    assert job["status"] == "failed", job
    assert job["error"]["code"] == "credential_rejected", job
    return job["error"]


def credentials_used(sim):
    return {call.grant.credential for call in sim.calls("refresh") if call.grant}


def test_a_client_secret_signs_in(sim, service, lakehouse):
    assert_syncs(service, lakehouse)

    assert credentials_used(sim) == {"secret"}


@pytest.mark.parametrize("password", [None, "open sesame"])
@pytest.mark.parametrize("write", [pem_file, pkcs12_file])
def test_a_certificate_signs_an_assertion_that_pyjwt_accepts(
    sim, start_service, lakehouse, tmp_path, key, certificate, write, password
):
    encryption = serialization.NoEncryption()
    if password:
        encryption = serialization.BestAvailableEncryption(password.encode())
    path = tmp_path / "certificate"
    path.write_bytes(write(key, certificate, encryption))
    service = start_service(
        AZURE_CLIENT_SECRET=None,
        AZURE_CLIENT_CERTIFICATE_PATH=path,
        AZURE_CLIENT_CERTIFICATE_PASSWORD=password,
    )

    assert_syncs(service, lakehouse)

    [assertion] = sim.entra.assertions
    audience = f"{sim.url}/entra/{sim.entra.tenant_id}/oauth2/v2.0/token"
    claims = jwt.decode(assertion, key.public_key(), ["PS256"], audience=audience)
    assert claims["iss"] == claims["sub"] == sim.entra.client_id
    thumbprint = base64.urlsafe_b64decode(jwt.get_unverified_header(assertion)["x5t#S256"] + "=")
    assert thumbprint == certificate.fingerprint(hashes.SHA256())


def test_workload_identity_follows_its_rotated_file(sim, start_service, lakehouse, tmp_path):
    path = tmp_path / "token"
    path.write_text(sim.entra.federated_token + "\n")
    service = start_service(AZURE_CLIENT_SECRET=None, AZURE_FEDERATED_TOKEN_FILE=path)
    assert_syncs(service, lakehouse)

    sim.entra.federated_token = "rotated-federated-token"
    path.write_text(sim.entra.federated_token)
    sim.entra.expire_tokens()

    assert_syncs(service, lakehouse)
    assert credentials_used(sim) == {"federated"}


def test_a_managed_identity_is_found_by_its_variables(sim, start_service, lakehouse):
    service = start_service(**NO_APPLICATION, **sim.managed_identity_environment())

    assert_syncs(service, lakehouse)

    assert credentials_used(sim) == {"managed"}


def test_a_virtual_machines_identity_is_used_when_named(sim, start_service, lakehouse):
    service = start_service(
        LAKESYNC_CREDENTIAL="vm", AZURE_POD_IDENTITY_AUTHORITY_HOST=sim.url + "/vm"
    )

    assert_syncs(service, lakehouse)

    assert credentials_used(sim) == {"vm"}
    assert sim.calls("vm_token")[0].query["client_id"] == sim.entra.client_id


def test_the_azure_cli_signs_in(sim, start_service, lakehouse, tmp_path):
    answer = {"accessToken": sim.entra.issue().token, "expires_on": int(time.time()) + 3600}
    script = f"echo \"$@\" >> '{tmp_path}/calls'; echo '{json.dumps(answer)}'"
    service = start_service(**azure_cli_environment(tmp_path, script))

    assert_syncs(service, lakehouse)

    asked = (tmp_path / "calls").read_text()
    assert asked == f"account get-access-token --output json --resource {FABRIC}\n"


def test_an_azure_cli_that_is_signed_out_fails_the_job(start_service, lakehouse, tmp_path):
    script = "echo 'ERROR: Nobody is signed in.' >&2; exit 1"
    service = start_service(**azure_cli_environment(tmp_path, script))

    error = rejection(service.sync(lakehouse))

    assert "Nobody is signed in." in error["message"]
    assert "az login" in error["hint"]


def test_a_ready_token_needs_no_sign_in(sim, start_service, lakehouse):
    service = start_service(**NO_APPLICATION, LAKESYNC_FABRIC_TOKEN=sim.entra.issue().token)

    assert_syncs(service, lakehouse)

    assert sim.calls(*TOKEN_ROUTES) == []


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        (NO_APPLICATION, "AZURE_CLIENT_SECRET"),
        ({"AZURE_CLIENT_ID": None}, "AZURE_CLIENT_ID"),
        ({"LAKESYNC_CREDENTIAL": "managed"}, "IDENTITY_ENDPOINT"),
        (
            {"AZURE_CLIENT_SECRET": None, "AZURE_CLIENT_CERTIFICATE_PATH": "absent.pem"},
            "AZURE_CLIENT_CERTIFICATE_PATH",
        ),
    ],
)
def test_an_unusable_credential_stops_start_up_and_probes_nothing(
    sim, new_service, variables, named
):
    result = new_service(**variables).run("serve")

    assert result.returncode != 0
    assert named in result.stderr
    assert sim.calls() == []


def test_each_listed_tenant_gets_its_own_token(sim, start_service, lakehouse, other_lakehouse):
    service = start_service(LAKESYNC_TENANTS=OTHER_TENANT)

    assert_syncs(service, lakehouse)
    assert_syncs(service, other_lakehouse, tenant_id=OTHER_TENANT.upper())
    assert_syncs(service, lakehouse, tenant_id=sim.entra.tenant_id)

    tenants = [grant.tenant_id for grant in sim.entra.grants.values()]
    assert tenants == [sim.entra.tenant_id, OTHER_TENANT]


def test_a_tenant_that_is_not_listed_is_refused(sim, service, other_lakehouse):
    reply = service.post("/sync", request_for(other_lakehouse, tenant_id=OTHER_TENANT))

    assert (reply.status, reply.json["error"]["code"]) == (403, "forbidden")
    assert sim.calls() == []


def test_a_managed_identity_cannot_cross_tenants(sim, start_service, other_lakehouse):
    service = start_service(
        **NO_APPLICATION, **sim.managed_identity_environment(), LAKESYNC_TENANTS=OTHER_TENANT
    )

    error = rejection(service.sync(other_lakehouse, tenant_id=OTHER_TENANT))

    assert "cannot cross tenants" in error["message"]
    assert "multitenant" in error["hint"]
    assert sim.calls() == []


@pytest.mark.parametrize(
    ("number", "advice"),
    [
        (7000215, "not its id"),
        (7000222, "has expired"),
        (700016, "AZURE_CLIENT_ID"),
        (90002, "AZURE_TENANT_ID"),
        (70021, "federated credential"),
    ],
)
def test_entras_refusal_fails_the_job_at_once_with_a_hint(sim, service, lakehouse, number, advice):
    sim.inject("token", entra_error(number), times=ALWAYS)

    error = rejection(service.sync(lakehouse))

    assert f"AADSTS{number}" in error["message"]
    assert advice in error["hint"]
    assert [call.route for call in sim.calls()] == ["token"]


def test_an_echoed_secret_reaches_neither_job_nor_log(sim, service, lakehouse):
    secret = sim.entra.client_secret
    sim.inject("token", Response(401, {"error_description": f"AADSTS7000215: Not {secret}"}))

    job = service.sync(lakehouse)

    assert "Not [hidden]" in rejection(job)["message"]
    assert secret not in json.dumps(job) + service.log_text


@pytest.mark.parametrize("fault", [Response(503), RESET], ids=["503", "reset"])
def test_a_passing_fault_of_entra_is_waited_out(sim, service, lakehouse, fault):
    injection = sim.inject("token", fault)

    assert_syncs(service, lakehouse)

    assert len(injection.calls) == 1


def test_every_job_obeys_entras_retry_after(sim, service, lakehouse, workspace):
    sim.inject("token", Response(429, {}, {"Retry-After": 1}))
    lakehouses = [lakehouse, workspace.add_lakehouse("silver", ["orders"])]

    jobs = [service.submit(each) for each in lakehouses]

    assert [service.finished(job)["status"] for job in jobs] == ["succeeded"] * 2
    throttled, granted = sim.calls("token")
    assert granted.at - throttled.at >= 0.999  # The service counts whole milliseconds.


def test_many_jobs_share_one_token(sim, service, workspace):
    lakehouses = [workspace.add_lakehouse(f"lake{number}", ["orders"]) for number in range(8)]
    slow_sign_in = sim.hang("token")

    jobs = [service.submit(each) for each in lakehouses]
    slow_sign_in.clear()

    assert {service.finished(job)["status"] for job in jobs} == {"succeeded"}
    assert len(sim.calls("token")) == 1


def test_a_token_that_fabric_refuses_is_replaced(sim, service, lakehouse):
    assert_syncs(service, lakehouse)
    sim.entra.expire_tokens()
    lakehouse.tables["orders"].write()

    assert_syncs(service, lakehouse)

    assert len(sim.calls("token")) == 2


def test_a_second_refusal_by_fabric_is_lasting(sim, service, lakehouse):
    sim.inject("refresh", fabric_error(401, "Unauthorized"), times=ALWAYS)

    job = service.sync(lakehouse, workspace_id="analytics")  # So no listing asks for a token.

    assert job["status"] == "failed"
    assert job["error"]["code"] in ("credential_rejected", "permission_denied")
    assert len(sim.calls("token")) == len(sim.calls("refresh")) == 2
