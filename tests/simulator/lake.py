"""One item's folders and files in OneLake. Paths are relative to the item, and case matters."""

import itertools
import time
from dataclasses import dataclass, field

_etags = itertools.count(0x8DE000000000000)


@dataclass(frozen=True)
class Repeated:
    """Stands for the bytes `start + unit * count + end`, of which only slices are ever made."""

    start: bytes
    unit: bytes
    count: int
    end: bytes = b""

    def __len__(self):
        return len(self.start) + len(self.unit) * self.count + len(self.end)

    def __getitem__(self, span):
        first, stop, _ = span.indices(len(self))
        skipped = min(max(first - len(self.start), 0) // len(self.unit), self.count)
        needed = min((stop - first) // len(self.unit) + 2, self.count - skipped)
        shift = skipped * len(self.unit)
        return (self.start + self.unit * needed + self.end)[first - shift : stop - shift]


@dataclass(slots=True)
class Node:
    """A file has `content`; a folder has `children`, and `runs` of files made on demand."""

    at: float
    content: bytes | Repeated | None = None
    children: dict = field(default_factory=dict)
    is_shortcut: bool = False
    denied: bool = False  # Whether the caller lacks rights on what the shortcut points at.
    etag: str = field(default_factory=lambda: f"0x{next(_etags):X}")
    runs: list = field(default_factory=list)

    @property
    def is_folder(self):
        return self.content is None

    def child(self, name):
        made = (run.find(name) for run in self.runs)
        return self.children.get(name) or next(filter(None, made), None)


class Lake:
    def __init__(self, lock):
        self.lock = lock
        self._root = Node(time.time())
        self.add_folder("Tables")
        self.add_folder("Files")

    def add_folder(self, path):
        with self.lock:
            node = self._root
            for name in path.split("/"):
                node = node.children.setdefault(name, Node(time.time()))
            return node

    def add_shortcut(self, path, denied=False):
        """Turns a folder, new or not, into a shortcut. What it holds stands for the target."""
        folder = self.add_folder(path)
        folder.is_shortcut, folder.denied = True, denied

    def store(self, path, content, at=None):
        parent, _, name = path.rpartition("/")
        with self.lock:
            self.add_folder(parent).children[name] = Node(at or time.time(), content)

    def remove(self, path):
        parent, _, name = path.rpartition("/")
        with self.lock:
            del self.find(parent).children[name]

    def find(self, path):
        """The node at `path`, or None."""
        return self._walk(path)[-1]

    def is_denied(self, path):
        return any(node and node.denied for node in self._walk(path))

    def read(self, path):
        return self.find(path).content

    def files(self, folder):
        """The bytes of every file below `folder`, by their paths from there."""
        with self.lock:
            node = self.find(folder)
            return dict(_files_below(node)) if node else {}

    def _walk(self, path):
        nodes = [self._root]
        for name in filter(None, path.split("/")):
            nodes.append(nodes[-1] and nodes[-1].child(name))
        return nodes


def _files_below(folder, prefix=""):
    for name, node in folder.children.items():
        if node.is_folder:
            yield from _files_below(node, f"{prefix}{name}/")
        else:
            yield prefix + name, node.content
