"""Microsoft Entra: one application, and the ways in which it gets a token."""

import base64
import json
import secrets
import time
from dataclasses import dataclass

from .errors import entra_error
from .messages import Refusal, Response, Route

FABRIC = "https://api.fabric.microsoft.com"
POWER_BI = "https://analysis.windows.net/powerbi/api"
STORAGE = "https://storage.azure.com"
POSTGRESQL = "https://ossrdbms-aad.database.windows.net"
JWT_BEARER = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"


@dataclass
class Grant:
    token: str
    audience: str
    tenant_id: str
    credential: str  # secret, certificate, federated, managed, vm or given.
    expires_at: float


class Entra:
    def __init__(self, origin):
        self.tenant_id = "7e4a4700-0000-4000-8000-000000000001"
        self.client_id = "c11e4700-0000-4000-8000-000000000002"
        self.client_secret = "simulated~secret+with&signs=to%encode"
        self.federated_token = "simulated-federated-token"
        self.identity_header = "simulated-identity-header"
        self.tenants = {self.tenant_id}  # Those in which the application exists.
        self.audiences = {FABRIC, POWER_BI, STORAGE, POSTGRESQL}
        self.token_seconds = 3599
        self.grants = {}  # By token, oldest first.
        self.assertions = []  # Those from certificates. Their signatures are not checked here.
        self.signing_keys = []  # Public keys as JWKs. Tests bring their own, and sign with them.
        self._origin = origin
        self._platform_cache = {}

    def routes(self):
        return [
            Route("token", "POST", "/entra/{tenant_id}/oauth2/v2.0/token", self._token),
            Route("keys", "GET", "/entra/{tenant_id}/discovery/v2.0/keys", self._keys),
            Route("managed_token", "GET", "/managed/token", self._managed_token),
            Route("vm_token", "GET", "/vm/metadata/identity/oauth2/token", self._vm_token),
        ]

    def issue(self, audience=FABRIC, tenant_id=None, credential="given"):
        token = "simulated-token." + secrets.token_urlsafe(900)
        expires_at = time.time() + self.token_seconds
        grant = Grant(token, audience, tenant_id or self.tenant_id, credential, expires_at)
        self.grants[token] = grant
        return grant

    def expire_tokens(self):
        """Ends every token issued so far, earlier than its holder was told."""
        for grant in list(self.grants.values()):
            grant.expires_at = 0

    def _token(self, call, tenant_id):
        form = call.form
        scope = form.get("scope", "")
        _require(tenant_id.lower() in self.tenants, 90002)
        _require(form.get("grant_type") == "client_credentials", 70003)
        _require(form.get("client_id", "").lower() == self.client_id, 700016)
        credential = self._authenticate(call)
        _require(scope.endswith("/.default"), 70011)
        grant = self.issue(
            self._audience(scope[: -len("/.default")]), tenant_id.lower(), credential
        )
        body = {"token_type": "Bearer", "expires_in": self.token_seconds}
        return Response(200, {**body, "access_token": grant.token})

    def _keys(self, call, tenant_id):
        _require(tenant_id.lower() in self.tenants, 90002)
        return Response(200, {"keys": self.signing_keys})

    def _authenticate(self, call):
        form = call.form
        if "client_secret" in form:
            _require(form["client_secret"] == self.client_secret, 7000215)
            return "secret"
        _require(form.get("client_assertion_type") == JWT_BEARER, 7000218)
        assertion = form.get("client_assertion", "")
        if assertion == self.federated_token:
            return "federated"
        header, claims = _decode_jwt(assertion)
        _require(claims.get("iss") == claims.get("sub") == form["client_id"], 70021)
        _require(claims.get("aud") == self._origin + call.path and claims.get("jti"), 50027)
        _require(claims.get("nbf", 0) - 300 <= time.time() < claims.get("exp", 0), 700024)
        _require(header.get("alg") in ("PS256", "RS256"), 700027)
        _require("x5t#S256" in header or "x5t" in header, 700027)
        self.assertions.append(assertion)
        return "certificate"

    def _audience(self, resource):
        _require(resource.rstrip("/") in self.audiences, 500011)
        return resource.rstrip("/")

    def _managed_token(self, call):
        if call.headers.get("X-IDENTITY-HEADER") != self.identity_header:
            return _identity_error(401, "The identity header is missing or wrong.")
        return Response(200, self._platform_token(call, "managed", "2019-08-01"))

    def _vm_token(self, call):
        if call.headers.get("Metadata") != "true":
            return _identity_error(400, "The Metadata header is required.")
        body = self._platform_token(call, "vm", "2018-02-01")
        return Response(200, {**body, "expires_in": str(int(body["expires_on"]) - int(call.at))})

    def _platform_token(self, call, credential, api_version):
        """The platform caches: asking again gives the same token for as long as it lives."""
        query = call.query
        if query.get("api-version") != api_version:
            raise Refusal(_identity_error(400, "The api-version is not supported."))
        if query.get("client_id", self.client_id) != self.client_id:
            raise Refusal(_identity_error(400, "Identity not found."))
        audience = self._audience(query.get("resource", ""))
        grant = self._platform_cache.get((credential, audience))
        if not grant or grant.expires_at <= call.at:
            grant = self.issue(audience, credential=credential)
            self._platform_cache[credential, audience] = grant
        return {
            "access_token": grant.token,
            "expires_on": str(int(grant.expires_at)),
            "resource": query["resource"],
            "token_type": "Bearer",
            "client_id": self.client_id,
        }


def _require(condition, aadsts):
    if not condition:
        raise Refusal(entra_error(aadsts))


def _identity_error(status, description):
    return Response(status, {"error": "invalid_request", "error_description": description})


def _decode_jwt(text):
    try:
        header, claims, _signature = text.split(".")
        return [dict(json.loads(base64.urlsafe_b64decode(p + "=="))) for p in (header, claims)]
    except (TypeError, ValueError):
        raise Refusal(entra_error(50027)) from None
