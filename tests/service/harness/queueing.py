"""Bringing jobs to a known place in an endpoint's queue, and reading what Fabric was asked."""

from .waiting import wait_until


def occupy(service, item, /, **members):
    """Starts a job whose refresh stays open until the item is released. Returns the job's id."""
    item.hold()
    job_id = service.submit(item, **members)
    wait_until(lambda: item.running, "the refresh to begin")
    return job_id


def enqueue(service, item, /, **members):
    """Starts a job and returns its id once it waits for a refresh."""
    job_id = service.submit(item, **members)
    wait_until(lambda: service.job(job_id)["targets"][0]["stage"] == "waiting", "the job to queue")
    return job_id


def await_fault(service, job_id):
    """Returns once the service has stored that one of the job's refreshes met a fault."""
    wait_until(
        lambda: any(each["fault"] for each in service.job(job_id)["targets"][0]["refreshes"]),
        "a fault to be noted",
    )


def sync_together(service, item, *requests):
    """Queues a job for each of `requests` behind a refresh of one table that none of them names.

    Returns the finished jobs, and the refreshes that followed that one.
    """
    item.add_table("placeholder")
    occupy(service, item, tables=["placeholder"])
    begun = len(item.refreshes)
    ids = [enqueue(service, item, **members) for members in requests]
    item.release()
    return [service.finished(each) for each in ids], item.refreshes[begun:]


def scopes_of(refreshes):
    """For each refresh the names of its tables, or "all"."""
    return [{name for _, name in each.scope} if each.scope else "all" for each in refreshes]


def run_request(service, **body):
    """Runs a job with exactly this body to its end."""
    reply = service.post("/sync", body)
    assert reply.status == 202, reply
    return service.finished(reply.json["id"])


def refusal_of(reply):
    """The message of a request that must have been refused as invalid."""
    assert (reply.status, reply.json["error"]["code"]) == (400, "invalid_request"), reply
    return reply.json["error"]["message"]
