/* What a table's Delta log says about a NotRun: has the table changed since its last sync? */
#pragma once
#include "lakesync/tables/history.h"

enum freshness {
    FRESHNESS_NEEDS_HEAD,
    FRESHNESS_NEEDS_CHANGES,
    FRESHNESS_UNKNOWN,
    FRESHNESS_CONSISTENT,
    FRESHNESS_BEHIND,      /* By a change of schema or protocol, or one that may be. */
    FRESHNESS_DATA_BEHIND, /* By changes of data alone. */
};

struct delta_freshness {
    enum freshness freshness;
    struct commit change; /* For a table that is behind, or whose data may be. */
    const char *why;      /* For unknown. */
    bool only_data_changed;
};

struct delta_freshness delta_freshness_of(const struct table_facts *facts,
                                          const struct check_policy *policy);

/* The search that NEED_CHANGES asks for: the one under way, or a new one. */
struct log_search delta_freshness_search(const struct table_facts *facts,
                                         const struct check_policy *policy);
