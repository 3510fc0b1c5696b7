"""The four ways in which Fabric can deliver a refresh's rows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Flow:
    api: str
    post_hold_seconds: float
    start: str  # The simulator's route that begins the refresh,
    rows: str  # and the one that gives its rows.


FLOWS = {
    "official-at-once": Flow("official", 30, "refresh", "refresh"),
    "official-polled": Flow("official", 0, "refresh", "result"),
    "legacy-at-once": Flow("legacy", 30, "legacy_refresh", "legacy_refresh"),
    "legacy-polled": Flow("legacy", 0, "legacy_refresh", "batch"),
}
