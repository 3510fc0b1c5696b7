"""Reading job documents."""


def target_of(job):
    [target] = job["targets"]
    return target


def tables_of(job):
    return {table["name"]: table for table in target_of(job)["tables"]}


def outcomes_of(job):
    return {name: table["outcome"] for name, table in tables_of(job).items()}


def findings_of(job):
    return [(each["table"], each["code"], each["subject"]) for each in target_of(job)["findings"]]


def failure_of(job):
    """The error of a job that must have failed, and must say why and what to do."""
    assert job["status"] == "failed", job
    assert all(job["error"][member] for member in ("code", "message", "hint")), job["error"]
    return job["error"]
