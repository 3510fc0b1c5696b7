/* One message to a destination: what it says, and its body in each format. */
#pragma once
#include "lakesync/alerts/alert.h"
#include "lakesync/alerts/destination.h"
#include "lakesync/refresh/endpoint.h"

enum { MESSAGE_ENDPOINTS_MAX = 200, MESSAGE_TABLES_MAX = 10 };

struct message_table {
    const char *name;
    struct problem error; /* None for one that is only late. */
};

struct message_tables {
    LIST_OF(struct message_table);
};

struct message_endpoint {
    struct endpoint_ref ref;
    const char *tenant;
    enum health_state state;
    int64_t since_ms;
    struct problem error;
    bool is_flapping;
    struct message_tables tables; /* The first of those that are failing or late, */
    int64_t table_count;          /* of so many. */
};

struct message {
    LIST_OF(struct message_endpoint); /* The first of those that it reports on, */
    int64_t counts[HEALTH_COUNT];     /* of so many. */
    int64_t at_ms;
    const char *public_url; /* May be NULL. */
    bool is_test;
};

/* `failing` has the first of its failing tables. Late tables are left for the caller to add. */
struct message_endpoint message_endpoint_of(struct arena *arena, const struct endpoint *endpoint,
                                            const struct table_histories *failing);

int64_t message_total(const struct message *message);
/* The endpoint on the status page. Without a public URL, in Fabric's portal. */
const char *message_link(struct arena *arena, const struct message *message,
                         const struct message_endpoint *endpoint);

/* Within the format's limits: the endpoints that do not fit are only counted. */
const char *message_render(struct arena *arena, const struct message *message,
                           enum alert_format format);

/* For message_render. Each gives a body with the details of at most `shown` endpoints or causes. */
const char *teams_body(struct arena *arena, const struct message *message, size_t shown);
const char *slack_body(struct arena *arena, const struct message *message, size_t shown);
const char *webhook_body(struct arena *arena, const struct message *message, size_t shown);
