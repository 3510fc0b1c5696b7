"""Things that go wrong with a call.

A fault is a Response, given in place of the route's, or a function of `proceed`, which runs the
route and returns its Response.
"""

import math
from dataclasses import replace

from .errors import entra_error, fabric_error, legacy_error
from .messages import Delivery, Response
from .onelake import storage_error

__all__ = [
    "ALWAYS",
    "RESET",
    "Response",
    "cut_off",
    "entra_error",
    "fabric_error",
    "legacy_error",
    "lost_answer",
    "rewrite",
    "storage_error",
]

ALWAYS = math.inf
RESET = Response(delivery=Delivery.RESET)


def cut_off(proceed):
    """The work is done, and the answer ends half way."""
    return replace(proceed(), delivery=Delivery.CUT_OFF)


def lost_answer(proceed):
    """The work is done, and the connection closes without an answer."""
    return replace(proceed(), delivery=Delivery.DROPPED)


def rewrite(**changes):
    """The work is done, and the answer gets another `status`, `body` or more `headers`."""

    def fault(proceed):
        real = proceed()
        headers = {**real.headers, **changes.get("headers", {})}
        return replace(real, **{**changes, "headers": headers})

    return fault


class Injection:
    """A fault waiting on a route. `calls` are those that it has met."""

    def __init__(self, world, route, fault, times, when):
        self.calls = []
        self.cleared = False
        self._world = world
        self._route = route
        self._fault = fault
        self._times = times
        self._when = when

    def clear(self):
        """Ends the fault. Calls that hang on it go on to their route."""
        with self._world.lock:
            self.cleared = True
            self._world.lock.notify_all()

    def applies_to(self, call):
        spent = self.cleared or len(self.calls) >= self._times
        return not spent and call.route == self._route and (not self._when or self._when(call))

    def strike(self, call, proceed):
        self.calls.append(call)
        return self._fault if isinstance(self._fault, Response) else self._fault(proceed)
