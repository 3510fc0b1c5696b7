"""OneLake played by Azurite. It has no DFS, so those listings are made from its Blob listings."""

import re
import subprocess
import time
from contextlib import contextmanager
from xml.etree import ElementTree

import jwt
import requests

from harness import wait_until
from harness.waiting import PATIENCE_SECONDS
from simulator.entra import STORAGE
from simulator.messages import Response

ACCOUNT = "devstoreaccount1"

# delta-rs takes no authority's certificate as a server's, so this one says that it is none.
MAKE_CERTIFICATE = (
    "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key.pem -out certificate.pem"
    " -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    " -addext basicConstraints=critical,CA:FALSE"
)
SERVE = (
    "azurite-blob --blobHost 127.0.0.1 --blobPort 0 --disableTelemetry --inMemoryPersistence"
    " --silent --oauth basic --cert certificate.pem --key key.pem"
)


@contextmanager
def running_azurite(directory):
    subprocess.run(MAKE_CERTIFICATE.split(), cwd=directory, check=True, capture_output=True)
    log = directory / "azurite.log"
    with log.open("w") as output:
        child = subprocess.Popen(SERVE.split(), cwd=directory, stdout=output, stderr=output)

    def origins():
        return re.findall(r"listens on (https://127\.0\.0\.1:\d+)\n", log.read_text())

    try:
        wait_until(lambda: origins() or child.poll() is not None, "Azurite to listen")
        assert origins(), log.read_text()
        yield Azurite(f"{origins()[0]}/{ACCOUNT}", str(directory / "certificate.pem"))
    finally:
        child.kill()
        child.wait()


class Azurite:
    def __init__(self, url, certificate):
        self.url = url
        self.certificate = certificate
        now = int(time.time())
        claims = {"aud": STORAGE, "iss": "https://sts.windows.net/test/"}
        times = {"iat": now - 60, "nbf": now - 60, "exp": now + 86400}
        self.token = jwt.encode({**claims, **times}, None, "none")  # Azurite checks only claims.

    @property
    def storage_options(self):
        """For delta-rs. Given a token and an endpoint, it looks for no others."""
        return {
            "azure_storage_account_name": ACCOUNT,
            "azure_storage_token": self.token,
            "azure_storage_endpoint": self.url,
        }

    def add_container(self, name):
        self._call("PUT", name, restype="container")

    def files(self, container, folder):
        """The properties of every file under the folder, by path."""
        listing = self._call(
            "GET", container, restype="container", comp="list", prefix=folder + "/"
        )
        return {
            blob.findtext("Name"): {each.tag: each.text for each in blob.find("Properties")}
            for blob in ElementTree.fromstring(listing).iter("Blob")
        }

    def list_paths(self, call):
        """Answers a DFS listing."""
        folder = call.query["directory"]
        children = {}
        for path, properties in self.files(call.path.strip("/"), folder).items():
            name, is_deeper, _ = path.removeprefix(folder + "/").partition("/")
            children[name] = {
                "name": f"{folder}/{name}",
                "lastModified": properties["Last-Modified"],
                **({"isDirectory": "true"} if is_deeper else {}),
            }
        if children or folder.endswith("/Tables"):
            return Response(200, {"paths": list(children.values())})
        return Response(404, {"error": {"code": "PathNotFound", "message": "No such path."}})

    def _call(self, method, path, **query):
        with requests.Session() as session:
            session.trust_env = False  # No proxy.
            response = session.request(
                method,
                f"{self.url}/{path}",
                params=query,
                headers={"Authorization": f"Bearer {self.token}", "x-ms-version": "2023-11-03"},
                verify=self.certificate,
                timeout=PATIENCE_SECONDS,
            )
        response.raise_for_status()
        return response.content
