/* The one matcher of table names. Callers, OneLake, Fabric's report and the SQL endpoint each spell
 * a table in their own way: with or without its schema, and not always in the same case. */
#pragma once
#include "lakesync/tables/table_name.h"

/* Only a lakehouse says for certain that it has no schemas. */
enum schemas { SCHEMAS_UNKNOWN, SCHEMAS_OFF, SCHEMAS_ON };

struct table_layout {
    enum schemas schemas;
    const char *default_schema; /* NULL unless schemas are on. */
};

struct table_key {
    const char *name;        /* As a job shows it: Fabric's spelling, once Fabric has given one. */
    struct table_name parts; /* Without a name where dots leave the parts in doubt. */
    bool has_case_twin; /* Another table's name differs from it only in case, or in its accents'
                           form. */
};

struct table_key table_key_of_parts(struct arena *arena, struct table_name parts,
                                    const struct table_layout *layout);
/* For a name as Fabric reports it. */
struct table_key table_key_of_name(struct arena *arena, const char *name,
                                   const struct table_layout *layout);

/* The table's folder under Tables. It has no name if only a listing can tell. */
struct table_name table_key_folder(const struct table_key *key, const struct table_layout *layout);

/* A list of structs that each start with a name, sorted by name_index_compare. */
struct name_index {
    const void *items;
    size_t count;
    size_t item_size;
};

#define NAME_INDEX(list) ((struct name_index){(list)->items, (list)->count, sizeof *(list)->items})

/* Orders two such structs by name: ignoring case first, so that twins lie side by side. */
int name_index_compare(const void *left, const void *right);
/* NULL unless one has exactly this name. */
const void *name_index_find(struct name_index index, const char *name);
/* The items that have this name if case is ignored. */
struct name_index name_index_any_case(struct name_index index, const char *name);
/* The same, for the name with its accents in Unicode's other form. */
struct name_index name_index_other_form(struct name_index index, const char *name);
/* How many items those two give together. */
size_t name_index_count_alike(struct name_index index, const char *name);

enum case_rule { CASE_EXACT, CASE_ANY };

/* The item that names the table, or NULL. Under CASE_ANY, case and the accents' form are ignored if
 * there is no exact match and no other table can be meant. */
const void *table_key_find(const struct table_key *key, const struct table_layout *layout,
                           struct name_index index, enum case_rule rule);

/* A name of ignore_tables in one of its spellings, with the wildcards left in. */
struct table_pattern {
    const char *text;
    bool spans_schemas; /* Else it is a bare name, and its * must not reach into another schema. */
    bool is_other_form; /* Its accents are not in the form that the caller gave. */
};

struct table_patterns {
    LIST_OF(struct table_pattern);
};

/* `tmp_*` matches in the default schema, and `*.tmp_*` or `*_old` in every schema. */
struct table_patterns table_patterns_of(struct arena *arena, const struct table_names *names,
                                        const struct table_layout *layout);
bool table_patterns_match(const struct table_patterns *patterns, const struct table_key *key);
