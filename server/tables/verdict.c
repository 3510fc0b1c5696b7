#include "lakesync/tables/verdict.h"

const char *const outcome_names[] = {"pending", "refreshed", "unchanged",  "failed",
                                     "missing", "stale",     "unverified", NULL};
const char *const judge_mode_names[] = {"sync", "only_changed", "check", "look", NULL};
static const char *const need_names[] = {"nothing", "sql",     "retry",  "full_refresh",
                                         "refresh", "columns", "schema", "sql_log",
                                         "changes", "head",    NULL};

/* Enough to show the table if its job is cut short. A step judges it anew. */
static const struct field fields[] = {
    {"need", FIELD_ENUM, offsetof(struct table_verdict, need), .names = need_names},
    {"outcome", FIELD_ENUM, offsetof(struct table_verdict, outcome), .names = outcome_names},
    {"evidence", FIELD_ENUM, offsetof(struct table_verdict, evidence), .names = evidence_names},
    {"cause", FIELD_OBJECT, offsetof(struct table_verdict, error), &remark_shape},
    FIELD("warning", struct table_verdict, warning),
};
const struct shape table_verdict_shape = SHAPE(struct table_verdict, fields);

bool outcome_is_fresh(enum outcome outcome)
{
    return outcome == OUTCOME_REFRESHED || outcome == OUTCOME_UNCHANGED;
}

bool outcome_is_failure(enum outcome outcome)
{
    return outcome == OUTCOME_FAILED || outcome == OUTCOME_MISSING || outcome == OUTCOME_STALE;
}

bool need_is_refresh(enum table_need need)
{
    return need >= NEED_RETRY && need <= NEED_REFRESH;
}

bool need_is_delta(enum table_need need)
{
    return need >= NEED_COLUMNS;
}
