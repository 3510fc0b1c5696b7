"""A reverse proxy on loopback that spoils some of the service's answers."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness.client import request

PAGE = b"<html>A page of the proxy's own</html>"


@contextmanager
def faulty_proxy(service, **faults):
    """Yields its URL. Every request reaches the service, and takes the next of its method's faults.

    A fault is "lost", "cut off", or the status of a page that replaces the answer.
    """

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            sent = self.rfile.read(int(self.headers["Content-Length"] or 0)) or None
            reply = request(self.command, service.url + self.path, sent, self.headers)
            fault = faults[self.command].pop(0) if faults.get(self.command) else None
            if isinstance(fault, int):
                self.begin(fault, "text/html", len(PAGE))
                self.wfile.write(PAGE)
            elif fault != "lost":
                self.begin(reply.status, "application/json", len(reply.body))
                self.wfile.write(reply.body[:-10] if fault == "cut off" else reply.body)

        def begin(self, status, content_type, size):
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(size))
            self.end_headers()

        do_GET = do_POST = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
