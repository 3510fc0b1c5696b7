/* Watches, and a row for each of their endpoints. Each row has a task. */
#pragma once
#include "lakesync/jobs/watch.h"
#include "lakesync/store/store.h"

/* False if there is none. One whose row is damaged has no request and no caller. */
MUST_USE bool watch_load(struct tx *tx, const char *name, struct watch *out);
/* Starts it, in the place of any other of its name. */
void watch_insert(struct tx *tx, const struct watch *watch);
/* Ends what the watch that it replaced said of endpoints for which it has no row. */
void watch_drop_retired(struct tx *tx, const char *name);
/* All but the request, which never changes. */
void watch_save(struct tx *tx, const struct watch *watch);
void watch_delete(struct tx *tx, const char *name);
/* Their names, in order. */
struct texts watches_list(struct tx *tx);
struct texts watches_of_endpoint(struct tx *tx, const char *key);

/* The subject of its task. */
const char *watched_id(struct arena *arena, const struct watched *watched);
/* A row that is damaged counts as absent, so the watch makes it anew. */
MUST_USE bool watched_load(struct tx *tx, const char *id, struct watched *out);
struct watched_list watched_of_watch(struct tx *tx, const char *name);
/* Makes its first look due. */
void watched_insert(struct tx *tx, const struct watched *watched);
/* Also brings its endpoint's health up to date. */
void watched_save(struct tx *tx, struct watched *watched, int64_t max_lag_ms);
void watched_delete(struct tx *tx, const struct watched *watched);
