"""What every Fabric call passes before its route: token, quota and access to the workspace."""

import time

from .entra import FABRIC, POWER_BI
from .errors import fabric_error
from .messages import Refusal


class Gateway:
    """`error` builds the refusals, since the legacy route has an envelope of its own."""

    def __init__(self, world, entra, quota, error=fabric_error, expired_status=401):
        self._world = world
        self._entra = entra
        self._quota = quota
        self._error = error
        self._expired_status = expired_status

    def admit(self, call, bucket="platform"):
        scheme, _, token = call.headers.get("Authorization", "").partition(" ")
        grant = self._entra.grants.get(token)
        if scheme != "Bearer" or not grant:
            raise Refusal(self._error(401, "Unauthorized", "The caller is not authenticated."))
        if grant.audience not in (FABRIC, POWER_BI):
            raise Refusal(self._error(401, "InvalidToken", "The token is for another audience."))
        if grant.expires_at <= call.at:
            raise Refusal(self._error(self._expired_status, "TokenExpired", "The token expired."))
        call.grant = grant
        if seconds := self._quota.admit(grant.tenant_id, bucket, call.at):
            until = time.strftime("%-m/%-d/%Y %-I:%M:%S %p", time.gmtime(call.at + seconds))
            message = f"Requests are blocked until {until} (UTC)."
            raise Refusal(self._error(429, "RequestBlocked", message, retry_after=seconds))

    def open_workspace(self, call, workspace_id):
        """Admits the call and returns the workspace, if the caller may look into it."""
        self.admit(call)
        workspace = self._world.workspaces.get(workspace_id.lower())
        if not workspace or workspace.tenant_id != call.grant.tenant_id:
            raise Refusal(self._error(404, "WorkspaceNotFound", "There is no such workspace."))
        if workspace.role is None:
            raise Refusal(self._error(403, "InsufficientPrivileges", "The caller has no role."))
        return workspace

    def allow_refresh(self, workspace):
        if workspace.role in (None, "Viewer"):
            raise Refusal(self._error(403, "InsufficientPrivileges", "The caller may not write."))
        if workspace.capacity_paused:
            raise Refusal(self._error(404, "CapacityNotActive", "The capacity is not active."))
