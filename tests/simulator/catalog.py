"""Fabric's look-ups: workspaces and items, singly and in pages."""

import base64
from functools import partial
from urllib.parse import quote, urlencode

from .errors import fabric_error
from .items import COLLECTIONS, KINDS_NAMING_ENDPOINT
from .messages import Refusal, Response, Route

ROLES = {"Admin", "Member", "Contributor", "Viewer"}


class Catalog:
    def __init__(self, world, gateway, elsewhere):
        self.page_size = 100
        self.tokens_encoded = True  # Whether continuationToken comes percent-encoded already.
        self.last_page_nulls = False  # Whether the last page has null paging members, or none.
        self._world = world
        self._gateway = gateway
        self._elsewhere = elsewhere

    def routes(self):
        base = "/fabric/v1/workspaces/{workspace_id}"
        yield Route("workspaces", "GET", "/fabric/v1/workspaces", self._workspaces)
        yield Route("workspace", "GET", base, self._workspace)
        yield Route("items", "GET", base + "/items", self._items)
        yield Route("item", "GET", base + "/items/{item_id}", self._item)
        yield Route("endpoints", "GET", base + "/sqlEndpoints", self._endpoints)
        for kind, collection in COLLECTIONS.items():
            path = f"{base}/{collection}"
            yield Route("collection", "GET", path, partial(self._collection, kind))
            yield Route("details", "GET", path + "/{item_id}", partial(self._details, kind))
        mirror = base + "/mirroredDatabases/{item_id}"
        yield Route("mirror", "POST", mirror + "/getMirroringStatus", self._mirror)
        yield Route("mirror_tables", "POST", mirror + "/getTablesMirroringStatus", self._mirrored)

    def _workspaces(self, call):
        self._gateway.admit(call)
        own = [w for w in self._world.workspaces.values() if w.tenant_id == call.grant.tenant_id]
        roles = set(call.query["roles"].split(",")) if "roles" in call.query else ROLES
        if not roles <= ROLES:
            return fabric_error(400, "InvalidParameter", "That is no workspace role.")
        return self._page(call, [_describe_workspace(w) for w in own if w.role in roles])

    def _workspace(self, call, workspace_id):
        return Response(200, _describe_workspace(self._gateway.open_workspace(call, workspace_id)))

    def _items(self, call, workspace_id):
        entries = _entries(self._gateway.open_workspace(call, workspace_id))
        kind = call.query.get("type")
        return self._page(call, [entry for entry in entries if kind in (None, entry["type"])])

    def _item(self, call, workspace_id, item_id):
        entries = _entries(self._gateway.open_workspace(call, workspace_id))
        entry = next((entry for entry in entries if entry["id"] == item_id.lower()), None)
        return Response(200, entry) if entry else fabric_error(404, "ItemNotFound")

    def _endpoints(self, call, workspace_id):
        self._gateway.open_workspace(call, workspace_id)
        return fabric_error(400, "PrincipalTypeNotSupported")

    def _collection(self, kind, call, workspace_id):
        items = self._gateway.open_workspace(call, workspace_id).items.values()
        return self._page(call, [self._describe_fully(item) for item in items if item.kind == kind])

    def _open_item(self, kind, call, workspace_id, item_id):
        item = self._gateway.open_workspace(call, workspace_id).items.get(item_id.lower())
        if not item or item.kind != kind:
            raise Refusal(fabric_error(404, "ItemNotFound", "There is no such item."))
        return item

    def _details(self, kind, call, workspace_id, item_id):
        item = self._open_item(kind, call, workspace_id, item_id)
        return Response(200, self._describe_fully(item))

    def _mirror(self, call, workspace_id, item_id):
        item = self._open_item("MirroredDatabase", call, workspace_id, item_id)
        return Response(200, {"status": item.mirroring})

    def _mirrored(self, call, workspace_id, item_id):
        item = self._open_item("MirroredDatabase", call, workspace_id, item_id)
        rows = [_describe_replication(item, table) for table in item.tables.values()]
        return self._page(call, rows, "data")

    def _describe_fully(self, item):
        properties = {}
        if item.kind in KINDS_NAMING_ENDPOINT:
            root = f"{self._elsewhere}/{item.workspace.id}/{item.id}"
            properties["oneLakeTablesPath"] = root + "/Tables"
            properties["sqlEndpointProperties"] = _describe_endpoint(item)
            if item.kind == "Lakehouse":
                properties["oneLakeFilesPath"] = root + "/Files"
            if item.schemas:
                properties["defaultSchema"] = "dbo"
        return {**_describe(item), "properties": properties}

    def _page(self, call, entries, member="value"):
        start = _offset_of(call.query.get("continuationToken"))
        end = start + self.page_size
        page = {member: entries[start:end]}
        if end < len(entries):
            token = _token_for(end)
            query = urlencode({**call.query, "continuationToken": token})
            page["continuationToken"] = quote(token, safe="") if self.tokens_encoded else token
            page["continuationUri"] = (
                f"{self._elsewhere}{call.path.removeprefix('/fabric')}?{query}"
            )
        elif self.last_page_nulls:
            page.update(continuationToken=None, continuationUri=None)
        return Response(200, page)


def _token_for(offset):
    """Holds characters that survive neither a missing nor a second percent-encoding."""
    return "+RID:~/#" + base64.b64encode(b"%07d" % offset).decode()


def _offset_of(token):
    if token is None:
        return 0
    try:
        offset = int(base64.b64decode(token.rpartition("#")[2]))
    except ValueError:
        offset = 0
    if token != _token_for(offset):
        raise Refusal(fabric_error(400, "InvalidContinuationToken"))
    return offset


def _describe_workspace(workspace):
    return {
        "id": workspace.id,
        "displayName": workspace.name,
        "description": "",
        "type": "Workspace",
    }


def _describe(item):
    return {
        "id": item.id,
        "type": item.kind,
        "displayName": item.name,
        "workspaceId": item.workspace.id,
    }


def _describe_replication(item, table):
    schema, name = item.source_names.get(table.reported_name, (table.schema, table.name))
    row = {
        "sourceObjectType": "Table",
        "sourceSchemaName": schema,
        "sourceTableName": name,
        "status": item.stopped_tables.get(table.reported_name, "Replicating"),
    }
    if row["status"] == "Failed":
        row["error"] = {"errorCode": "InputValidationError", "message": "The source is gone."}
    return row


def _entries(workspace):
    """Endpoints come as items of their own, with their parent's name and no link to it."""
    items = workspace.items.values()
    endpoints = [
        {**_describe(item), "id": item.endpoint_id, "type": "SQLEndpoint", "description": ""}
        for item in items
        if item.has_endpoint
    ]
    return endpoints + [_describe(item) for item in items]


def _describe_endpoint(item):
    if item.kind != "Lakehouse" and item.provisioning == "InProgress":
        return None
    endpoint = {"connectionString": None, "id": None}
    if item.has_endpoint:
        endpoint.update(connectionString="endpoint.datawarehouse.example", id=item.endpoint_id)
    if item.kind != "MirroredAzureDatabricksCatalog":
        endpoint["provisioningStatus"] = item.provisioning
    return endpoint
