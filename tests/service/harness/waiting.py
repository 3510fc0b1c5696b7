"""The one way in which tests wait."""

import time

# Only a broken test waits this long, so it can be generous to sanitizers and busy machines.
PATIENCE_SECONDS = 100


def wait_until(condition, what="the condition"):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value
