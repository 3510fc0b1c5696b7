"""A loopback HTTP/1.1 server that can also misbehave on the wire."""

import gzip
import itertools
import json
import socket
import ssl
import struct
import threading
from contextlib import suppress
from email.utils import formatdate
from http.client import responses
from http.server import BaseHTTPRequestHandler

from .messages import Call, Delivery


class Server:
    """Answers each call with `respond(call)`. `tls` is a pair of paths: certificate and key."""

    def __init__(self, respond, port=0, tls=None):
        self.respond = respond
        self._tls = tls and ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if tls:
            self._tls.load_cert_chain(*tls)
        self._listener = socket.create_server(("127.0.0.1", port), backlog=4096)
        self._connections = {}
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        for open_socket in [self._listener, *self._connections.values()]:
            with suppress(OSError):
                socket.socket.shutdown(open_socket, socket.SHUT_RDWR)

    def _accept(self):
        with self._listener, suppress(OSError):
            for number in itertools.count(1):
                connection, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(connection, number), daemon=True).start()

    def _serve(self, connection, number):
        with suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._tls:
                connection = self._tls.wrap_socket(connection, server_side=True)
            self._connections[number] = connection
            _Exchange(connection, number, self)
        self._connections.pop(number, None)
        connection.close()


class _Exchange(BaseHTTPRequestHandler):
    """Serves one connection. Its `client_address` is the connection's number."""

    protocol_version = "HTTP/1.1"

    def exchange(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionAbortedError
        path, _, query = self.path.partition("?")
        call = Call(self.command, path, query, self.headers, body, self.client_address)
        self.deliver(call, self.server.respond(call))

    do_DELETE = do_GET = do_HEAD = do_PATCH = do_POST = do_PUT = exchange

    def deliver(self, call, response):
        head, body = _encode(call, response)
        if response.delivery is Delivery.WHOLE:
            self.connection.sendall(head if call.method == "HEAD" else head + body)
            return
        self.close_connection = True
        if response.delivery is Delivery.CUT_OFF:
            self.connection.sendall(head + body[: len(body) // 2])
        elif response.delivery is Delivery.RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def log_message(self, *_):
        pass


def _encode(call, response):
    body = response.body
    if not isinstance(body, bytes):
        body = json.dumps(body, ensure_ascii=False).encode()
    headers = {
        "Content-Type": "application/json; charset=utf-8",
        "Date": formatdate(usegmt=True),
        **response.headers,
    }
    if body and response.may_compress and "gzip" in call.headers.get("Accept-Encoding", ""):
        body = gzip.compress(body, compresslevel=1)
        headers["Content-Encoding"] = "gzip"
    if call.method != "HEAD" or "Content-Length" not in headers:
        headers["Content-Length"] = len(body)
    lines = [f"HTTP/1.1 {response.status} {responses.get(response.status, 'Unknown')}"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    return ("\r\n".join(lines) + "\r\n\r\n").encode(), body
