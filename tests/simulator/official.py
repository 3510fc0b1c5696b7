"""Fabric's refreshMetadata route and its long-running operations."""

from .errors import fabric_error
from .formats import timestamp
from .messages import Refusal, Response, Route
from .refresh import Refresh

TABLES_MAX = 25
SECONDS_PER_UNIT = {"Seconds": 1, "Minutes": 60, "Hours": 3600, "Days": 86400}
RESERVED_SCHEMAS = {"sys", "information_schema"}


class Official:
    def __init__(self, world, gateway, elsewhere):
        self.retry_after = 20
        self.operations = {}  # Refreshes by operation id. Clear it, and Fabric has lost them.
        self._world = world
        self._gateway = gateway
        self._elsewhere = elsewhere

    def routes(self):
        endpoint = "/fabric/v1/workspaces/{workspace_id}/sqlEndpoints/{endpoint_id}"
        operation = "/fabric/v1/operations/{operation_id}"
        return [
            Route("refresh", "POST", endpoint + "/refreshMetadata", self._refresh),
            Route("operation", "GET", operation, self._operation),
            Route("result", "GET", operation + "/result", self._result),
        ]

    def _refresh(self, call, workspace_id, endpoint_id):
        workspace = self._gateway.open_workspace(call, workspace_id)
        self._gateway.allow_refresh(workspace)
        item = workspace.item_with_endpoint(endpoint_id)
        if not item:
            return fabric_error(404, "ItemNotFound", "There is no such SQL endpoint.")
        timeout_seconds, scope, recreate = _read_request(call)
        if item.running:
            return self._conflict(call, item)

        refresh = item.begin_refresh(call, scope, recreate)
        refresh.run(timeout_seconds)
        hold = item.post_hold_seconds
        if hold and self._world.wait(lambda: refresh.done, hold) and not refresh.error_code:
            return _report(refresh)
        return self._accept(refresh)

    def _conflict(self, call, item):
        item.conflicts += 1
        if item.conflict != "operation":
            return fabric_error(item.conflict, "LockConflict", "Another operation has the lock.")
        refused = Refresh(item, call)
        refused.finish("LockConflict")
        return self._accept(refused)

    def _accept(self, refresh):
        self.operations[refresh.id] = refresh
        return Response(202, None, self._polling_headers(refresh))

    def _polling_headers(self, refresh):
        return {
            "Location": f"{self._elsewhere}/v1/operations/{refresh.id}",
            "Retry-After": self.retry_after,
            "x-ms-operation-id": refresh.id,
        }

    def _find(self, call, operation_id):
        self._gateway.admit(call, "operations")
        refresh = self.operations.get(operation_id.lower())
        if not refresh or refresh.item.workspace.tenant_id != call.grant.tenant_id:
            raise Refusal(fabric_error(404, "OperationNotFound"))
        return refresh

    def _operation(self, call, operation_id):
        refresh = self._find(call, operation_id)
        headers = self._polling_headers(refresh)
        state = {
            "status": "Running",
            "createdTimeUtc": timestamp(refresh.began_at, zone=""),
            "lastUpdatedTimeUtc": timestamp(refresh.ended_at or refresh.began_at, zone=""),
            "percentComplete": None,
            "error": None,
        }
        if refresh.done and refresh.error_code:
            error = fabric_error(500, refresh.error_code).body
            state.update(status="Failed", error={**error, "requestId": call.request_id})
            headers = {}
        elif refresh.done:
            state.update(status="Succeeded", percentComplete=100)
            headers["Location"] += "/result"
            del headers["Retry-After"]
        return Response(200, state, headers)

    def _result(self, call, operation_id):
        refresh = self._find(call, operation_id)
        if not refresh.done or refresh.error_code:
            return fabric_error(400, "OperationNotSucceeded")
        return _report(refresh)


def _report(refresh):
    return Response(200, {"value": [_row(refresh, outcome) for outcome in refresh.outcomes]})


def _row(refresh, outcome):
    code = outcome.error_code
    return {
        "tableName": outcome.name,
        "status": outcome.status,
        "startDateTime": timestamp(refresh.began_at),
        "endDateTime": timestamp(refresh.ended_at),
        "lastSuccessfulSyncDateTime": timestamp(outcome.synced_at),
        "syncArchitectureVersion": outcome.engine or refresh.item.engine,
        "error": code and {"errorCode": code, "message": "The table could not be synced."},
    }


def _require(condition, message):
    """As in real answers, the cause sits in moreDetails under a generic code."""
    if not condition:
        details = [{"errorCode": "InvalidParameter", "message": message}]
        raise Refusal(fabric_error(400, "BadRequest", moreDetails=details, isRetriable=False))


def _read_request(call):
    body = call.json
    _require(call.headers.get_content_type() == "application/json", "The body must be JSON.")
    _require(isinstance(body, dict), "The body must be an object.")
    recreate = body.get("recreateTables", False)
    _require(isinstance(recreate, bool), "recreateTables must be a boolean.")
    return _read_timeout(body.get("timeout")), _read_scope(body.get("tables") or []), recreate


def _read_timeout(timeout):
    _require(isinstance(timeout, dict), "A timeout is required.")
    _require(timeout.get("timeUnit") in SECONDS_PER_UNIT, "The timeUnit is not known.")
    _require(isinstance(timeout.get("value"), int | float), "The value must be a number.")
    seconds = timeout["value"] * SECONDS_PER_UNIT[timeout["timeUnit"]]
    _require(0 < seconds <= 86400, "The timeout must be positive and at most 24 hours.")
    return seconds


def _read_scope(entries):
    """An empty list means every table, just as a missing one does."""
    scope = []
    for entry in entries:
        _require(isinstance(entry, dict), "Each of tables must be an object.")
        schema, names = entry.get("schema"), entry.get("tableNames")
        _require(isinstance(names, list) and names, "tableNames needs at least one name.")
        for name in (schema, *names):
            _require(isinstance(name, str) and 1 <= len(name) <= 128, "A name is not valid.")
        _require(schema.lower() not in RESERVED_SCHEMAS, "The schema is reserved.")
        scope += [(schema, name) for name in names]
    _require(len(scope) <= TABLES_MAX, f"At most {TABLES_MAX} tables may be named.")
    return scope or None
