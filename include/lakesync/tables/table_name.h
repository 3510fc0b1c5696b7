/* A table as a caller names it. */
#pragma once
#include "lakesync/base/record.h"

/* Where the SQL endpoint puts the tables of an item without schemas. */
#define FALLBACK_SCHEMA "dbo"

struct table_name {
    const char *schema; /* NULL for the item's default schema. */
    const char *name;
};

struct table_names {
    LIST_OF(struct table_name);
};

extern const struct shape table_name_shape;

/* The tables that create_test_tables writes. */
extern const char *const test_table_names[2];

/* orders, sales.orders or [my.schema].[orders], within Fabric's rules for names. */
MUST_USE bool table_name_parse(struct arena *arena, const char *text, struct table_name *out,
                               struct error *err);
/* Those rules alone. `text` is what the message calls the table. */
MUST_USE bool table_name_check(struct table_name table, const char *text, struct error *err);

/* Reads up to the next dot, or a part in brackets, where ]] stands for ]. NULL if broken. */
const char *table_name_read_part(struct arena *arena, const char **at);

/* In these, `default_schema` is NULL for an item without schemas. */

/* With its schema spelled out, as a selective refresh needs it. */
struct table_name table_name_qualify(struct table_name table, const char *default_schema);
bool table_name_is_in_default_schema(struct table_name table, const char *default_schema);
/* As Fabric reports it: schema.table on an item with schemas, else bare. */
const char *table_name_format(struct arena *arena, struct table_name table,
                              const char *default_schema);

/* For qualified names. */
bool table_names_contain(const struct table_names *tables, struct table_name table);
