"""For tests of what the service reads in OneLake."""

from harness.jobs import tables_of, target_of
from simulator.faults import storage_error

FORBIDDEN = storage_error(403, "Forbidden")
UNAVAILABLE = storage_error(503, "ServerBusy")


def verify(service, lakehouse, **members):
    return service.sync(lakehouse, verify="onelake", **members)


def verdict_on(job, name):
    table = tables_of(job)[name]
    return table["outcome"], table["evidence"], table["delta_version"]


def doubts_of(job, codes=("freshness_unknown",)):
    """The warnings of a job that must have succeeded, as one text."""
    assert job["status"] == "succeeded", job
    warnings = target_of(job)["warnings"]
    assert {each["code"] for each in warnings} <= set(codes)
    return "\n".join(each["message"] for each in warnings)


def lists_log(call):
    return call.query["directory"].endswith("/_delta_log")
