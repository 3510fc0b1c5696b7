/* What is known of one table. Workers fill these in, and draw no conclusions from them. */
#pragma once
#include "lakesync/tables/head.h"
#include "lakesync/tables/report.h"
#include "lakesync/tables/schema.h"
#include "lakesync/tables/table_key.h"

/* From the newest refresh that covered the table for this job. */
struct report_fact {
    int64_t refresh;          /* Its number, or 0 before the first. */
    struct report_row row;    /* Without a status if the report does not list the table. */
    int64_t covered_until_ms; /* The row's last sync is taken to cover the commits before this. */
    int64_t tries;            /* How many reports have shown the table to this job. */
    bool was_full;
    bool was_missed;        /* The report before this one did not show it. */
    const char *suggestion; /* Of near_tables, for a named table that a full report lacks. */
};

struct delta_fact {
    struct head head;
    int64_t after_refresh; /* The newest refresh that had ended when the head was read. */
    bool precedes_report;  /* The head was read before the reported refresh was sent. */
    const struct log_search *changes;  /* From the head back to the last sync, once begun. */
    const struct table_schema *schema; /* At the head, if this job had to read it. */
};

/* A table's columns in SQL. */
struct sql_columns {
    const char *digest;
    /* Only where the digest is not the schema's: the names, and how they differ from the log's. */
    struct texts names;
    bool is_compared;
    const char *difference; /* NULL if it is of no account. */
};

struct sql_fact {
    enum fact_state state;
    struct table_name listed_as; /* Without a name if the endpoint does not list the table. */
    struct maybe_integer version;
    bool is_blocked;
    bool procedure_was_called; /* sys.sp_dw_refresh_ext_table, for this table. */
    bool follows_procedure;    /* The endpoint was asked after that call. */

    /* For a test table. */
    const char *trouble; /* Why its rows could not be read. */
    struct maybe_integer timestamp_us;

    /* Whether the log shows that what the endpoint serves includes every change up to the head. */
    enum fact_state log_state;
    bool covers_head;
    const struct log_search *search; /* For that, while it is under way. */

    const struct sql_columns *columns; /* NULL unless they were asked for. */
};

struct table_history;

struct table_facts {
    struct table_key key;
    bool is_named; /* By the caller. */
    bool is_test;
    bool is_ignored;
    struct report_fact report;
    struct delta_fact delta;
    struct sql_fact sql;
    const struct table_history *history; /* Never NULL while judging. Not stored with the rest. */
};

extern const struct shape table_facts_shape;

/* Whether the job fails if there is no such table. */
bool table_is_required(const struct table_facts *facts);
/* Whether the head was read, and there is one. */
bool table_has_log(const struct table_facts *facts);
/* Whether the report has a row for it, other than one that only says that it was not found. */
bool table_is_reported(const struct table_facts *facts);
/* The schema at the table's head, from this job or an earlier one. NULL if it has not been read. */
const struct table_schema *table_schema_at_head(const struct table_facts *facts);
/* Whether SQL has shown the columns of that schema, to this job or an earlier one. */
bool table_columns_have_arrived(const struct table_facts *facts);
/* Whether the next query should also ask for the table's columns. */
bool table_needs_sql_columns(const struct table_facts *facts);
