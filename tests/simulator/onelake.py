"""OneLake: listings through DFS, and single files through Blob."""

import base64
import re
import uuid
import zlib
from email.utils import formatdate
from urllib.parse import unquote

from .entra import STORAGE
from .formats import new_id
from .messages import Refusal, Response, Route

FILETIME_AT_EPOCH = 116444736 * 10**9
OWNER = "0e4e7000-0000-4000-8000-000000000003"


class OneLake:
    def __init__(self, world, entra):
        self.page_size = 5000
        self.delay_seconds = 0
        self.exists_status = 409  # Or 412: which of the two OneLake gives is not known.
        self._world = world
        self._entra = entra

    def routes(self):
        blob = "/onelake-blob/{workspace_id}/{item_id}/{*path}"
        return [
            Route("list", "GET", "/onelake-dfs/{workspace_id}", self._list),
            Route("get_blob", "GET", blob, self._get),
            Route("head_blob", "HEAD", blob, self._head),
            Route("put_blob", "PUT", blob, self._put),
        ]

    def _list(self, call, workspace_id):
        query = call.query
        item_id, _, path = query.get("directory", "").rstrip("/").partition("/")
        item = self._open(call, workspace_id, item_id, path)
        _require(call, query.get("resource") == "filesystem", 400, "InvalidQueryParameterValue")
        _require(call, query.get("recursive") == "false", 400, "InvalidQueryParameterValue")
        folder = item.lake.find(path)
        _require(call, folder and folder.is_folder, 404, "PathNotFound")

        start = _offset_of(call)
        end = start + min(self.page_size, int(query.get("maxResults", self.page_size)))
        prefix = f"{item.id}/{path}".rstrip("/")
        tells_shortcuts = query.get("getShortcutMetadata") == "true"
        paths = [
            _describe(f"{prefix}/{name}", folder.child(name), tells_shortcuts)
            for name in _names_in(folder, start, end)
        ]
        count = len(folder.children) + sum(map(len, folder.runs))
        headers = {"x-ms-continuation": _token_for(end)} if end < count else {}
        return Response(200, {"paths": paths, "ContinuationToken": None}, headers)

    def _head(self, call, **place):
        content, headers = self._find_blob(call, **place)
        return Response(200, b"", {**headers, "Content-Length": len(content)})

    def _get(self, call, **place):
        content, headers = self._find_blob(call, **place)
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", call.headers.get("Range", ""))
        if not asked:
            return Response(200, content[:], headers, may_compress=False)
        first = int(asked[1])
        _require(call, first < len(content), 416, "InvalidRange")
        part = content[first : int(asked[2]) + 1 if asked[2] else None]
        headers["Content-Range"] = f"bytes {first}-{first + len(part) - 1}/{len(content)}"
        return Response(206, part, headers, may_compress=False)

    def _find_blob(self, call, workspace_id, item_id, path):
        path = unquote(path)
        node = self._open(call, workspace_id, item_id, path).lake.find(path)
        _require(call, node, 404, "BlobNotFound")
        return node.content or b"", {
            "Content-Type": "application/octet-stream",
            "Last-Modified": _date(node.at),
            "ETag": f'"{node.etag}"',
            "Accept-Ranges": "bytes",
        }

    def _put(self, call, workspace_id, item_id, path):
        path = unquote(path)
        item = self._open(call, workspace_id, item_id, path)
        blob_type = call.headers.get("x-ms-blob-type")
        _require(call, blob_type == "BlockBlob", 400, "MissingRequiredHeader")
        is_managed = not path.startswith(("Tables/", "Files/"))
        _require(call, item.kind == "Lakehouse" and not is_managed, 403, "Forbidden")
        if item.lake.find(path) and call.headers.get("If-None-Match") == "*":
            code = "BlobAlreadyExists" if self.exists_status == 409 else "ConditionNotMet"
            return _error(call, self.exists_status, code)
        item.put(path, call.body)
        return Response(201)

    def _open(self, call, workspace_id, item_id, path):
        """Admits the call and returns the item, if the caller may reach `path` in it."""
        if self.delay_seconds:
            self._world.wait(lambda: False, self.delay_seconds)
        scheme, _, token = call.headers.get("Authorization", "").partition(" ")
        grant = self._entra.grants.get(token) if scheme == "Bearer" else None
        is_valid = grant and grant.audience == STORAGE and grant.expires_at > call.at
        _require(call, is_valid, 401, "Unauthorized")
        call.grant = grant
        _require(call, "x-ms-version" in call.headers, 400, "MissingRequiredHeader")
        by_guid = _is_guid(workspace_id) and _is_guid(item_id)
        _require(call, by_guid, 400, "FriendlyNameSupportDisabled")
        workspace = self._world.workspaces.get(workspace_id.lower())
        is_known = workspace and workspace.tenant_id == grant.tenant_id
        _require(call, is_known, 404, "WorkspaceNotFound")
        _require(call, workspace.role not in (None, "Viewer"), 403, "Forbidden")
        _require(call, not workspace.capacity_paused, 403, "CapacityNotActive")
        item = workspace.items.get(item_id.lower())
        _require(call, item, 404, "ArtifactNotFound")
        _require(call, not item.lake.is_denied(path), 403, "Forbidden")
        return item


