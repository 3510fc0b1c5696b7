#include "lakesync/jobs/look.h"

#include "lakesync/base/time.h"
#include "lakesync/tables/lag.h"

/* A look costs capacity, so only max_delay_seconds brings one closer to the last than this. */
#define EARLY_LOOK_MIN_MS MINUTE_MS
#define TABLE_RETRY_MAX_MS HOUR_MS
#define FAULT_RETRY_MAX_MS (15 * MINUTE_MS)

/* Tables that need a job. */
struct backlog {
    int64_t count;
    struct table_names names;
    bool needs_all; /* A job that names its tables would not do. */
    int64_t oldest_ms;
    int64_t newest_ms;
};

static void add(struct arena *arena, struct backlog *backlog, const struct table_facts *facts,
                int64_t behind_since_ms)
{
    bool is_nameable = table_has_log(facts) && backlog->names.count < REQUEST_TABLES_MAX / 2;
    if (is_nameable)
        LIST_ADD(arena, &backlog->names, facts->delta.head.folder);
    backlog->needs_all = backlog->needs_all || !is_nameable;
    backlog->oldest_ms =
        backlog->count++ == 0 ? behind_since_ms : min_i64(backlog->oldest_ms, behind_since_ms);
    backlog->newest_ms = max_i64(backlog->newest_ms, facts->delta.head.commit.at_ms);
}

/* NULL if the look shows the table's state. */
static const char *why_unseen(const struct table_facts *facts)
{
    if (facts->delta.head.state == FACT_UNAVAILABLE)
        return facts->delta.head.trouble;
    bool lacks_log = facts->delta.head.state == FACT_KNOWN && !table_has_log(facts) &&
                     (facts->is_named || facts->history->has_no_log);
    return lacks_log ? "OneLake has no Delta log for it" : NULL;
}

/* Whether a job has tried it and it is still not synced. */
static bool has_resisted(const struct table_facts *facts)
{
    const struct table_history *history = facts->history;
    return table_history_failure(history) || history->has_no_log ||
           (history->was_tried && head_is_same(&facts->delta.head, &history->head));
}

struct tally {
    struct backlog changed;
    struct backlog resisting;
    int64_t unseen;
    const char *first_unseen; /* Its name, and why. */
};

static struct tally count_tables(struct arena *arena, struct watched *watched,
                                 const struct table_set *tables, int64_t now_ms)
{
    struct tally tally = {0};
    watched->tables = watched->behind_tables = watched->behind_since_ms = 0;
    EACH(table, tables) {
        const struct table_facts *facts = &table->facts;
        if (facts->is_ignored)
            continue;
        const char *why = why_unseen(facts);
        if (why && tally.unseen++ == 0)
            tally.first_unseen = text_format(arena, "%s: %s", facts->key.name, why);
        int64_t since_ms = table_behind_since_ms(facts, now_ms);
        watched->tables += table_has_log(facts);
        if (since_ms != 0 && (watched->behind_tables++ == 0 || since_ms < watched->behind_since_ms))
            watched->behind_since_ms = since_ms;
        if (facts->delta.head.state != FACT_KNOWN)
            continue;
        if (has_resisted(facts) || (since_ms != 0 && why))
            add(arena, &tally.resisting, facts, since_ms);
        else if (since_ms != 0)
            add(arena, &tally.changed, facts, since_ms);
    }
    return tally;
}

static struct problem trouble_of(struct arena *arena, const struct look *look,
                                 const struct tally *tally)
{
    const char *schema = look->target->progress.unlisted_schema;
    const char *hint = "Let the identity read it, or list it in the watch's ignore_tables.";
    const char *code = error_code_name(ERROR_VERIFICATION_FAILED);
    if (look->fault)
        return problem_from_error(arena, look->fault);
    if (schema)
        return (struct problem){
            code, text_format(arena, "OneLake refuses to list the schema %s", schema), hint};
    if (tally->unseen == 0)
        return (struct problem){0};
    return (struct problem){code,
                            text_format(arena, "%d of its tables cannot be seen, such as %s",
                                        (int)tally->unseen, tally->first_unseen),
                            hint};
}

