"""A name server on loopback, for which every name is 127.0.0.1."""

import socketserver
import struct
import threading
from contextlib import contextmanager

from harness.postgres import HOST

TYPE_A = b"\0\1"
# The name of the question, type A, class IN, no time to live, and the address.
RECORD = struct.pack("!HHHIH4B", 0xC00C, 1, 1, 0, 4, 127, 0, 0, 1)


class Answerer(socketserver.BaseRequestHandler):
    def handle(self):
        query, channel = self.request
        question = query[12 : query.index(0, 12) + 5]
        self.server.questions.append(question)
        records = [RECORD] if question[-4:-2] == TYPE_A else []
        header = query[:2] + struct.pack("!5H", 0x8180, 1, len(records), 0, 0)
        channel.sendto(b"".join([header, question, *records]), self.client_address)


@contextmanager
def name_server():
    """Listens on port 53, as resolv.conf cannot name another, and keeps its `questions`."""
    with socketserver.UDPServer((HOST, 53), Answerer) as server:
        server.questions = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
