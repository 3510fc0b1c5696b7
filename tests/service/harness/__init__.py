"""Runs the real binary against the simulator. The fixtures are in harness.fixtures."""

from .service import Service, request_for
from .waiting import wait_until

__all__ = ["Service", "request_for", "wait_until"]
