/* What earlier jobs established about a table. Fabric can answer NotRun for a table whose last sync
 * failed, so without this a pipeline's retry would turn green. Only proof, or the table's removal,
 * clears a failure or a doubt. */
#pragma once
#include "lakesync/tables/facts.h"
#include "lakesync/tables/verdict.h"

/* The code of a table whose columns in SQL are not those of its head. */
#define SCHEMA_BEHIND "schema_behind"

/* Absent while its outcome is OUTCOME_NONE. */
struct table_failure {
    enum outcome outcome;
    struct problem error;
    int64_t since_ms;
    int64_t refresh; /* Only a later refresh can clear it. */
    int64_t failed_at_ms;
    int64_t last_synced_at_ms;
    int64_t covered_until_ms;
    struct maybe_integer must_reach; /* The version that SQL has to show. */
    struct maybe_integer shown;      /* The version that it showed instead. */
};

/* The table may have failed in a refresh whose report was lost. */
struct table_doubt {
    int64_t lost_refresh; /* The newest such refresh that has been taken into account. */
    bool is_open;
    int64_t last_synced_at_ms; /* In the first report after it. */
};

/* The newest head that passed with its schema known to have been synced. */
struct table_pass {
    int64_t version;
    const char *etag; /* Tells this log from a recreated one. NULL if no head has passed. */
    enum evidence evidence;
};

struct table_history {
    const char *name;
    struct table_failure failure;     /* Shown by a report or by the Delta log. */
    struct table_failure sql_failure; /* Shown by the endpoint, whatever the other two say. */
    bool may_be_dropped; /* A full report omitted it, and OneLake could not be asked. */
    bool is_ignored;     /* By the last job that judged it. */
    struct table_doubt doubt;
    struct table_pass passed;
    struct head head;        /* The last that was read, if it had a log. */
    enum sync_engine engine; /* As reported beside that head. */
    bool is_listed;          /* A report has had a row for it. */
    bool has_no_log;         /* Fabric reports it, but OneLake shows no Delta log for it. */
    int64_t behind_since_ms; /* See lag.h. 0 if a passing job has covered `head`. */
    bool was_tried;          /* A job has judged `head`, and did not cover it. */
    bool was_queried;        /* A job with verify sql has judged `head`. */
    const struct table_schema *schema; /* The newest that was read, or NULL. */
    const char *arrived_columns;       /* The columns_etag of the last schema that SQL showed. */
};

struct table_histories {
    LIST_OF(struct table_history); /* A name_index. */
};

extern const struct shape table_history_shape; /* All but the name. */
extern const struct shape table_failure_shape;
extern const struct table_history no_table_history;

/* The failure to show for a table that counts as failing, or NULL. */
const struct table_failure *table_history_failure(const struct table_history *history);
bool table_history_has_failure(const struct table_history *history);
/* Also true while it is in doubt because its record was forgotten or lost. */
bool table_history_may_have_failure(const struct table_history *history);
bool table_columns_were_behind(const struct table_history *history);
/* Whether the last head that was read has passed, and nothing has been in doubt since. */
bool table_history_has_passed_head(const struct table_history *history);
/* For a table whose history was lost: in doubt until a sync after that refresh, or its log, ends
 * it. */
struct table_history table_history_in_doubt(const char *name, int64_t lost_refresh);
/* Whether the endpoint may hold such a table, whatever OneLake shows now. */
bool table_history_shows_table(const struct table_history *history);
/* Whether it is not worth a row. */
bool table_history_is_empty(const struct table_history *history);

/* What of the table's history still stands after the report in its facts. */
bool table_failure_stands(const struct table_facts *facts);
bool table_sql_failure_stands(const struct table_facts *facts);
struct table_doubt table_doubt_after_report(const struct table_facts *facts,
                                            const struct check_policy *policy);

/* The only function that changes a history. It may be given a newer one than the verdict saw. */
struct table_history table_history_update(const struct table_facts *facts,
                                          const struct table_verdict *verdict,
                                          const struct check_policy *policy);
