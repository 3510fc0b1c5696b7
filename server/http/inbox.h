/* The one way in which other threads reach the HTTP thread. */
#pragma once
#include "lakesync/base/text.h"

struct connection;

struct mail {
    struct arena *arena; /* Holds the lists. NULL if there is no mail. */
    struct texts keys;
    bool is_for_every_key;
    struct {
        LIST_OF(struct connection *);
    } returned; /* Those whose handler has finished on a thread. */
};

struct inbox;

/* NULL, with errno set, on failure. */
MUST_USE struct inbox *inbox_open(void);
void inbox_close(struct inbox *inbox);

/* Readable while there is mail. */
int inbox_fd(const struct inbox *inbox);

/* NULL stands for every key. */
void inbox_post_key(struct inbox *inbox, const char *key);
void inbox_post_returned(struct inbox *inbox, struct connection *connection);

/* All the mail so far. The caller frees its arena. */
MUST_USE struct mail inbox_take(struct inbox *inbox);
