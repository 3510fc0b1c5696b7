/* The members of a request object, found under any spelling and read into plain values. */
#pragma once
#include "lakesync/tables/table_name.h"

enum member {
    MEMBER_LAKEHOUSE, /* These three are in the order of enum item_kind. */
    MEMBER_ITEM,
    MEMBER_SQL_ENDPOINT,
    MEMBER_ADDRESS,
    MEMBER_WORKSPACE,
    MEMBER_TABLES,
    MEMBER_IGNORE_TABLES,
    MEMBER_RECREATE_TABLES,
    MEMBER_CREATE_TEST_TABLES,
    MEMBER_REFRESH_METADATA,
    MEMBER_VERIFY,
    MEMBER_MIN_EVIDENCE,
    MEMBER_FAIL_ON_FINDINGS,
    MEMBER_ONLY_CHANGED,
    MEMBER_MAX_LAG_SECONDS,
    MEMBER_TARGETS, /* From here on, members of the whole job only. */
    MEMBER_TENANT_ID,
    MEMBER_TIMEOUT_SECONDS,
    MEMBER_LABELS,
    MEMBER_CALLBACK_URL,
    MEMBER_CALLBACK_URI,
    MEMBER_EVERY_SECONDS,
    MEMBER_QUIET_SECONDS,
    MEMBER_MAX_DELAY_SECONDS,
    MEMBER_COUNT,
};

struct member_value {
    const char *text; /* NULL if absent. Equal texts mean equal values. */
    bool was_blank;   /* Given as null, "" or, for a list of tables, []. */
    int64_t number;   /* Also a boolean, or a choice. */
    struct table_names tables;
    const cJSON *json;
};

struct members {
    struct member_value of[MEMBER_COUNT];
};

MUST_USE bool members_read(struct arena *arena, const cJSON *object, bool is_target,
                           struct members *out, struct error *err);
