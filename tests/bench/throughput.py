"""How many requests a second, beside nginx giving an answer of the same size?"""

import json
import re
import shutil
import socket
import statistics
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.rig import NO_QUOTA, print_table, running_service
from harness import request_for, wait_until
from harness.metrics import samples_of
from simulator import Simulator

KEY = "a-key-for-the-benchmark-0123456789"
ROUNDS, SECONDS = 5, 4
NGINX_CONFIG = """
daemon off; worker_processes auto; pid pid; events {{ worker_connections 1024; }}
http {{
    access_log off; keepalive_requests 1000000000; default_type application/json;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t;
    scgi_temp_path t;
    server {{ listen 127.0.0.1:{port}; location / {{ return 200 "{body}"; }} }}
}}
"""


@contextmanager
def running_nginx(body_size):
    """Answers from memory, without a log. Gives its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with TemporaryDirectory() as folder:
        Path(folder, "conf").write_text(NGINX_CONFIG.format(port=port, body="x" * body_size))
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        with subprocess.Popen([program, "-p", folder, "-c", "conf", "-e", "stderr"]) as server:
            try:
                wait_until(Path(folder, "pid").exists, "nginx")
                yield f"http://127.0.0.1:{port}"
            finally:
                server.terminate()


def rate_of(url, connections, script):
    command = ["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}s", "--timeout=10s", "-s", script]
    report = subprocess.check_output([*command, f"-HX-API-Key: {KEY}", url], text=True)
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return float(re.search(r"Requests/sec:\s*([\d.]+)", report)[1])


def compare(service, path, connections, body=None):
    """Takes turns with nginx. Gives the median of each one's rate, and of their ratio."""
    script = service.directory / "request.lua"
    script.write_text(f"wrk.method, wrk.body = 'POST', [[{json.dumps(body)}]]" if body else "")
    sample = service.post(path, body) if body else service.get(path)
    rounds = []
    with running_nginx(len(sample.body)) as nginx_url:
        for _ in range(ROUNDS):
            theirs = rate_of(nginx_url + path, connections, script)
            ours = rate_of(service.url + path, connections, script)
            wait_until(lambda: samples_of(service)["jobs_unfinished"] == 0, "the jobs to end")
            rounds.append((ours, theirs, ours / theirs))
    ours, theirs, ratio = map(statistics.median, zip(*rounds, strict=True))
    return connections, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ratio:.2f}"


def main():
    with Simulator() as sim, running_service(sim, LAKESYNC_API_KEY=KEY, **NO_QUOTA) as service:
        sim.quota.lift()
        service.headers = {"X-API-Key": KEY}
        lakehouse = sim.add_workspace("analytics").add_lakehouse("gold", ["orders", "returns"])
        job, body = f"/jobs/{service.sync(lakehouse)['id']}", request_for(lakehouse)
        rows = [("`GET /jobs/{id}`", *compare(service, job, count)) for count in (64, 256)]
        rows += [("`POST /sync`", *compare(service, "/sync", count, body)) for count in (64, 256)]
        samples = samples_of(service)
        assert samples['jobs_ended_total{status="succeeded"}'] == samples["jobs_accepted_total"]
    print_table(
        "Requests a second:", ["Request", "Connections", "lakesync", "nginx", "Ratio"], rows
    )


if __name__ == "__main__":
    main()
