/* Where alerts go, as LAKESYNC_NOTIFY lists it. */
#pragma once
#include "lakesync/base/error.h"
#include "lakesync/base/text.h"

enum alert_format { FORMAT_TEAMS, FORMAT_SLACK, FORMAT_WEBHOOK };
extern const char *const alert_format_names[];

struct destination {
    const char *url; /* A secret. The id stands for it in the store, and the label in logs. */
    const char *id;
    const char *label; /* entry 2 (slack) */
    enum alert_format format;
    struct texts workspaces; /* Ids. Empty for all. */
};

struct destinations {
    LIST_OF(struct destination);
};

struct alert_settings {
    struct destinations destinations;
    int64_t wait_ms;        /* How long a change waits for others to share its message. */
    const char *public_url; /* The base of links to the status page, or NULL. */
};

/* A failure quotes nothing of the text. */
MUST_USE bool destinations_parse(struct arena *arena, const char *text, struct destinations *out,
                                 struct error *err);
/* NULL if none has this id. */
const struct destination *destinations_find(const struct destinations *destinations,
                                            const char *id);
bool destination_covers(const struct destination *destination, const char *workspace_id);
