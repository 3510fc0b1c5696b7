"""Ids and timestamps as Microsoft's services write them."""

import time
import uuid


def new_id():
    return str(uuid.uuid4())


def timestamp(epoch_seconds, zone="Z"):
    """UTC with up to seven fractional digits, trailing zeros cut. None stays None."""
    if epoch_seconds is None:
        return None
    whole, ticks = divmod(int(epoch_seconds * 10**7), 10**7)
    fraction = f".{ticks:07d}".rstrip("0").rstrip(".")
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(whole)) + fraction + zone
