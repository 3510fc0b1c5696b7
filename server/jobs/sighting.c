#include "lakesync/jobs/sighting.h"

#include <inttypes.h>

#include "lakesync/base/time.h"
#include "lakesync/jobs/evidence.h"

#define DEADLINE_MARGIN_MS (5 * SECOND_MS)
#define ROUND_WAIT_MAX_MS (15 * SECOND_MS)
#define BEHIND "endpoint_behind"

/* A test table that the caller also named is listed twice, and must get one verdict. */
static void mark_namesakes(struct target *target, const struct table_result *test)
{
    EACH(table, &target->tables)
        table->is_test = table->is_test || text_equal(table->name, test->name);
}

void sighting_begin(struct target *target, int64_t now_ms)
{
    if (target->spec.verify != VERIFY_SQL || target->asking_since_ms != 0)
        return;
    const struct attempts *attempts = &target->attempts;
    target->asking_since_ms = now_ms;
    target->survey_after_ms =
        attempts->count > 0 ? attempts->items[attempts->count - 1].finished_at_ms : now_ms;
    EACH(table, &target->tables) {
        table->awaits_sql = !table->ignored && !table_is_problem(table);
        if (table->is_test)
            mark_namesakes(target, table);
    }
}

bool sighting_is_open(const struct target *target)
{
    EACH(table, &target->tables)
        if (table->awaits_sql)
            return true;
    return false;
}

int64_t sighting_last_call_ms(const struct target *target)
{
    return target->deadline_at_ms -
           min_i64(DEADLINE_MARGIN_MS, (target->deadline_at_ms - target->asking_since_ms) / 2);
}

int64_t sighting_until_ms(const struct target *target, int64_t patience_ms)
{
    return min_i64(target->asking_since_ms + patience_ms, sighting_last_call_ms(target));
}

int64_t sighting_next_round_ms(const struct target *target, int64_t until_ms, int64_t now_ms)
{
    int64_t wait_ms = clamp_i64(now_ms - target->asking_since_ms, SECOND_MS, ROUND_WAIT_MAX_MS);
    return min_i64(now_ms + wait_ms, until_ms);
}

/* Case is ignored only if that can mean no other table, in the endpoint or in OneLake. */
static const struct sql_table *find_nocase(const struct target *target,
                                           const struct table_result *table,
                                           const struct sql_catalog *survey, const char *name)
{
    const struct sql_table *seen = sql_catalog_find_nocase(survey, name);
    if (!seen)
        return NULL;
    const struct table_name *folder = &table->head.folder;
    size_t namesakes = 0;
    EACH(head, &target->heads)
        namesakes += text_equal_nocase(head->folder.name, folder->name) &&
                     (!folder->schema || text_equal_nocase(head->folder.schema, folder->schema));
    return namesakes == 1 ? seen : NULL;
}

/* Its folder parts schema from name, where the dots in Fabric's report may not. */
static const char *catalogue_name(struct arena *arena, const struct endpoint_ref *ref,
                                  const struct table_result *table)
{
    struct table_name parts = table->head.folder.name ? table->head.folder : table->asked_as;
    if (!parts.name && evidence_has_schemas(ref))
        return table->name;
    parts.name = text_or(parts.name, table->name);
    return table_name_format(arena, parts, text_or(ref->default_schema, FALLBACK_SCHEMA));
}

const struct sql_table *sighting_of(struct arena *arena, const struct target *target,
                                    const struct table_result *table,
                                    const struct sql_catalog *survey)
{
    const char *name = catalogue_name(arena, &target->ref, table);
    const struct sql_table *seen = sql_catalog_find(survey, name);
    return seen ? seen : find_nocase(target, table, survey, name);
}

static enum log_question settle(struct table_result *table, enum evidence evidence)
{
    table->awaits_sql = false;
    table->sql_lack = (struct problem){0};
    table->evidence = evidence;
    return ASK_NOTHING;
}

static enum log_question lack(struct table_result *table, const char *code, const char *message)
{
    table->sql_lack = (struct problem){code, message};
    return ASK_NOTHING;
}

static enum log_question ask(struct table_result *table, enum log_question question)
{
    table->sql_lack = (struct problem){0};
    return question;
}

static enum log_question weigh_rows(struct arena *arena, const struct target *target,
                                    struct table_result *table, const struct sql_table *seen)
{
    if (seen->trouble)
        return lack(table, "not_queryable",
                    text_format(arena, "the SQL endpoint lists it, but %s", seen->trouble));
    if (seen->has_test_rows && seen->timestamp_us == target->test_timestamp_us)
        return settle(table, EVIDENCE_VERIFIED);
    /* Jobs need not commit in the order of their timestamps, so only the log can rank them. */
    if (seen->has_test_rows && table->head.commit.at_ms != 0)
        return ask(table, ASK_OVERWRITTEN);
    sighting_weigh_log(arena, table, false);
    return ASK_NOTHING;
}

static enum log_question weigh_version(struct table_result *table, struct maybe_integer version)
{
    /* An answer without versions does not undo one that showed the table behind. */
    struct maybe_integer before = table->sql_version;
    table->sql_version = version = version.known ? version : before;
    if (!version.known || table->head.commit.at_ms == 0)
        return settle(table, EVIDENCE_VISIBLE);
    int64_t head = table->head.commit.version;
    if (version.value == head)
        return settle(table, EVIDENCE_VERIFIED);
    if (before.value == version.value && text_equal(table->sql_lack.code, BEHIND))
        return ASK_NOTHING;
    /* A table that was dropped and made again starts at 0, below the endpoint's old version. */
    return ask(table, version.value < head ? ASK_ONLY_MAINTAINED : ASK_VERSION_EXISTS);
}

enum log_question sighting_weigh(struct arena *arena, const struct target *target,
                                 struct table_result *table, const struct sql_table *seen)
{
    if (!seen)
        return lack(table, "not_visible",
                    "Fabric's report lists it, but the SQL endpoint's catalogue does not");
    return table->is_test ? weigh_rows(arena, target, table, seen)
                          : weigh_version(table, seen->version);
}

void sighting_weigh_log(struct arena *arena, struct table_result *table, bool has_caught_up)
{
    if (has_caught_up)
        settle(table, EVIDENCE_VERIFIED);
    else if (table->is_test)
        lack(table, BEHIND, "the SQL endpoint does not return the rows that were just written");
    else
        lack(table, BEHIND,
             text_format(arena,
                         "the SQL endpoint is at version %" PRId64
                         ", and the table's Delta log at version %" PRId64,
                         table->sql_version.value, table->head.commit.version));
}

bool sighting_conclude(struct target *target)
{
    EACH(table, &target->tables)
        if (table->awaits_sql && !table->sql_lack.code)
            return false;
    EACH(table, &target->tables) {
        if (!table->awaits_sql)
            continue;
        bool is_behind = text_equal(table->sql_lack.code, BEHIND);
        table->outcome = is_behind ? OUTCOME_STALE : OUTCOME_MISSING;
        table->error = table->sql_lack;
        settle(table, is_behind ? EVIDENCE_VISIBLE : EVIDENCE_REPORTED);
    }
    return true;
}
