"""Timing a job out at a known point, so that no test has to outrun a short deadline."""

import time

from .waiting import wait_until


def await_idle(service):
    """Returns when no step is running or due, so that all that the service knows is stored."""

    def is_idle():
        busy = f"lease <> 0 OR due_at <= {int(time.time() * 1000)}"
        return service.database.execute(f"SELECT count(*) FROM task_queue WHERE {busy}") == "0"

    wait_until(is_idle, "the service to be idle")


def time_out(service, job_id):
    """Moves the job's deadline into the past, and returns the ended job.

    A service reads its deadlines again when it gets work, so this adds a job that lists workspaces.
    """
    service.database.execute(f"UPDATE jobs SET deadline_at = 1 WHERE id = '{job_id}'")
    assert service.post("/sync", {"workspace": "absent", "item": "absent"}).status == 202
    return service.finished(job_id)