def storage_error(status, code, retry_after=None):
    """An error as DFS words it."""
    headers = {"x-ms-error-code": code, "x-ms-request-id": new_id()}
    if retry_after is not None:
        headers["Retry-After"] = retry_after
    message = f"The request failed with {code}.\nRequestId:{headers['x-ms-request-id']}"
    return Response(status, {"error": {"code": code, "message": message}}, headers)


def _error(call, status, code):
    """Blob answers in XML."""
    response = storage_error(status, code)
    if call.route != "list":
        response.body = f'<?xml version="1.0"?><Error><Code>{code}</Code></Error>'.encode()
        response.headers["Content-Type"] = "application/xml"
    return response


def _require(call, condition, status, code):
    if not condition:
        raise Refusal(_error(call, status, code))


def _is_guid(text):
    try:
        return str(uuid.UUID(text)) == text.lower()
    except ValueError:
        return False


def _names_in(folder, start, end):
    """One page: runs of commits come first, from the oldest, and the rest is scrambled."""
    for run in folder.runs:
        yield from run.names(start, end)
        start, end = max(start - len(run), 0), max(end - len(run), 0)
    yield from sorted(folder.children, key=lambda name: zlib.crc32(name.encode()))[start:end]


def _token_for(offset):
    """Holds characters that survive neither a missing nor a second percent-encoding."""
    return "VBa+/%2B&" + base64.b64encode(b"%07d" % offset).decode()


def _offset_of(call):
    token = call.query.get("continuation", _token_for(0))
    try:
        offset = int(base64.b64decode(token.rpartition("&")[2]))
    except ValueError:
        offset = 0
    _require(call, token == _token_for(offset), 400, "InvalidQueryParameterValue")
    return offset


def _date(at):
    return formatdate(int(at), usegmt=True)


def _describe(name, node, tells_shortcuts):
    """Every value is a string, what is false is left out, and creation precedes the commit."""
    entry = {
        "name": name,
        "creationTime": str(FILETIME_AT_EPOCH + int((node.at - 4) * 10**7)),
        "lastModified": _date(node.at),
        "etag": node.etag,
        "contentLength": str(len(node.content or b"")),
        "owner": OWNER,
        "group": OWNER,
        "permissions": "rwxr-x---" if node.is_folder else "rw-r-----",
        "expiryTime": "0",
    }
    if node.is_folder:
        entry["isDirectory"] = "true"
    if node.is_shortcut and tells_shortcuts:
        entry["isShortcut"] = "true"
    return entry
