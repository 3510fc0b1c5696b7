"""What a pipeline does without the service: look the endpoint up, start a refresh and poll it."""

import time
from dataclasses import dataclass

from harness.client import request

BODY = {"timeout": {"timeUnit": "Minutes", "value": 15}}


@dataclass(frozen=True)
class Baseline:
    obeys_retry_after: bool  # If not, it polls each second.
    retries_on_lock: bool  # Each second, for as long as it takes.

    @property
    def name(self):
        polling = "obey Retry-After" if self.obeys_retry_after else "poll each second"
        return polling + (", retry on a lock" if self.retries_on_lock else "")

    def sync(self, sim, lakehouse):
        """Returns whether Fabric reported a refresh in which no table failed."""
        headers = {"Authorization": f"Bearer {sim.entra.issue().token}"}

        def call(method, path, body=None):
            return request(method, f"{sim.url}/fabric/v1{path}", body, headers)

        workspace = f"/workspaces/{lakehouse.workspace.id}"
        properties = call("GET", f"{workspace}/lakehouses/{lakehouse.id}").json["properties"]
        endpoint = f"{workspace}/sqlEndpoints/{properties['sqlEndpointProperties']['id']}"
        while (reply := call("POST", f"{endpoint}/refreshMetadata", BODY)).status == 409:
            if not self.retries_on_lock:
                return False
            time.sleep(1)
        if reply.status == 202:
            reply = self._poll(call, reply)
        return reply.status == 200 and all(r["status"] != "Failure" for r in reply.json["value"])

    def _poll(self, call, reply):
        operation = f"/operations/{reply.headers['x-ms-operation-id']}"
        while reply.status == 202 or reply.json.get("status") == "Running":
            time.sleep(int(reply.headers["Retry-After"]) if self.obeys_retry_after else 1)
            reply = call("GET", operation)
        return call("GET", f"{operation}/result")


BASELINES = [Baseline(obeys, retries) for retries in (False, True) for obeys in (False, True)]
