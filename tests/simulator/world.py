"""The workspaces that exist, and the one lock under which everything changes."""

import threading
from dataclasses import dataclass, field

from .formats import new_id
from .items import Item


class World:
    def __init__(self):
        self.lock = threading.Condition()
        self.workspaces = {}
        self.closed = False

    def wait(self, condition, seconds=threading.TIMEOUT_MAX):
        """Gives up the lock until the condition holds, the time is over or the world ends."""
        with self.lock:
            seconds = min(seconds, threading.TIMEOUT_MAX)
            self.lock.wait_for(lambda: self.closed or condition(), seconds)
            return condition()

    def close(self):
        with self.lock:
            self.closed = True
            self.lock.notify_all()

    def items(self):
        with self.lock:
            return [item for each in self.workspaces.values() for item in each.items.values()]


@dataclass(eq=False, slots=True)
class Workspace:
    world: World = field(repr=False)
    name: str
    tenant_id: str
    id: str = field(default_factory=new_id)
    role: str | None = "Contributor"  # The caller's: a Viewer cannot refresh, None cannot look.
    capacity_paused: bool = False
    items: dict = field(default_factory=dict, repr=False)

    def add_item(self, name, kind, tables=(), **options):
        """`options` are members of Item. Each of `tables` starts one commit behind."""
        item = Item(self, name, kind, **options)
        for table in tables:
            schema, _, table_name = table.rpartition(".")
            item.add_table(table_name, schema or "dbo", synced=True).write()
        with self.world.lock:
            self.items[item.id] = item
        return item

    def add_lakehouse(self, name, tables=(), **options):
        return self.add_item(name, "Lakehouse", tables, **options)

    def remove(self, item):
        with self.world.lock:
            del self.items[item.id]

    def item_with_endpoint(self, endpoint_id):
        found = (item for item in self.items.values() if item.endpoint_id == endpoint_id.lower())
        return next((item for item in found if item.has_endpoint), None)
