/* Fabric's two routes for refreshing an endpoint, behind one face. */
#pragma once
#include "lakesync/fabric/fabric.h"
#include "lakesync/refresh/refresh.h"

/* What a call told us. Starts zeroed. */
struct progress {
    bool is_done;   /* `report` is whole and indexed. */
    bool has_ended; /* The refresh no longer runs, even if the call failed. */
    struct report report;
    const char *request_id;
    const char *odd_state; /* A state that we do not know, taken as still running. */
};

struct refresh_route {
    /* Sends the refresh. Unless it is done at once, this sets `refresh->operation`. */
    bool (*start)(const struct fabric *fabric, struct arena *arena, struct refresh *refresh,
                  struct progress *out, struct error *err);
    /* Asks once. Afterwards `operation.has_succeeded` may say that the report comes next. */
    bool (*poll)(const struct fabric *fabric, struct arena *arena, struct refresh *refresh,
                 struct progress *out, struct error *err);
};

extern const struct refresh_route official_route;
extern const struct refresh_route legacy_route;

/* What the two routes share. */

/* Fabric holds the POST for up to 30 s, and must never get it twice unawares. */
struct call refresh_post(struct arena *arena, const char *url, const cJSON *body);
/* A status that we do not know is a failure, and so is any with an error.
 * False if the row lacks its name or status. */
MUST_USE bool refresh_add_row(struct arena *arena, struct report *report, const char *name,
                              const char *engine, const char *status, const char *last_synced_at,
                              const cJSON *error);
/* Frees rows that were added: as JSON they take four times the room of their text. */
void refresh_drop_rows(cJSON *rows);
/* From `started` to `ended`, or 0 if either is not a time. */
int64_t refresh_span_ms(const char *started, const char *ended);
