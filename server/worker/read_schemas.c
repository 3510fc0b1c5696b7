#include "lakesync/worker/read_schemas.h"

#include "lakesync/onelake/definitions.h"

/* A batch's definitions are all in memory at once, and each can be long. */
enum { BATCH_MAX = 48, BATCHES_MAX = 20, COMPARISONS_MAX = 50 };

struct batch {
    size_t count;
    struct table_facts *facts[BATCH_MAX];
    struct definition_read reads[BATCH_MAX];
};

static bool needs_schema(const struct judged_table *table)
{
    return table->verdict.need == NEED_SCHEMA && !table->facts.delta.schema;
}

/* What an earlier job read of an earlier version, or NULL. */
static const struct table_schema *known_schema(const struct table_facts *facts)
{
    const struct table_schema *kept = facts->history->schema;
    return kept && kept->version < facts->delta.head.commit.version ? kept : NULL;
}

static const char *key_of(const struct delta_reader *reader, const struct table_facts *facts)
{
    return delta_reader_key(reader, &facts->delta.head, "schema");
}

static bool read_batch(struct delta_reader *reader, struct batch *batch, struct error *err)
{
    struct arena *scratch = arena_new();
    bool is_read =
        onelake_read_definitions(&reader->onelake, scratch, batch->reads, batch->count, err);
    for (size_t i = 0; i < batch->count; i++) {
        struct table_facts *facts = batch->facts[i];
        const struct table_definition *definition = &batch->reads[i].definition;
        struct table_schema schema =
            table_schema_of(reader->arena, definition, &facts->delta.head, known_schema(facts));
        if (schema.state != FACT_NOT_ASKED)
            facts->delta.schema = arena_copy(reader->arena, &schema, sizeof schema);
        else
            facts->delta.head.faults++;
        read_cache_put(&reader->cache, key_of(reader, facts), &table_schema_shape,
                       facts->delta.schema);
    }
    arena_free(scratch);
    batch->count = 0;
    return is_read;
}

static enum cache_answer share_or_add(struct delta_reader *reader, struct table_facts *facts,
                                      struct batch *batch)
{
    struct table_schema shared = {0};
    enum cache_answer answer =
        read_cache_get(&reader->cache, key_of(reader, facts), &table_schema_shape, &shared);
    if (answer == CACHE_HIT)
        facts->delta.schema = arena_copy(reader->arena, &shared, sizeof shared);
    if (answer == CACHE_MISS) {
        const struct table_schema *known = known_schema(facts);
        batch->facts[batch->count] = facts;
        batch->reads[batch->count++] = (struct definition_read){
            &facts->delta.head, known ? known->version : 0, known ? known->etag : NULL};
    }
    return answer;
}

static bool read_needed_schemas(struct delta_reader *reader, struct table_set *tables,
                                struct error *err)
{
    struct batch batch = {0};
    int batches = 0;
    size_t wanted = 0;
    size_t busy = 0;
    EACH(table, tables) {
        if (!needs_schema(table) || batches == BATCHES_MAX)
            continue;
        wanted++;
        busy += share_or_add(reader, &table->facts, &batch) == CACHE_BUSY;
        batches += batch.count == BATCH_MAX;
        if (batch.count == BATCH_MAX && !read_batch(reader, &batch, err))
            return false;
    }
    if (batch.count > 0)
        return read_batch(reader, &batch, err);
    return busy == 0 || busy < wanted || delta_reader_come_back(reader, err);
}

/* Sets `*out_difference` as columns_describe_difference gives it, if the definition can be read. */
static bool compare_at(struct delta_reader *reader, const struct head *head,
                       const struct texts *shown, const char **out_difference, struct error *err)
{
    struct arena *scratch = arena_new();
    struct definition_read read = {head};
    bool is_read = onelake_read_definitions(&reader->onelake, scratch, &read, 1, err);
    if (read.definition.state == FACT_KNOWN)
        *out_difference =
            columns_describe_difference(reader->arena, &read.definition.columns, shown);
    arena_free(scratch);
    return is_read;
}

static void conclude_comparison(struct arena *arena, struct sql_fact *sql, const char *difference)
{
    struct sql_columns compared = {sql->columns->digest, .is_compared = true,
                                   .difference = difference};
    sql->columns = arena_copy(arena, &compared, sizeof compared);
}

#define OTHER_COLUMNS "the SQL endpoint shows other columns than the table has"

/* The endpoint may also be ahead, with the columns of a commit that came after the head. */
static bool compare_columns(struct delta_reader *reader, struct table_facts *facts,
                            struct error *err)
{
    const struct head *head = &facts->delta.head;
    const struct texts *shown = &facts->sql.columns->names;
    const char *difference = OTHER_COLUMNS;
    const char *from_newest = OTHER_COLUMNS;
    struct head newest = {head->folder, .known_version = {true, head->commit.version}};
    if (!compare_at(reader, head, shown, &difference, err) ||
        (difference && !onelake_read_heads(&reader->onelake, reader->arena,
                                           &(struct heads){&newest, 1, 1}, 1, err)) ||
        (newest.commit.version > head->commit.version &&
         !compare_at(reader, &newest, shown, &from_newest, err)))
        return false;
    conclude_comparison(reader->arena, &facts->sql, from_newest ? difference : NULL);
    return true;
}

static bool needs_comparison(const struct judged_table *table)
{
    return table->verdict.need == NEED_COLUMNS && !table->facts.sql.columns->is_compared;
}

bool read_schemas(struct delta_reader *reader, struct table_set *tables, struct error *err)
{
    int comparisons = 0;
    EACH(table, tables)
        if (needs_comparison(table) && comparisons++ < COMPARISONS_MAX &&
            !compare_columns(reader, &table->facts, err))
            return false;
    return read_needed_schemas(reader, tables, err);
}

void give_up_schemas(struct arena *arena, struct table_set *tables, const char *trouble)
{
    struct table_schema unread = {FACT_UNAVAILABLE, trouble};
    EACH(table, tables) {
        if (needs_schema(table))
            table->facts.delta.schema = arena_copy(arena, &unread, sizeof unread);
        if (needs_comparison(table))
            conclude_comparison(arena, &table->facts.sql, OTHER_COLUMNS);
    }
}
