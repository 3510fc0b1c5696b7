"""Runs the real binary against the simulator. The fixtures are in harness.fixtures."""

from .jobs import failure_of, outcomes_of, tables_of, target_of
from .service import Service, request_for
from .waiting import wait_until

__all__ = [
    "Service",
    "failure_of",
    "outcomes_of",
    "request_for",
    "tables_of",
    "target_of",
    "wait_until",
]
