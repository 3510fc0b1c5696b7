"""Callers who keep writing and syncing through whichever replica answers."""

import random
import threading
from dataclasses import dataclass
from http.client import HTTPException

from harness import request_for, wait_until
from harness.service import ENDED


@dataclass
class Order:
    """An accepted job, and what was in OneLake before it was sent."""

    lakehouse: object
    heads: dict
    end: dict | None = None  # The job as it was first seen to have ended.
    was_caught_up: bool = False  # The simulator's truth at that moment.


class Load:
    """Runs while it is entered. Callers use the replicas that are in `serving`."""

    def __init__(self, replicas, lakehouses):
        self.serving = list(replicas)
        self.orders = {}
        self._lakehouses = lakehouses
        self._stopping = threading.Event()
        self._errors = []
        self._callers = [threading.Thread(target=self._call, args=(seed,)) for seed in range(6)]

    def __enter__(self):
        for caller in self._callers:
            caller.start()
        self.await_progress()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        for caller in self._callers:
            caller.join()
        assert not self._errors

    def await_progress(self):
        """Returns when jobs that were accepted from now on have ended."""
        known = len(self.orders)

        def ended():
            return sum(bool(order.end) for order in list(self.orders.values())[known:])

        wait_until(lambda: ended() >= 10 or self._errors, "new jobs to end")

    def check(self, replicas):
        """No job is lost, falsely green or changed after its end, whichever replica is asked."""
        for job_id, order in self.orders.items():
            for replica in replicas:
                self._note(order, replica.finished(job_id))
            assert order.end["status"] == "succeeded", order.end
            assert order.was_caught_up, order

    def _call(self, seed):
        dice = random.Random(seed)
        while not self._stopping.is_set():
            try:
                self._sync(dice)
            except (OSError, HTTPException):  # That replica has gone.
                self._stopping.wait(0.05)
            except Exception as error:
                self._errors.append(error)
                return

    def _sync(self, dice):
        lakehouse = dice.choice(self._lakehouses)
        lakehouse.tables["orders"].write()
        order = Order(lakehouse, lakehouse.versions())
        reply = dice.choice(self.serving).post("/sync", request_for(lakehouse))
        if reply.status == 202:
            self.orders[reply.json["id"]] = order
            reply = dice.choice(self.serving).get(f"/jobs/{reply.json['id']}?wait=1")
        if reply.status == 200:
            self._note(order, reply.json)
        else:
            assert reply.status == 503, reply
            self._stopping.wait(0.05)

    @staticmethod
    def _note(order, job):
        del job["links"]  # They name the replica that was asked.
        if order.end:
            assert job == order.end
        elif job["status"] in ENDED:
            order.was_caught_up = order.lakehouse.caught_up(order.heads)
            order.end = job
