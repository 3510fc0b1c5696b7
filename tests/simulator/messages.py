"""What travels between the HTTP server and the routes."""

import enum
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from urllib.parse import parse_qsl

from .formats import new_id


class Delivery(enum.Enum):
    WHOLE = enum.auto()
    CUT_OFF = enum.auto()  # The headers and half of the body, then the connection closes.
    DROPPED = enum.auto()  # The connection closes in good order, without a byte.
    RESET = enum.auto()


@dataclass
class Response:
    """A `body` of bytes is sent as it is; anything else, None included, as JSON."""

    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)
    delivery: Delivery = Delivery.WHOLE
    may_compress: bool = True


class Refusal(Exception):
    """Ends a route early with this response."""

    def __init__(self, response):
        super().__init__(response.status)
        self.response = response


@dataclass
class Call:
    """One request and, once it is known, its response."""

    method: str
    path: str
    query_string: str
    headers: Message
    body: bytes
    connection: int  # Calls that share a number came over one TCP connection.
    at: float = field(default_factory=time.time)
    request_id: str = field(default_factory=new_id)
    route: str | None = None
    grant: object = None  # What the bearer token stood for, if it was accepted.
    response: Response | None = None

    @property
    def query(self):
        return dict(parse_qsl(self.query_string, keep_blank_values=True))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(errors="replace"), keep_blank_values=True))

    @property
    def json(self):
        """The parsed body, or None if it is not JSON."""
        try:
            return json.loads(self.body)
        except ValueError:
            return None

    @property
    def status(self):
        return self.response and self.response.status


@dataclass(frozen=True)
class Route:
    """`handler` gets the call, and the pattern's {placeholders} as keyword arguments.

    A {*placeholder} may hold slashes.
    """

    name: str
    method: str
    pattern: str
    handler: Callable[..., Response]
