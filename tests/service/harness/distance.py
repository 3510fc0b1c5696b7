"""A proxy that puts a PostgreSQL server some way off, and notes each round trip to it."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit


class DistantDatabase:
    """Stands in for `database`. All that a client sends between two answers is one round trip."""

    def __init__(self, database):
        server = urlsplit(database.location)
        script = Path(__file__).with_name("distance_proxy.py")
        self._proxy = subprocess.Popen(
            [sys.executable, "-I", script, server.hostname, str(server.port)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._delay_seconds = 0
        port = int(self._proxy.stdout.readline())
        self.location = database.location.replace(f":{server.port}/", f":{port}/")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._proxy.kill()
        self._proxy.communicate()

    def add_delay(self, seconds):
        """To each round trip from now on, instead of the last delay."""
        self._delay_seconds = seconds
        self.take_transactions()

    def take_transactions(self):
        """Those begun since the last call: lists of trips, which are lists of statements."""
        print(self._delay_seconds, file=self._proxy.stdin, flush=True)
        transactions = []
        for trips in json.loads(self._proxy.stdout.readline()):
            begun = []
            for trip in trips:
                if trip and trip[0].startswith("BEGIN"):
                    begun.append([])
                if begun:
                    begun[-1].append(trip)
            transactions += begun
        return transactions


def awaited(transaction):
    """Its round trips but for a last ROLLBACK, for whose answer nobody waits."""
    return [trip for trip in transaction if trip != ["ROLLBACK"]]
