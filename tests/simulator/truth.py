"""GET /_sim/tables: the simulator's own truth as text, for people and shell scripts."""

from .messages import Response, Route


class Truth:
    def __init__(self, world):
        self._world = world

    def routes(self):
        return [Route("truth", "GET", "/_sim/tables", self._tables)]

    def _tables(self, call):
        """`?item=NAME` keeps to one item."""
        rows = [("ITEM", "TABLE", "ONELAKE", "ENDPOINT", "STATE")]
        for item in self._world.items():
            if call.query.get("item", item.name) == item.name:
                rows += [_row(item, table) for table in item.tables.values()]
        text = "".join("{:<10} {:<20} {:>7} {:>8}  {}\n".format(*row) for row in rows)
        return Response(200, text.encode(), {"Content-Type": "text/plain; charset=utf-8"})


def _row(item, table):
    reached = "-" if table.endpoint_version is None else table.endpoint_version
    state = "current" if table.has_reached(table.version) else "behind"
    return item.name, table.reported_name, table.version, reached, state
