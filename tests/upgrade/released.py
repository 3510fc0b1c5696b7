"""The service as it was released with schema 1. scripts/test released builds it."""

import os
from unittest import mock

from harness import process


def start_released(service, binary=None):
    with mock.patch.object(process, "BINARY", binary or os.environ["LAKESYNC_RELEASED_BINARY"]):
        return service.start()
