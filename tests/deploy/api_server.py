"""A Kubernetes API server of our own, on loopback. It has no node, so it starts no pod."""

import json
import secrets
import shutil
import ssl
from contextlib import closing, contextmanager
from http.client import HTTPSConnection

from recipes import free_ports, running

from harness import wait_until
from harness.certificates import self_signed
from harness.client import Reply
from harness.waiting import PATIENCE_SECONDS


class ApiServer:
    def __init__(self, port, certificate):
        self.port = port
        self.token = secrets.token_hex()
        self._tls = ssl.create_default_context(cafile=certificate)

    def create(self, manifest):
        """Refuses unknown fields, as kubectl does."""
        version, kind = manifest["apiVersion"], manifest["kind"].lower()
        path = f"/apis/{version}" if "/" in version else f"/api/{version}"
        if namespace := manifest["metadata"].get("namespace"):
            path += f"/namespaces/{namespace}"
        plural = kind + ("es" if kind.endswith("s") else "s")
        return self._call("POST", f"{path}/{plural}?fieldValidation=Strict", json.dumps(manifest))

    def is_ready(self):
        try:
            return self._call("GET", "/readyz").status == 200
        except OSError:
            return False

    def _call(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        options = {"context": self._tls, "timeout": PATIENCE_SECONDS}
        with closing(HTTPSConnection("127.0.0.1", self.port, **options)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())


@contextmanager
def api_server(folder):
    port, *etcd_ports = free_ports(3)
    clients, peers = (f"http://127.0.0.1:{each}" for each in etcd_ports)
    certificate, key = self_signed(folder, "kubernetes")
    server = ApiServer(port, certificate)
    (folder / "tokens.csv").write_text(f"{server.token},admin,admin,system:masters\n")
    etcd = [
        shutil.which("etcd"),
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    ]
    kubernetes = [
        shutil.which("kube-apiserver"),
        f"--etcd-servers={clients}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        f"--tls-cert-file={certificate}",
        f"--tls-private-key-file={key}",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://127.0.0.1",
        f"--service-account-key-file={certificate}",
        f"--service-account-signing-key-file={key}",
        "--service-cluster-ip-range=10.0.0.0/24",
    ]
    with running(etcd, {}, folder), running(kubernetes, {}, folder) as child:
        wait_until(lambda: child.poll() is not None or server.is_ready(), "the API server")
        assert child.poll() is None, "the API server did not start"
        yield server
