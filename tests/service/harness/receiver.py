"""A loopback server that takes callbacks."""

import base64
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .waiting import wait_until

SIGNING_SECRET = "whsec_" + base64.b64encode(b"thirty-two bytes to sign with...").decode()


@dataclass
class Delivery:
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """Gives each (status, headers) of `answers` in turn, and then `status`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook/private-path?sig=private-query"
        self.variables = {
            "LAKESYNC_CALLBACK_HOSTS": "127.0.0.1",
            "LAKESYNC_CALLBACK_SECRET": SIGNING_SECRET,
        }
        self.answers = []
        self.status = 204
        self.deliveries = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def delivery(self, number=1):
        wait_until(lambda: len(self.deliveries) >= number, f"callback {number}")
        return self.deliveries[number - 1]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status, headers = receiver.answers.pop(0) if receiver.answers else (receiver.status, {})
        received = {name.lower(): value for name, value in self.headers.items()}
        receiver.deliveries.append(Delivery(self.path, received, body))
        self.send_response(status)
        for name, value in {**headers, "Content-Length": "0"}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass
