"""Fabric's hosted SQL route: an MCP server over Streamable HTTP, with one tool."""

import csv
import io
import json
from dataclasses import dataclass, field

from .errors import fabric_error
from .formats import new_id
from .messages import Refusal, Response, Route
from .sql_engine import QueryError, run_query

BASE = "/fabric/v1/mcp/dataPlane"


@dataclass
class Session:
    is_initialized: bool = False
    request_ids: set = field(default_factory=set)


class Sql:
    def __init__(self, world, gateway):
        self.forms = {"global", "item"}  # Which of the two URLs exist.
        self.tool = "execute_query"  # Or executeSQL.
        self.protocol = "2025-06-18"
        self.streams = True  # Whether replies are event streams, or plain JSON.
        self.keeps_sessions = True
        self.has_log_status = True  # Whether the view exists.
        self.blank_lines = False  # Whether one follows each line of a result.
        self.cold_queries = {"global": 0, "item": 0}  # How many fail at a URL before it wakes.
        self.rows_max = 10_000
        self.unqueryable = set()  # Tables that are in the catalogue, and still "Invalid object".
        self.sessions = {}  # Clear it to have them expire.
        self.queries = []
        self._world = world
        self._gateway = gateway

    def routes(self):
        item = "/workspaces/{workspace_id}/items/{item_id}"
        return [
            Route("sql", "POST", f"{BASE}{path}/sqlEndpoint", self._post) for path in ("", item)
        ]

    def _post(self, call, workspace_id=None, item_id=None):
        self._gateway.admit(call, "sql")
        if ("item" if item_id else "global") not in self.forms:
            return fabric_error(404, "EntityNotFound", "There is no such route.")
        accepted = call.headers.get("Accept", "")
        _require("application/json" in accepted and "text/event-stream" in accepted, 406)
        _require(call.headers.get("Content-Type", "").startswith("application/json"), 415)
        message = call.json
        _require(isinstance(message, dict) and message.get("jsonrpc") == "2.0")
        if message.get("method") == "initialize":
            return self._initialize(call, message)
        session = self._session_of(call)
        if message.get("method") == "notifications/initialized":
            _require("id" not in message)
            session.is_initialized = True
            return Response(202)
        _require(session.is_initialized and message.get("id") not in {None, *session.request_ids})
        session.request_ids.add(message["id"])
        return self._reply(message, self._serve(call, message, item_id))

    def _initialize(self, call, message):
        _require("Mcp-Session-Id" not in call.headers and "id" in message)
        _require(
            {"protocolVersion", "capabilities", "clientInfo"} <= set(message.get("params", {}))
        )
        result = {
            "protocolVersion": self.protocol,
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "simulator", "version": "1"},
        }
        response = self._reply(message, {"result": result})
        if self.keeps_sessions:
            session_id = response.headers["Mcp-Session-Id"] = new_id()
            self.sessions[call.grant.tenant_id, call.path, session_id] = Session()
        return response

    def _session_of(self, call):
        _require(call.headers.get("MCP-Protocol-Version") == self.protocol)
        if not self.keeps_sessions:
            return Session(is_initialized=True)
        _require("Mcp-Session-Id" in call.headers)
        key = call.grant.tenant_id, call.path, call.headers["Mcp-Session-Id"]
        _require(key in self.sessions, 404)
        return self.sessions[key]

    def _serve(self, call, message, item_id):
        params = message.get("params", {})
        if message.get("method") == "tools/list":
            tools = [{"name": name, "inputSchema": {"type": "object"}} for name in ("x", self.tool)]
            return {"result": {"tools": tools}}
        if message.get("method") != "tools/call" or params.get("name") != self.tool:
            return {"error": {"code": -32602, "message": "Unknown method or tool."}}
        arguments = params.get("arguments", {})
        _require(set(arguments) == {"workspaceId", "itemId", "query"})
        _require(item_id in (None, arguments["itemId"]))
        try:
            return {"result": self._execute(call, arguments, "item" if item_id else "global")}
        except QueryError as error:
            return {"result": {"content": [{"type": "text", "text": str(error)}], "isError": True}}

    def _execute(self, call, arguments, form):
        self.queries.append(arguments["query"])
        if self.cold_queries[form] > 0:
            self.cold_queries[form] -= 1
            raise QueryError("The activation parameters of the workspace could not be read.")
        item = self._find_item(call, arguments)
        columns, rows = run_query(item, arguments["query"], self.has_log_status, self.unqueryable)
        summary = {"type": "text", "text": "The query ran."}
        if not rows:
            return {"content": [summary]}
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\r\n" * (2 if self.blank_lines else 1))
        writer.writerows([columns, *rows[: self.rows_max]])
        resource = {"uri": "result.csv", "mimeType": "text/csv", "text": text.getvalue()}
        return {"content": [summary, {"type": "resource", "resource": resource}]}

    def _find_item(self, call, arguments):
        """A mirrored database goes by its own id, and any other item by its endpoint's."""
        workspace = self._world.workspaces.get(arguments["workspaceId"])
        is_open = workspace and workspace.role and workspace.tenant_id == call.grant.tenant_id
        for item in workspace.items.values() if is_open else ():
            known_as = item.id if item.kind == "MirroredDatabase" else item.endpoint_id
            if item.has_endpoint and known_as == arguments["itemId"].lower():
                return item
        raise QueryError("The SQL endpoint was not found.")

    def _reply(self, request, outcome):
        response = {"jsonrpc": "2.0", "id": request["id"], **outcome}
        if not self.streams:
            return Response(200, response)
        note = {"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": "info"}}
        stream = ": ready\r\n\r\n" + _event(note) + _event(response)
        return Response(200, stream.encode(), {"Content-Type": "text/event-stream"})


def _event(message):
    lines = json.dumps(message, indent=1).splitlines()
    return "event: message\r\n" + "".join(f"data: {line}\r\n" for line in lines) + "\r\n"


def _require(condition, status=400):
    if not condition:
        error = {"code": -32600, "message": "The request breaks the protocol."}
        raise Refusal(Response(status, {"jsonrpc": "2.0", "id": None, "error": error}))
