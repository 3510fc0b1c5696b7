"""Reading /metrics."""


def samples_of(service):
    """Each sample's value, by its name and labels less the prefix lakesync_."""
    reply = service.get("/metrics")
    assert reply.status == 200, reply
    lines = [line for line in reply.content.splitlines() if not line.startswith("#")]
    pairs = [line.removeprefix("lakesync_").rsplit(" ", 1) for line in lines]
    return {name: float(value) for name, value in pairs}
