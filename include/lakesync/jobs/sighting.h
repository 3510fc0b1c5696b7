/* Holding what the SQL endpoint itself shows against the heads: the last phase of verify=sql. */
#pragma once
#include "lakesync/jobs/target.h"
#include "lakesync/tables/sql_catalog.h"

/* Once, when no table needs another refresh: each that would pass now awaits the endpoint. */
void sighting_begin(struct target *target, int64_t now_ms);
bool sighting_is_open(const struct target *target);

/* The last time for a round that leaves room for a verdict before the job's deadline. */
int64_t sighting_last_call_ms(const struct target *target);
/* An answer asked for from this time on is the last. */
int64_t sighting_until_ms(const struct target *target, int64_t patience_ms);
int64_t sighting_next_round_ms(const struct target *target, int64_t until_ms, int64_t now_ms);

/* NULL if the catalogue lacks the table. */
const struct sql_table *sighting_of(struct arena *arena, const struct target *target,
                                    const struct table_result *table,
                                    const struct sql_catalog *survey);

/* What only the table's Delta log can tell. The endpoint has caught up if the answer is yes. */
enum log_question {
    ASK_NOTHING,
    ASK_ONLY_MAINTAINED, /* Did the commits after its version, up to the head, change nothing? */
    ASK_VERSION_EXISTS,  /* Is its version, beyond the head, one of this very log? */
    ASK_OVERWRITTEN,     /* Are its rows those of the head, or of a later commit? */
};

/* Grades a table that awaits the endpoint, or notes what it lacks. If it gives a question, the
 * table stays without either until sighting_weigh_log. */
MUST_USE enum log_question sighting_weigh(struct arena *arena, const struct target *target,
                                          struct table_result *table, const struct sql_table *seen);
void sighting_weigh_log(struct arena *arena, struct table_result *table, bool has_caught_up);

/* Time is up: tables are missing or stale as they were last seen. False, changing nothing, if one
 * has not been weighed. */
MUST_USE bool sighting_conclude(struct target *target);
