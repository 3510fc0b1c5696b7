"""The error answers of Fabric, of the legacy Power BI route and of Entra."""

import time

from .formats import new_id
from .messages import Response

AADSTS = {
    50027: (401, "invalid_client", "The JWT is malformed."),
    70003: (400, "unsupported_grant_type", "That grant type is not supported."),
    70011: (400, "invalid_scope", "The scope is not valid."),
    70021: (400, "invalid_request", "No federated credential matches the assertion."),
    90002: (400, "invalid_request", "The tenant was not found."),
    500011: (400, "invalid_resource", "The resource was not found in the tenant."),
    700016: (400, "unauthorized_client", "The application was not found in the directory."),
    700024: (401, "invalid_client", "The assertion is outside its valid time range."),
    700027: (401, "invalid_client", "The assertion failed signature validation."),
    900023: (400, "invalid_request", "The tenant identifier is not valid."),
    7000112: (400, "unauthorized_client", "The application is disabled."),
    7000215: (401, "invalid_client", "Invalid client secret provided."),
    7000218: (401, "invalid_client", "The body needs client_assertion or client_secret."),
    7000222: (401, "invalid_client", "The client secret has expired."),
    7000229: (401, "invalid_client", "The application has no service principal in the tenant."),
}


def fabric_error(status, code, message=None, retry_after=None, **members):
    """`members` join the envelope: isRetriable, moreDetails and the like."""
    request_id = new_id()
    headers = {"RequestId": request_id, "x-ms-public-api-error-code": code}
    if retry_after is not None:
        headers["Retry-After"] = retry_after
    message = message or f"The request failed with {code}."
    body = {"requestId": request_id, "errorCode": code, "message": message, **members}
    return Response(status, body, headers)


def legacy_error(status, code, message=None, retry_after=None, details=()):
    inner = {"code": code, "parameters": {}, "details": list(details)}
    if message:
        inner["parameters"]["ErrorMessage"] = message
    headers = {} if retry_after is None else {"Retry-After": retry_after}
    return Response(status, {"error": {"code": code, "pbi.error": inner}}, headers)


def entra_error(number):
    status, error, text = AADSTS[number]
    trace_id, correlation_id = new_id(), new_id()
    now = time.strftime("%Y-%m-%d %H:%M:%SZ", time.gmtime())
    trailer = f"Trace ID: {trace_id}\r\nCorrelation ID: {correlation_id}\r\nTimestamp: {now}"
    body = {
        "error": error,
        "error_description": f"AADSTS{number}: {text}\r\n{trailer}",
        "error_codes": [number],
        "timestamp": now,
        "trace_id": trace_id,
        "correlation_id": correlation_id,
    }
    return Response(status, body)
