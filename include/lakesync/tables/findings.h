/* Why a table, or some of its columns, cannot reach the SQL endpoint. docs/findings.md has the
 * rules and their sources. */
#pragma once
#include "lakesync/tables/facts.h"
#include "lakesync/tables/verdict.h"

struct finding {
    const char *table; /* NULL if it is about the whole item. */
    const char *code;
    const char *subject;
    const char *message; /* What will happen, and how sure that is. */
    const char *hint;    /* The fix. */
};

struct findings {
    LIST_OF(struct finding);
};

extern const struct shape finding_shape;

/* Adds a table's findings. Gives how many there are, which may be more than it can name. */
int64_t table_findings(struct arena *arena, const struct table_facts *facts,
                       const struct table_verdict *verdict, struct findings *out);

/* The finding that explains why the table is failed, missing or stale. It has no code if none does.
 */
struct finding table_failure_cause(struct arena *arena, const struct table_facts *facts,
                                   const struct table_verdict *verdict);
