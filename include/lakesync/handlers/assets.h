/* The files of handlers/assets/, which CMakeLists.txt builds into the binary. */
#pragma once
#include "lakesync/http/message.h"

struct asset {
    const char *name; /* Its path within that folder. */
    const char *text;
};

/* Ends with an empty one. */
extern const struct asset assets[];

/* 200 with the file, or 404. */
void respond_asset(const struct http_request *request, struct http_response *response,
                   const char *name);
