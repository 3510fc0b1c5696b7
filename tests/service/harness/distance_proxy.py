"""The process behind distance.py, apart so that a busy test adds no delay of its own.

Given HOST PORT, it prints the port on which it listens. Each line of its input sets the delay, and
is answered with the statements of each round trip of each connection since the line before.
"""

import asyncio
import json
import re
import selectors
import sys

# The message Parse: its length, no name, and the statement.
PARSE = re.compile(rb"P\0\0..\0((?:COMMIT|ROLLBACK|[A-Z]{4,} )[^\0]*)\0", re.S)


class Proxy:
    def __init__(self, host, port):
        self.address = host, port
        self.delay_seconds = 0
        self.connections = []  # For each, the bytes that it sent in each round trip.

    async def run(self):
        listener = await asyncio.start_server(self.serve, self.address[0], 0)
        print(listener.sockets[0].getsockname()[1], flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            self.delay_seconds = float(line)
            print(json.dumps([take(trips) for trips in self.connections]), flush=True)

    async def serve(self, from_client, to_client):
        from_server, to_server = await asyncio.open_connection(*self.address)
        trips = [bytearray()]
        self.connections.append(trips)

        def on_request(data):
            trips[-1] += data
            asyncio.get_running_loop().call_later(self.delay_seconds, to_server.write, data)

        def on_answer(data):
            if trips[-1]:
                trips.append(bytearray())
            to_client.write(data)

        await asyncio.gather(
            pump(from_client, on_request, to_server), pump(from_server, on_answer, to_client)
        )


def take(trips):
    taken = [[sql.decode() for sql in PARSE.findall(sent)] for sent in trips if sent]
    trips[:] = [bytearray()]
    return taken


async def pump(source, on_data, destination):
    try:
        while data := await source.read(1 << 16):
            on_data(data)
    except ConnectionError:
        pass
    finally:
        destination.close()


if __name__ == "__main__":
    # The default selector rounds each wait up to a whole millisecond.
    loop = asyncio.SelectorEventLoop(selectors.SelectSelector())
    loop.run_until_complete(Proxy(*sys.argv[1:]).run())
