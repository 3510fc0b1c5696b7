/* From the bytes that pipelines and shells really send to a JSON object. */
#pragma once
#include "lakesync/base/json.h"

/* Takes UTF-8 or UTF-16, with or without a byte-order mark, and JSON wrapped once in a string. */
MUST_USE const cJSON *request_body_parse(struct arena *arena, const char *body, size_t size,
                                         struct error *err);
