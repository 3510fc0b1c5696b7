"""What the benchmarks share: a running service, a call through it, and Markdown tables."""

from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import Service, request_for
from harness.process import BINARY


@contextmanager
def running_service(sim, **variables):
    """Its database lies beside the binary, since /tmp may be memory, where commits cost nothing."""
    with TemporaryDirectory(prefix="bench-", dir=BINARY.parent) as directory:
        service = Service(sim, Path(directory), **variables).start()
        try:
            yield service
        finally:
            service.stop()


def sync_through(service, lakehouse):
    """Returns whether one waiting POST ended in success."""
    return service.post("/sync?wait=100", request_for(lakehouse)).status == 200


def print_table(title, columns, rows):
    print(f"\n{title}\n")
    for cells in (columns, ["---"] + ["--:"] * (len(columns) - 1), *rows):
        print("| " + " | ".join(map(str, cells)) + " |")
