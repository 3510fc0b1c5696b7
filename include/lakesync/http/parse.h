/* Reads the request line and the headers. Each function refuses with ERROR_INVALID_REQUEST. */
#pragma once
#include "lakesync/http/message.h"

/* Sets the request's `path` and `query` from the target of its request line. */
MUST_USE bool http_parse_target(struct http_request *request, const char *target,
                                struct error *err);

struct framing {
    bool is_chunked;
    size_t declared_size;
};

/* How the body will come. Refuses ambiguous headers, which allow request smuggling. */
MUST_USE bool http_parse_framing(const struct headers *headers, bool is_http_1_0,
                                 struct framing *out, struct error *err);

/* A name or an address, with or without a port: fit to stand in a URL. */
bool host_header_is_valid(const char *host);

/* From headers that http_parse_framing accepted. `own_address` stands in for a missing Host. */
const char *http_base_url(const struct http_request *request, const char *own_address);
