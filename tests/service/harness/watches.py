"""Setting a quick watch named gold, and waiting for what it does."""

from .service import ENDED
from .waiting import wait_until

NEVER = {"quiet_seconds": 86400, "max_delay_seconds": 86400}


def put_watch(service, body, status=201):
    body = {"every_seconds": 1, "quiet_seconds": 1, **body}
    reply = service.send("PUT", "/watches/gold", body).reply()
    assert reply.status == status, reply
    return reply.json


def watch_of(service):
    return service.get("/watches/gold").json


def endpoint_of(service, item):
    """Empty while the service does not know it."""
    reply = service.get(f"/endpoints/{item.endpoint_id}")
    return reply.json if reply.status == 200 else {}


def await_health(service, item, health):
    def has_it():
        endpoint = endpoint_of(service, item)
        return endpoint if endpoint.get("health") == health else None

    return wait_until(has_it, f"the endpoint to be {health}")


def await_looks(service, count):
    for _ in range(count):
        last = watch_of(service)["last_look_at"]
        wait_until(lambda last=last: watch_of(service)["last_look_at"] != last, "another look")


def await_rest(service, item):
    """Returns the watch once the item has caught up, and a later look has found nothing to do."""

    def at_rest():
        watch = watch_of(service)
        job_id = watch["last_job_id"]
        is_idle = job_id and service.job(job_id)["status"] in ENDED and not watch["behind_since"]
        return watch if is_idle and watch["status"] == "watching" else None

    wait_until(item.caught_up, "the watch to sync the item")
    await_looks(service, 1)
    return wait_until(at_rest, "the watch to come to rest")
