"""The undocumented lhdatamarts route and its batches."""

from .errors import legacy_error
from .formats import timestamp
from .messages import Refusal, Response, Route

COMMANDS = ("MetadataRefreshExternalCommand", "MetadataRefreshCommand")


class Legacy:
    def __init__(self, world, gateway):
        self._world = world
        self._gateway = gateway

    def routes(self):
        base = "/powerbi/v1.0/myorg/lhdatamarts/{endpoint_id}"
        return [
            Route("legacy_refresh", "POST", base, self._refresh),
            Route("batches", "GET", base + "/batches", self._batches),
            Route("batch", "GET", base + "/batches/{batch_id}", self._batch),
        ]

    def _find(self, call, endpoint_id):
        self._gateway.admit(call)
        for workspace in self._world.workspaces.values():
            item = workspace.item_with_endpoint(endpoint_id)
            if item and workspace.tenant_id == call.grant.tenant_id:
                self._gateway.allow_refresh(workspace)
                return item
        raise Refusal(legacy_error(404, "ItemNotFound"))

    def _refresh(self, call, endpoint_id):
        item = self._find(call, endpoint_id)
        if not _asks_for_refresh(call):
            return legacy_error(400, "BadRequest", "The command is not known.")
        if item.running:
            item.conflicts += 1
            holder = {"code": "LockingBatchId", "detail": {"value": item.running.id}}
            return legacy_error(400, "LockConflict", details=[holder])
        refresh = item.begin_refresh(call)
        accepted = _summary(refresh)
        refresh.run()
        at_once = refresh.done and item.post_hold_seconds
        return Response(200, _describe(refresh) if at_once else accepted)

    def _batches(self, call, endpoint_id):
        refreshes = self._find(call, endpoint_id).refreshes
        return Response(200, {"value": [_summary(refresh) for refresh in refreshes]})

    def _batch(self, call, endpoint_id, batch_id):
        for refresh in self._find(call, endpoint_id).refreshes:
            if refresh.id == batch_id.lower():
                return Response(200, _describe(refresh))
        return legacy_error(404, "EntityNotFound", "There is no such batch.")


def _asks_for_refresh(call):
    match call.json:
        case {"commands": [{"$type": command}]}:
            return command in COMMANDS and call.headers.get_content_type() == "application/json"
    return False


def _summary(refresh):
    ending = "failure" if refresh.error_code else "success"
    return {
        "batchId": refresh.id,
        "batchType": "metadataRefresh",
        "progressState": ending if refresh.done else "inProgress",
        "startTimeStamp": timestamp(refresh.began_at),
        "endTimeStamp": timestamp(refresh.ended_at),
    }


def _describe(refresh):
    """A batch says success even if tables failed, and may spread them over several entries."""
    batch = _summary(refresh)
    if batch["progressState"] == "failure":
        batch["exceptionData"] = {"code": refresh.error_code}
    elif batch["progressState"] == "success":
        rows = [_row(refresh.item, outcome) for outcome in refresh.outcomes]
        parts = [rows[:1], rows[1:]] if len(rows) > 1 else [rows]
        batch["operationInformation"] = [{"progressDetail": {"tablesSyncStatus": p}} for p in parts]
    return batch


def _row(item, outcome):
    state = "NotRun" if outcome.status == "NotRun" else "Success"
    row = {"tableName": outcome.name, "tableSyncState": state, "sqlSyncState": state}
    if outcome.synced_at:
        row.update(lastSuccessfulUpdate=timestamp(outcome.synced_at), warningMessages=[])
    if outcome.error_code:
        row[item.legacy_failure_state] = "Failure"
        details = [{"code": "RootActivityId", "message": item.endpoint_id}]
        row["error"] = {"code": outcome.error_code, "httpStatusCode": 400, "details": details}
    return row
