"""What the benchmarks share: a running service, a call through it, and Markdown tables."""

import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import Service, request_for
from harness.process import BINARY, Process

NO_QUOTA = {"LAKESYNC_QUOTA_PER_MINUTE": 10**9}


class UnreadProcess(Process):
    """It logs as usual, but past the first line that costs the benchmark no time or memory."""

    def keep(self, stream):
        self.lines.append(stream.readline())
        subprocess.run(["cat"], stdin=stream, stdout=subprocess.DEVNULL)


class MeasuredService(Service):
    process_type = UnreadProcess

    def memory_mib(self, figure="VmRSS"):
        """The resident size, or with VmHWM its peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{figure}:\s*(\d+)", status)[1]) / 1024

    def processor_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def open_files(self):
        return len(list(Path(f"/proc/{self.process.pid}/fd").iterdir()))


@contextmanager
def running_service(sim, **variables):
    """Its database lies beside the binary, since /tmp may be memory, where commits cost nothing."""
    with TemporaryDirectory(prefix="bench-", dir=BINARY.parent) as directory:
        service = MeasuredService(sim, Path(directory), **variables).start()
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
