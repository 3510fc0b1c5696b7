"""A reverse proxy that serves one service under a path prefix, and can misbehave."""

import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness.client import request

PREFIX = "/tools/lakesync"
OWN_HEADERS = {"connection", "content-length", "date"}


class Proxy(ThreadingHTTPServer):
    request_queue_size = 64  # A browser asks for the page's modules all at once.

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}{PREFIX}"
        self.service = None
        self.seconds_ahead = 0  # How far the service's clock seems to be ahead.
        self.answers = {}  # A path's (status, body), in place of the service's.
        self.loses_posts = False  # Whether the answers to them get lost on their way back.
        self.flowing = threading.Event()  # While it is clear, requests hang.
        self.flowing.set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.flowing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.flowing.wait()
        with suppress(ConnectionError):  # Either side may have gone.
            status, headers, body = self._answer()
            self.send_response_only(status)
            self.send_header("Date", self.date_time_string(time.time() + self.server.seconds_ahead))
            for name, value in headers.items():
                if name.lower() not in OWN_HEADERS:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_PUT = do_DELETE = do_GET

    def _answer(self):
        if not self.path.startswith(f"{PREFIX}/"):
            return 404, {}, b""
        path = self.path.removeprefix(PREFIX)
        if answer := self.server.answers.get(path.partition("?")[0]):
            return answer[0], {}, answer[1]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
        reply = request(self.command, self.server.service.url + path, body, self.headers)
        if self.command == "POST" and self.server.loses_posts:
            return 502, {}, b""
        return reply.status, reply.headers, reply.body
