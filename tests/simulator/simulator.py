"""Puts the parts together behind one loopback server, and keeps the log of calls."""

import re
import traceback
from dataclasses import replace
from functools import partial

from .catalog import Catalog
from .entra import Entra
from .errors import fabric_error, legacy_error
from .faults import RESET, Injection
from .gateway import Gateway
from .legacy import Legacy
from .messages import Refusal, Response
from .official import Official
from .onelake import OneLake
from .quota import Quota
from .server import Server
from .sql import Sql
from .truth import Truth
from .world import Workspace, World


class Simulator:
    """Serves from construction until close(). `tls` is a pair of paths: certificate and key."""

    def __init__(self, port=0, tls=None):
        self.world = World()
        self.decoy_calls = []
        self.crashes = []  # Tracebacks of the simulator's own mistakes.
        self._calls = []
        self._injections = []
        self._routes = []
        self._server = Server(self._respond, port, tls)
        self._decoy = Server(self._respond_as_decoy, tls=tls)
        self.url = self._server.url
        self.decoy_url = self._decoy.url  # Where answers point, and no client should go.

        self.entra = Entra(self.url)
        self.quota = Quota()
        gateway = Gateway(self.world, self.entra, self.quota)
        legacy_gateway = Gateway(self.world, self.entra, self.quota, legacy_error, 403)
        self.catalog = Catalog(self.world, gateway, self.decoy_url)
        self.official = Official(self.world, gateway, self.decoy_url)
        legacy = Legacy(self.world, legacy_gateway)
        self.onelake = OneLake(self.world, self.entra)
        truth = Truth(self.world)
        for part in (self.entra, self.catalog, self.official, legacy, self.onelake, truth):
            self.add_routes(part.routes())
        self.sql = Sql(self.world, gateway)
        self.add_routes(self.sql.routes())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._server.close()
        self._decoy.close()
        self.world.close()

    def add_routes(self, routes):
        for route in routes:
            pattern = re.sub(r"\\{(\w+)\\}", r"(?P<\1>[^/]+)", re.escape(route.pattern))
            pattern = re.sub(r"\\{\\\*(\w+)\\}", r"(?P<\1>.+)", pattern)
            self._routes.append((re.compile(pattern), route))

    def add_workspace(self, name, tenant_id=None, **options):
        workspace = Workspace(self.world, name, tenant_id or self.entra.tenant_id, **options)
        with self.world.lock:
            self.entra.tenants.add(workspace.tenant_id)
            self.world.workspaces[workspace.id] = workspace
        return workspace

    def environment(self):
        """Points every upstream URL of the service here, and signs it in with a client secret."""
        return {
            "LAKESYNC_FABRIC_URL": self.url + "/fabric",
            "LAKESYNC_LEGACY_URL": self.url + "/powerbi",
            "LAKESYNC_ONELAKE_DFS_URL": self.url + "/onelake-dfs",
            "LAKESYNC_ONELAKE_BLOB_URL": self.url + "/onelake-blob",
            "AZURE_AUTHORITY_HOST": self.url + "/entra",
            "AZURE_POD_IDENTITY_AUTHORITY_HOST": self.url + "/vm",
            "AZURE_TENANT_ID": self.entra.tenant_id,
            "AZURE_CLIENT_ID": self.entra.client_id,
            "AZURE_CLIENT_SECRET": self.entra.client_secret,
        }

    def managed_identity_environment(self):
        """What Container Apps adds to a container's environment."""
        return {
            "IDENTITY_ENDPOINT": self.url + "/managed/token",
            "IDENTITY_HEADER": self.entra.identity_header,
        }

    def calls(self, *routes):
        """The calls to these routes, or to any, in order of arrival and answered or not."""
        self._check_names(*routes)
        with self.world.lock:
            return [call for call in self._calls if not routes or call.route in routes]

    def inject(self, route, fault, times=1, when=None):
        """Applies a fault to the route's next calls, or to those for which `when(call)` holds."""
        self._check_names(route)
        injection = Injection(self.world, route, fault, times, when)
        self._injections.append(injection)
        return injection

    def hang(self, route, times=1, when=None):
        """Leaves the route's next calls unanswered, and their work undone, until clear()."""

        def fault(proceed):
            return proceed() if self.world.wait(lambda: injection.cleared) else RESET

        with self.world.lock:
            injection = self.inject(route, fault, times, when)
        return injection

    def _check_names(self, *names):
        if unknown := set(names) - {route.name for _, route in self._routes}:
            raise ValueError(f"no such route: {', '.join(unknown)}")

    def _respond(self, call):
        with self.world.lock:
            proceed = self._route(call)
            self._calls.append(call)
            injection = next((each for each in self._injections if each.applies_to(call)), None)
            response = injection.strike(call, proceed) if injection else proceed()
            call.request_id = response.headers.get("RequestId", call.request_id)
            headers = {"RequestId": call.request_id, **response.headers}
            call.response = replace(response, headers=headers)
            return call.response

    def _route(self, call):
        """Names the call's route, and returns the function that runs it."""
        for pattern, route in self._routes:
            if route.method == call.method and (match := pattern.fullmatch(call.path)):
                call.route = route.name
                return partial(self._run, route, call, match.groupdict())
        return lambda: fabric_error(404, "EntityNotFound", "There is no such route.")

    def _run(self, route, call, arguments):
        try:
            return route.handler(call, **arguments)
        except Refusal as refusal:
            return refusal.response
        except Exception:
            self.crashes.append(traceback.format_exc())
            raise

    def _respond_as_decoy(self, call):
        self.decoy_calls.append(call)
        return Response(404)
