/* URLs, read by the same parser that will call them. */
#pragma once
#include "lakesync/base/arena.h"

struct url {
    bool is_https;
    const char *host;  /* In lower case; an IPv6 address keeps its brackets. */
    const char *port;  /* NULL if it is the default of the scheme. */
    const char *query; /* NULL if there is none. */
};

/* An absolute http or https URL without a user name or password. */
MUST_USE bool url_parse(struct arena *arena, const char *text, struct url *out);
/* Whether a secret may be sent to it: https, or http on loopback. */
bool url_is_private(const struct url *url);

/* localhost, 127.0.0.0/8 or [::1]. */
bool host_is_loopback(const char *host);
