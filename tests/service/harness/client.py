"""A small HTTP client: one connection per request, no redirects, no proxies."""

import json
from contextlib import closing
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection
from urllib.parse import urlsplit

from .waiting import PATIENCE_SECONDS


@dataclass
class Reply:
    status: int
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def content(self):
        is_json = self.headers["Content-Type"] == "application/json"
        return self.json if is_json else self.body.decode()


class Pending:
    """A request that has been sent. A `body` other than bytes or None is sent as JSON."""

    def __init__(self, method, url, body=None, headers=None):
        headers = dict(headers or {})
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
            headers.setdefault("Content-Type", "application/json")
        parts = urlsplit(url)
        assert parts.hostname == "127.0.0.1", f"tests stay on loopback: {url}"
        self._connection = HTTPConnection(parts.netloc, timeout=2 * PATIENCE_SECONDS)
        target = parts._replace(scheme="", netloc="").geturl()
        self._connection.request(method, target, body, headers)

    def reply(self):
        with closing(self._connection):
            response = self._connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def abandon(self):
        self._connection.close()


def request(method, url, body=None, headers=None):
    return Pending(method, url, body, headers).reply()
