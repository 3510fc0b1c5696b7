"""An outside validator accepts /openapi.json as OpenAPI 3.1."""

from openapi_spec_validator import OpenAPIV31SpecValidator


def test_the_document_is_valid(service):
    document = service.get("/openapi.json").json
    assert [error.message for error in OpenAPIV31SpecValidator(document).iter_errors()] == []
