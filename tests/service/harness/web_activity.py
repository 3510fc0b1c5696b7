"""A stand-in for Data Factory's Web activity, with a switch for each habit that is undocumented.

What is documented is fixed: it follows Location while the answer is 202, fails on an error status
without looking at the body, and takes only a JSON object of limited size as its output.
"""

import time
from dataclasses import dataclass, field

from .client import request
from .waiting import wait_until

OUTPUT_BYTES_MAX = 896 * 1024  # Fabric's limit on an activity's payload.
ADDED_TO_OUTPUT = {"ADFWebActivityResponseHeaders", "ADFHttpStatusCodeInResponse"}


@dataclass(frozen=True)
class Habits:
    poll_credential: str = "repeated"  # Or "absent" or "stale".
    pace: str = "obedient"  # "eager" and "late" ignore Retry-After.
    slash: str = "/"  # Between the connection's URL and the relative one.
    sends_content_type: bool = True


VARIANTS = {
    "credential-repeated": Habits(),
    "credential-absent": Habits(poll_credential="absent"),
    "credential-stale": Habits(poll_credential="stale"),
    "polls-at-once": Habits(pace="eager"),
    "polls-late": Habits(pace="late"),
    "doubled-slash": Habits(slash="//"),
    "no-content-type": Habits(sends_content_type=False),
    "all-awkward": Habits("stale", "eager", "//", sends_content_type=False),
}


@dataclass
class WebActivity:
    habits: Habits
    credential: dict
    replies: list = field(default_factory=list)

    def run(self, method, base_url, relative_url, headers, body):
        """Returns whether the activity is green. No error is retried."""
        if not self.habits.sends_content_type:
            headers = {name: value for name, value in headers.items() if name != "Content-Type"}
        url = base_url + self.habits.slash + relative_url
        reply = self._send(method, url, body.encode(), {**headers, **self.credential})
        while reply.status == 202:
            self._pause(reply)
            reply = self._send("GET", reply.headers["Location"], None, self._poll_credential())
        return reply.status < 400

    @property
    def output(self):
        return self.replies[-1].json

    def _send(self, method, url, body, headers):
        reply = request(method, url, body, headers)
        assert len(reply.body) <= OUTPUT_BYTES_MAX
        assert not reply.json.keys() & ADDED_TO_OUTPUT
        self.replies.append(reply)
        return reply

    def _poll_credential(self):
        stale = {"Authorization": "Bearer a-token-that-has-expired"}
        return {"repeated": self.credential, "absent": {}, "stale": stale}[
            self.habits.poll_credential
        ]

    def _pause(self, reply):
        if self.habits.pace == "obedient":
            time.sleep(int(reply.headers["Retry-After"]))
        elif self.habits.pace == "late":
            job_url = reply.headers["Operation-Location"]
            wait_until(
                lambda: request("GET", job_url, None, self.credential).json["finished_at"],
                "the job to end before the first poll",
            )
