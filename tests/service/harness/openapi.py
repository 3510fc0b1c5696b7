"""Holds messages to the service's OpenAPI document, more strictly than a client should."""

import re
from functools import reduce
from operator import getitem

import jsonschema

FORMATS = {
    "uuid": r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    "date-time": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z",
    "uri": r"https?://\S+",
}


class Description:
    def __init__(self, document):
        self.document = self._tighten(document, document)
        self.schemas = self.document["components"]["schemas"]
        self.operations = {
            f"{method.upper()} {path}": operation
            for path, methods in self.document["paths"].items()
            for method, operation in methods.items()
        }

    def _tighten(self, value, root):
        """Follows references, enforces formats, and forbids undocumented members in answers."""
        if isinstance(value, list):
            return [self._tighten(each, root) for each in value]
        if not isinstance(value, dict):
            return value
        if "$ref" in value:
            return self._tighten(reduce(getitem, value["$ref"].split("/")[1:], root), root)
        value = {name: self._tighten(member, root) for name, member in value.items()}
        if "properties" in value and "required" in value:
            value["additionalProperties"] = False
        if "format" in value:
            value["pattern"] = f"^{FORMATS[value['format']]}$"
        return value

    def check_answer(self, route, reply):
        """The status must be listed for the route: `default` does not count."""
        response = self.operations[route]["responses"][str(reply.status)]
        check_message(response, response.get("headers", {}), reply.headers, reply.content)

    def check_callback(self, name, delivery):
        [path] = self.operations["POST /sync"]["callbacks"][name].values()
        headers = {each["name"]: each for each in path["post"].get("parameters", [])}
        check_message(path["post"]["requestBody"], headers, delivery.headers, delivery.json)


def check_message(described, described_headers, headers, body):
    content = described["content"]
    validate(body, (content.get("*/*") or content[headers["content-type"].split(";")[0]])["schema"])
    for name, header in described_headers.items():
        if name in headers:
            text = headers[name]
            validate(int(text) if re.fullmatch(r"\d+", text) else text, header["schema"])
        else:
            assert not header.get("required"), f"{name} is missing"


def validate(value, schema):
    jsonschema.Draft202012Validator(schema).validate(value)
