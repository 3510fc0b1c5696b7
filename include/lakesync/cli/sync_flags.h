/* The command line of `sync` and `check`. One table gives each flag its member of the request and
 * its line of help. Values pass through unchecked: judging them is the request parser's job. */
#pragma once
#include <stdio.h>

#include "lakesync/base/error.h"
#include "lakesync/base/text.h"

struct sync_options {
    const char *command; /* sync or check, which is also the route. Set before reading. */
    const char *body;
    int64_t timeout_ms;   /* The deadline that the job will get. */
    const char *server;   /* As given; NULL to run in this process. */
    const char *database; /* NULL to keep nothing. */
    bool as_json;
    bool shows_all;
};

/* --verify is a member of the request. --database counts only as a flag, because the variable is
 * the service's, and the image sets it. */
extern const char *const sync_own_flags[];

MUST_USE bool sync_flags_read(struct arena *arena, struct texts *arguments,
                              struct sync_options *out, struct error *err);
void sync_flags_print(FILE *out);
void check_flags_print(FILE *out);
