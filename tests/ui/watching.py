"""Watches for the page to show."""

from harness import wait_until


def put_watch(service, name, **body):
    reply = service.send("PUT", f"/watches/{name}", {"every_seconds": 1, **body}).reply()
    assert reply.status == 201, reply


def set_watch(service, name, item, **members):
    """Returns once its first job has ended."""
    put_watch(service, name, workspace=item.workspace.name, item=item.id, **members)
    service.finished(
        wait_until(lambda: service.get(f"/watches/{name}").json["last_job_id"], "its first job")
    )