static bool is_retry_due(struct watched *watched, const struct look *look,
                         const struct tally *tally, int64_t every_ms, int64_t now_ms)
{
    if (tally->resisting.count == 0 && !look->has_endpoint_fault) {
        watched->retries = watched->retry_at_ms = 0;
        return false;
    }
    bool is_due = watched->retry_at_ms != 0 && watched->retry_at_ms <= now_ms;
    if (is_due || watched->retry_at_ms == 0)
        watched->retry_at_ms =
            now_ms + min_i64(every_ms << min_i64(++watched->retries, 12),
                             look->has_endpoint_fault ? FAULT_RETRY_MAX_MS : TABLE_RETRY_MAX_MS);
    return is_due;
}

static int64_t sync_at_ms(const struct backlog *changed, const struct watch_schedule *schedule)
{
    return changed->count == 0 ? TIME_NEVER
                               : min_i64(changed->newest_ms + schedule->quiet_ms,
                                         changed->oldest_ms + schedule->max_delay_ms);
}

/* The first job covers every table, and so shows those that only Fabric knows of. */
static struct look_plan plan_job(struct arena *arena, struct watched *watched,
                                 const struct look *look, const struct tally *tally,
                                 const struct watch_schedule *schedule, int64_t now_ms)
{
    if (look->has_running_job || !look->target->progress.has_listed_folders)
        return (struct look_plan){0};
    bool retries = is_retry_due(watched, look, tally, schedule->every_ms, now_ms);
    bool is_time = !look->has_endpoint_fault && sync_at_ms(&tally->changed, schedule) <= now_ms;
    struct look_plan plan = {is_time || retries || (!watched->job_id && tally->changed.count == 0)};
    if (!watched->job_id || tally->changed.needs_all || (retries && tally->resisting.needs_all))
        return plan;
    plan.tables = tally->changed.names;
    EACH(name, &tally->resisting.names)
        if (retries)
            LIST_ADD(arena, &plan.tables, *name);
    return plan;
}

static int64_t next_look_at_ms(struct watched *watched, const struct look *look,
                               const struct backlog *waiting, const struct watch_schedule *schedule,
                               struct moment moment)
{
    int64_t at_ms = look->began_at_ms + schedule->every_ms;
    int64_t early_ms = look->began_at_ms + EARLY_LOOK_MIN_MS;
    if (look->fault && fault_is_temporary(look->fault))
        return fault_retry_at_ms(look->fault, &watched->faults, moment) +
               (watched->faults > 2 ? min_i64(schedule->every_ms, EARLY_LOOK_MIN_MS) : 0);
    watched->faults = 0;
    if (watched->behind_tables > 0 && waiting->count == 0 && watched->retry_at_ms == 0)
        return min_i64(at_ms, early_ms); /* To see that the job has covered them. */
    at_ms = min_i64(at_ms, max_i64(early_ms, sync_at_ms(waiting, schedule)));
    if (watched->retry_at_ms != 0)
        at_ms = min_i64(at_ms, max_i64(early_ms, watched->retry_at_ms));
    int64_t latest_ms = waiting->oldest_ms + schedule->max_delay_ms;
    return waiting->count > 0 && latest_ms > moment.now_ms ? min_i64(at_ms, latest_ms) : at_ms;
}

struct look_plan look_conclude(struct arena *arena, struct watched *watched,
                               const struct look *look, const struct watch_schedule *schedule,
                               struct moment moment)
{
    struct tally tally = {0};
    if (look->target->progress.has_listed_folders)
        tally = count_tables(arena, watched, &look->target->tables, moment.now_ms);
    bool is_paced = look->fault && look->fault->fault == FAULT_PACED;
    if (!is_paced) {
        watched->trouble = trouble_of(arena, look, &tally);
        watched->is_lasting =
            watched->trouble.code && !(look->fault && fault_is_temporary(look->fault));
    }
    struct look_plan plan = plan_job(arena, watched, look, &tally, schedule, moment.now_ms);
    plan.next_at_ms = next_look_at_ms(
        watched, look, plan.starts_job ? &(struct backlog){0} : &tally.changed, schedule, moment);
    if (!look->fault && !watched->trouble.code) {
        watched->looked_at_ms = look->began_at_ms;
        watched->owed_since_ms = max_i64(plan.next_at_ms, moment.now_ms);
    }
    return plan;
}
