/* Rows that cannot be read. They fail no transaction: whoever meets one notes it, and goes on with
 * a stand-in that assumes the worst. The store mends what was noted before a write commits, or in a
 * write of its own after a read. */
#pragma once
#include "lakesync/refresh/endpoint.h"
#include "lakesync/store/store.h"

enum damage_kind {
    DAMAGED_JOB,
    DAMAGED_TARGET,
    DAMAGED_REFRESH,
    DAMAGED_RESULT,
    DAMAGED_ENDPOINT,
    DAMAGED_HISTORY, /* Noted under its endpoint's key. */
    DAMAGED_BUDGET,
    DAMAGED_TASK, /* Of an unknown kind, without its row, or missing. */
};

struct damage {
    enum damage_kind kind;
    const char *key;
};

void damage_note(struct tx *tx, enum damage_kind kind, const char *key);
/* Logs and mends all that the transaction has noted. */
void damage_mend(struct tx *tx);
/* Notes the damage that no step would meet, because it keeps the step from running. */
void damage_search(struct tx *tx, void *unused);

/* The stand-ins. Each notes its row. */

/* Replaces what the job's state held, and keeps what came from its columns. */
void job_stand_in(struct tx *tx, struct job *job);
/* For a job that has ended. */
const char *document_stand_in(struct tx *tx, const struct job *job);
/* It has failed. */
struct target target_stand_in(struct tx *tx, const char *id);
/* One that may have been sent is polled if its operation is known, and otherwise counts as lost.
 * Its scope is empty, so its report serves the histories and no target. False if nothing is left to
 * make it from. */
MUST_USE bool refresh_stand_in(struct tx *tx, const char *key, struct refresh *out);
/* It sends its targets back to the queue. */
struct refresh_result result_stand_in(struct tx *tx, const char *id);
/* It has just lost a report. */
struct endpoint endpoint_stand_in(struct tx *tx, const char *key);
/* It is failing, until its next sync. */
struct health health_stand_in(struct tx *tx, const char *key);
/* It is in doubt. If it was failing, both the log and SQL have to clear it, or a new sync. */
struct table_history history_stand_in(struct tx *tx, const char *endpoint_key, const char *name,
                                      bool was_failing);
