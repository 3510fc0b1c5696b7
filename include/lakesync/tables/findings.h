/* Why a table, or some of its columns, cannot reach the SQL endpoint. docs/findings.md has the
 * rules and their sources. */
#pragma once
#include "lakesync/tables/facts.h"
#include "lakesync/tables/verdict.h"

enum { FINDINGS_MAX = 1000 };
extern const char mirror_finding_code[];

struct finding {
    const char *table; /* NULL if it is about the whole item. */
    const char *code;
    const char *subject;
    const char *message; /* What will happen, and how sure that is. */
    const char *hint;    /* The fix. */
    bool is_cause;       /* It explains why its table is failed, missing or stale. */
};

struct findings {
    LIST_OF(struct finding);
};

extern const struct shape finding_shape;

/* Adds the findings about the table as a whole, the surest first. */
void table_findings(struct arena *arena, const struct table_facts *facts,
                    const struct table_verdict *verdict, struct findings *out);

/* Adds one for each dropped column, until `out` has FINDINGS_MAX. Gives how many it left out. */
int64_t column_findings(struct arena *arena, const struct table_facts *facts, struct findings *out);

/* These two leave `table` to the caller. */

/* For a Delta table in `folder`, which is a path under Tables, whose place is `home`. */
struct finding misplaced_finding(struct arena *arena, const char *folder, struct table_name home);
/* For a mirror, or one of its tables. `error` may be NULL. */
struct finding mirror_finding(struct arena *arena, bool is_table, const char *status,
                              const char *error);
