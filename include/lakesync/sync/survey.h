/* The tables that a SQL endpoint shows in its catalogue. */
#pragma once
#include "lakesync/base/record.h"

/* One table in the endpoint's catalogue. */
struct sighting {
    const char *name;             /* schema.table */
    struct maybe_integer version; /* Of its Delta log. Only the new engine tells. */

    /* For a test table whose rows were asked for. */
    const char *trouble; /* Why they could not be read. */
    bool has_test_rows;  /* It has as many as were written, all with this timestamp. */
    int64_t timestamp_us;
};

/* The whole catalogue, as one round found it. */
struct survey {
    LIST_OF(struct sighting);
    int64_t asked_at_ms;
};

/* Sorts the tables for the look-ups. Of those that share a name, the least advanced is kept. */
void survey_index(struct survey *survey);
struct sighting *survey_find(const struct survey *survey, const char *name);
/* NULL unless exactly one table has this name if case is ignored. */
const struct sighting *survey_find_nocase(const struct survey *survey, const char *name);
struct survey survey_copy(struct arena *arena, const struct survey *survey);
