/* One outgoing HTTP exchange. Layers that add a token or keep a quota wrap another transport. */
#pragma once
#include "lakesync/base/arena.h"
#include "lakesync/base/error.h"

struct header {
    const char *name;
    const char *value;
};

struct headers {
    LIST_OF(struct header);
};

/* The first value of this name, in any case, or NULL. */
const char *headers_get(const struct headers *headers, const char *name);

struct call {
    const char *method;
    const char *url;
    struct headers headers;
    const char *body; /* NULL for none. */
    size_t body_size;
    int64_t timeout_ms;    /* 0 means 30 s. */
    size_t reply_size_max; /* After decompression. 0 means 32 MiB. */
    bool at_most_once;     /* Must not be repeated silently, so it gets a connection of its own. */
    bool no_proxy;
};

struct reply {
    int status;
    struct headers headers;
    const char *body; /* Never NULL, and followed by a NUL. */
    size_t body_size;
    int64_t retry_after_ms; /* At most an hour; 0 if there was no usable Retry-After. */
};

struct transport {
    /* True for any whole answer, whatever its status; `out_reply` lives in the arena. Without one,
     * `err` says whether the fault is passing or lasting. It names the host but never the URL. */
    bool (*send)(void *self, struct arena *arena, const struct call *call, struct reply *out_reply,
                 struct error *err);
    void *self;
};

MUST_USE bool transport_send(const struct transport *transport, struct arena *arena,
                             const struct call *call, struct reply *out_reply, struct error *err);

/* Sets the body and its Content-Type. */
void call_set_body(struct arena *arena, struct call *call, const char *content_type,
                   const char *text);
void call_add_header(struct arena *arena, struct call *call, const char *name, const char *value);

bool reply_is_success(const struct reply *reply);
