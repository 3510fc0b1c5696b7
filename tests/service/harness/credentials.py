"""What callers present: keys in their three forms, and Entra tokens minted by PyJWT."""

import json
import time
from base64 import b64encode

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

AUDIENCE = "api://lakesync"
OBJECT_ID = "0b1ec700-0000-4000-8000-00000000000a"


def bearer(credential):
    return {"Authorization": f"Bearer {credential}"}


def basic(password):
    return {"Authorization": "Basic " + b64encode(f"anyone:{password}".encode()).decode()}


class Signer:
    """One of a tenant's signing keys."""

    def __init__(self, key_id, bits=2048):
        self.key_id = key_id
        self.key = rsa.generate_private_key(65537, bits)
        public = json.loads(jwt.algorithms.RSAAlgorithm.to_jwk(self.key.public_key()))
        self.jwk = {**public, "kid": key_id, "use": "sig"}

    def mint(self, tenant_id, headers=None, algorithm="RS256", **changes):
        """A valid v2.0 token, but for `changes` to its claims. None removes one."""
        claims = {
            "iss": f"https://login.microsoftonline.com/{tenant_id}/v2.0",
            "tid": tenant_id,
            "aud": AUDIENCE,
            "oid": OBJECT_ID,
            "nbf": int(time.time()),
            "exp": int(time.time()) + 3600,
            **changes,
        }
        claims = {name: value for name, value in claims.items() if value is not None}
        key = {"none": None, "HS256": self.jwk["n"]}.get(algorithm, self.key)
        return jwt.encode(claims, key, algorithm, {"kid": self.key_id, **(headers or {})})
