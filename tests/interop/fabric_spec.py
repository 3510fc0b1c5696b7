"""Microsoft's Fabric API files, from the copy that FABRIC_SPEC_DIR names."""

import json
import os
import re
from functools import cache
from pathlib import Path

import jsonschema
import pytest

DIRECTORY = os.environ.get("FABRIC_SPEC_DIR")
needs_spec = pytest.mark.skipif(not DIRECTORY, reason="FABRIC_SPEC_DIR is not set")

AREAS = ("sqlEndpoint", "lakehouse", "mirroredDatabase", "platform")
FORMATS = {
    "uuid": r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    "date-time": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z",
}


@cache
def load(name):
    return json.loads(Path(DIRECTORY, name).read_text(encoding="utf-8-sig"))


class Operation:
    """The part of the specification that describes one of the simulator's calls."""

    def __init__(self, call):
        method, path = call.method.lower(), call.path.removeprefix("/fabric/v1")
        for area in AREAS:
            self._file = f"{area}/swagger.json"
            for template, methods in load(self._file)["paths"].items():
                if method in methods and re.fullmatch(re.sub(r"{\w+}", "[^/]+", template), path):
                    self._operation = methods[method]
                    return
        raise LookupError(f"not in the specification: {call.method} {call.path}")

    def parameters(self, place):
        return [each for each in self._operation["parameters"] if each.get("in") == place]

    def response(self, status):
        responses = self._operation["responses"]
        return responses.get(str(status), responses["default"])

    def members(self, schema):
        return set(self._resolver().resolve(schema["$ref"])[1]["properties"])

    def violations(self, value, schema):
        """Each as (the member's path without indices, the rule that it breaks)."""
        checker = jsonschema.FormatChecker(formats=())
        for name, pattern in FORMATS.items():
            checker.checks(name)(lambda v, p=pattern: not isinstance(v, str) or re.fullmatch(p, v))
        validator = jsonschema.Draft4Validator(
            schema, resolver=self._resolver(), format_checker=checker
        )
        return {
            (
                ".".join(part for part in error.absolute_path if isinstance(part, str)),
                "null" if error.instance is None else error.validator,
            )
            for error in validator.iter_errors(value)
        }

    def _resolver(self):
        return jsonschema.RefResolver(
            Path(DIRECTORY, self._file).resolve().as_uri(), load(self._file)
        )
