"""A proxy that puts a PostgreSQL server some way off, and notes each round trip to it."""

import asyncio
import re
import threading
from urllib.parse import urlsplit

from .waiting import PATIENCE_SECONDS

# The message Parse with its length, no name, and the statement.
PARSE = re.compile(rb"P\0\0..\0((?:BEGIN|COMMIT|ROLLBACK|[A-Z]{4,} )[^\0]*)\0", re.S)


class DistantDatabase:
    """Stands in for `database`. All that a client sends between two answers is one round trip."""

    def __init__(self, database, delay_seconds=0):
        self.delay_seconds = delay_seconds
        self._server = urlsplit(database.location)
        self._connections = []  # For each, the bytes that it sent in each round trip.
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()
        self._listener = self._run(asyncio.start_server(self._serve, self._server.hostname, 0))
        port = self._listener.sockets[0].getsockname()[1]
        self.location = database.location.replace(f":{self._server.port}/", f":{port}/")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._run(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def take_transactions(self):
        """Those begun since the last call. Each is a list of trips, and a trip one of statements."""
        transactions = []
        for trips in self._run(self._take()):
            begun = []
            for sent in trips:
                statements = [sql.decode() for sql in PARSE.findall(sent)]
                if statements and statements[0].startswith("BEGIN"):
                    begun.append([])
                if begun:
                    begun[-1].append(statements)
            transactions += begun
        return transactions

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE_SECONDS)

    async def _take(self):
        taken = [list(map(bytes, trips)) for trips in self._connections]
        for trips in self._connections:
            trips[:] = [bytearray()]
        return taken

    async def _close(self):
        self._listener.close()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _serve(self, from_client, to_client):
        from_server, to_server = await asyncio.open_connection(
            self._server.hostname, self._server.port
        )
        trips = [bytearray()]
        self._connections.append(trips)

        def on_request(data):
            trips[-1] += data
            self._delay(to_server.write, data)

        def on_answer(data):
            if trips[-1]:
                trips.append(bytearray())
            to_client.write(data)

        await asyncio.gather(
            self._pump(from_client, on_request, to_server),
            self._pump(from_server, on_answer, to_client),
        )

    def _delay(self, action, *arguments):
        if self.delay_seconds:
            self._loop.call_later(self.delay_seconds, action, *arguments)
        else:
            action(*arguments)

    @staticmethod
    async def _pump(source, on_data, destination):
        try:
            while data := await source.read(1 << 16):
                on_data(data)
        except ConnectionError:
            pass
        finally:
            destination.close()


def awaited(transaction):
    """Its round trips but for a last ROLLBACK, for whose answer nobody waits."""
    return [trip for trip in transaction if trip != ["ROLLBACK"]]
