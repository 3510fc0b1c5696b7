#include "lakesync/jobs/look.h"

#include "lakesync/base/time.h"
#include "lakesync/jobs/target_end.h"
#include "lakesync/jobs/target_findings.h"
#include "lakesync/tables/judge.h"
#include "lakesync/tables/lag.h"
#include "lakesync/tables/remembered.h"

/* A look costs capacity, so only max_delay_seconds brings one closer to the last than this. */
#define EARLY_LOOK_MIN_MS MINUTE_MS
#define TABLE_RETRY_MAX_MS HOUR_MS
#define FAULT_RETRY_MAX_MS (15 * MINUTE_MS)
#define MIRROR_TRUSTED_MS (5 * MINUTE_MS)
enum { QUICK_RETRIES_MAX = 2 };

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
    if (facts->delta.head.notes && facts->delta.head.notes->conversion_error)
        return "OneLake cannot convert this Iceberg table, so its changes reach no Delta log";
    bool lacks_log = facts->delta.head.state == FACT_KNOWN && !table_has_log(facts) &&
                     (facts->is_named || facts->history->has_no_log);
    return lacks_log ? "OneLake has no Delta log for it" : NULL;
}

static enum evidence evidence_of(const struct table_facts *facts)
{
    return table_head_has_passed(facts) ? facts->history->passed.evidence : EVIDENCE_REPORTED;
}

static bool lacks_query(const struct table_facts *facts, const struct target_spec *spec)
{
    return spec->verify == VERIFY_SQL && !facts->history->was_queried &&
           evidence_of(facts) < EVIDENCE_VISIBLE;
}

/* Whether its head was covered, but only by a job that asks less than the watch does. */
static bool is_unproved(const struct table_facts *facts, const struct target_spec *spec,
                        int64_t now_ms)
{
    return table_has_log(facts) && table_behind_since_ms(facts, now_ms) == 0 &&
           (lacks_query(facts, spec) || evidence_of(facts) < spec->min_evidence);
}

/* Whether a job has tried the table and it is still not synced. */
static bool needs_retry(const struct table_facts *facts)
{
    const struct table_history *history = facts->history;
    return table_history_failure(history) || history->has_no_log ||
           (history->was_tried && head_is_same(&facts->delta.head, &history->head));
}

struct tally {
    struct backlog changed;
    struct backlog to_retry;
    int64_t unseen;
    const char *first_unseen; /* Its name, and why. */
};

/* Since when the watch's evidence has been lacking. It is kept in `watched`, because jobs that ask
 * less may cover each new commit of a busy table, and so keep its head young. */
static int64_t note_unproved(struct watched *watched, const struct table_facts *facts,
                             int64_t now_ms)
{
    int64_t since_ms = watched->unproved_since_ms != 0 ? watched->unproved_since_ms : now_ms;
    return watched->unproved_since_ms = min_i64(since_ms, facts->delta.head.commit.at_ms);
}

static struct tally count_tables(struct arena *arena, struct watched *watched,
                                 const struct look *look, int64_t now_ms)
{
    struct tally tally = {0};
    watched->tables = watched->behind_tables = watched->behind_since_ms = 0;
    EACH(table, &look->target->tables) {
        const struct table_facts *facts = &table->facts;
        if (facts->is_ignored)
            continue;
        const char *why = why_unseen(facts);
        if (why && tally.unseen++ == 0)
            tally.first_unseen = text_format(arena, "%s: %s", facts->key.name, why);
        int64_t since_ms = table_behind_since_ms(facts, now_ms);
        bool is_retry = needs_retry(facts) || (since_ms != 0 && why);
        if (is_unproved(facts, look->spec, now_ms)) {
            is_retry = is_retry || !lacks_query(facts, look->spec);
            since_ms = is_retry ? min_i64(facts->delta.head.commit.at_ms, now_ms)
                                : note_unproved(watched, facts, now_ms);
        }
        watched->tables += table_has_log(facts);
        if (since_ms != 0 && (watched->behind_tables++ == 0 || since_ms < watched->behind_since_ms))
            watched->behind_since_ms = since_ms;
        if (facts->delta.head.state != FACT_KNOWN)
            continue;
        if (is_retry)
            add(arena, &tally.to_retry, facts, since_ms);
        else if (since_ms != 0)
            add(arena, &tally.changed, facts, since_ms);
    }
    return tally;
}

/* The failing tables that the watch covers. The endpoint's own count may lack them, since it leaves
 * out those that the last job ignored. */
static struct problem failing_tables(struct arena *arena, const struct table_set *tables)
{
    struct table_histories failing = {0};
    EACH(table, tables) {
        struct table_history history = *table->facts.history;
        history.is_ignored = false;
        if (!table->facts.is_ignored && table_history_failure(&history))
            LIST_ADD(arena, &failing, history);
    }
    return remembered_failures(arena, &failing, (int64_t)failing.count);
}

/* The error that fail_on_findings would give. A look reads no schema, so this goes by the last that
 * a job has read of each table. */
static struct problem incompatible_tables(struct arena *arena, struct target target)
{
    struct table_set *tables = &target.tables;
    tables->items = arena_copy(arena, tables->items, tables->count * sizeof *tables->items);
    EACH(table, tables)
        table->facts.delta.schema = table->facts.history->schema;
    struct findings found = target.findings;
    target.findings = (struct findings){0};
    EACH(finding, &found) /* Not every look asks for the mirror's status. */
        if (!text_equal(finding->code, mirror_finding_code))
            LIST_ADD(arena, &target.findings, *finding);
    return target_findings_error(arena, &target);
}

static struct problem failure_of(struct arena *arena, const struct look *look)
{
    struct problem failure = failing_tables(arena, &look->target->tables);
    return failure.code || !look->spec->fail_on_findings
               ? failure
               : incompatible_tables(arena, *look->target);
}

bool look_needs_mirror(const struct watched *watched, const struct look *look)
{
    return text_equal(watched->ref.item_type, "MirroredDatabase") &&
           look->began_at_ms - watched->mirror_read_at_ms >=
               min_i64(look->spec->max_lag_ms, MIRROR_TRUSTED_MS);
}

static struct problem mirror_stop_of(struct arena *arena, const struct target *target)
{
    const struct finding *stop = target_find_finding(arena, target, mirror_finding_code);
    if (!stop)
        return (struct problem){0};
    return (struct problem){stop->code,
                            text_format(arena, "%s%s%s", text_or(stop->table, ""),
                                        stop->table ? ": " : "", stop->message),
                            stop->hint};
}

static struct problem trouble_of(struct arena *arena, const struct watched *watched,
                                 const struct look *look, const struct tally *tally)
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
        return watched->mirror_stop;
    return (struct problem){code,
                            text_format(arena, "%d of its tables cannot be seen, such as %s",
                                        (int)tally->unseen, tally->first_unseen),
                            hint};
}

static bool is_retry_due(struct watched *watched, const struct look *look,
                         const struct tally *tally, int64_t every_ms, int64_t now_ms)
{
    if (tally->to_retry.count == 0 && !look->must_back_off) {
        watched->retries = watched->retry_at_ms = 0;
        return false;
    }
    bool is_due = watched->retry_at_ms != 0 && watched->retry_at_ms <= now_ms;
    if (is_due || watched->retry_at_ms == 0)
        watched->retry_at_ms = now_ms + (every_ms << min_i64(++watched->retries, 12));
    watched->retry_at_ms =
        min_i64(watched->retry_at_ms,
                now_ms + (look->must_back_off ? FAULT_RETRY_MAX_MS : TABLE_RETRY_MAX_MS));
    return is_due;
}

static int64_t sync_at_ms(const struct backlog *changed, const struct watch_schedule *schedule)
{
    return changed->count == 0 ? TIME_NEVER
                               : min_i64(changed->newest_ms + schedule->quiet_ms,
                                         changed->oldest_ms + schedule->max_delay_ms);
}

/* The first job covers every table, and so shows those that only Fabric knows of. So does one
 * after a back-off, which may stand in for it. */
static struct look_plan plan_job(struct arena *arena, struct watched *watched,
                                 const struct look *look, const struct tally *tally,
                                 const struct watch_schedule *schedule, int64_t now_ms)
{
    if (look->has_running_job || !look->target->progress.has_listed_folders)
        return (struct look_plan){0};
    bool retries = is_retry_due(watched, look, tally, schedule->every_ms, now_ms);
    bool is_time = !look->must_back_off && sync_at_ms(&tally->changed, schedule) <= now_ms;
    struct look_plan plan = {is_time || retries || (!watched->job_id && tally->changed.count == 0)};
    if (!watched->job_id || look->must_back_off || tally->changed.needs_all ||
        (retries && tally->to_retry.needs_all))
        return plan;
    plan.tables = tally->changed.names;
    EACH(name, &tally->to_retry.names)
        if (retries)
            LIST_ADD(arena, &plan.tables, *name);
    return plan;
}

/* When to look again after a passing fault. Each try probes every table anew, so the gaps grow to
 * those of ordinary looks. */
static int64_t look_again_at_ms(struct watched *watched, const struct error *fault,
                                int64_t every_ms, struct moment moment)
{
    int64_t at_ms = fault_retry_at_ms(fault, &(int64_t){watched->faults}, moment);
    if (fault->fault == FAULT_PACED || ++watched->faults <= QUICK_RETRIES_MAX)
        return at_ms;
    int64_t doublings = min_i64(watched->faults - QUICK_RETRIES_MAX - 1, 12);
    return at_ms + min_i64(every_ms, EARLY_LOOK_MIN_MS << doublings);
}

/* The next look comes before every_seconds only if it may start a job, or show what one did. */
static int64_t next_look_at_ms(struct watched *watched, const struct look *look,
                               const struct backlog *changed, bool starts_job,
                               const struct watch_schedule *schedule, struct moment moment)
{
    int64_t at_ms = look->began_at_ms + schedule->every_ms;
    int64_t early_ms = look->began_at_ms + EARLY_LOOK_MIN_MS;
    if (look->fault && fault_is_temporary(look->fault))
        return look_again_at_ms(watched, look->fault, schedule->every_ms, moment);
    watched->faults = 0;
    if (!look->target->progress.has_listed_folders)
        return at_ms;
    if ((starts_job || look->has_running_job) &&
        (watched->behind_tables > 0 || watched->failure.code))
        at_ms = min_i64(at_ms, early_ms);
    if (watched->retry_at_ms != 0)
        at_ms = min_i64(at_ms, max_i64(early_ms, watched->retry_at_ms));
    if (starts_job || look->must_back_off || changed->count == 0)
        return at_ms;
    at_ms = min_i64(at_ms, max_i64(early_ms, sync_at_ms(changed, schedule)));
    int64_t latest_ms = changed->oldest_ms + schedule->max_delay_ms;
    return latest_ms > moment.now_ms ? min_i64(at_ms, latest_ms) : at_ms;
}

struct look_plan look_conclude(struct arena *arena, struct watched *watched,
                               const struct look *look, const struct watch_schedule *schedule,
                               struct moment moment)
{
    struct tally tally = {0};
    if (look->target->progress.has_listed_folders) {
        tally = count_tables(arena, watched, look, moment.now_ms);
        struct problem failure = failure_of(arena, look);
        watched->failure = failure.code || !look->fault ? failure : watched->failure;
    }
    if (look->target->progress.has_read_mirror) {
        watched->mirror_stop = mirror_stop_of(arena, look->target);
        watched->mirror_read_at_ms = look->began_at_ms;
    }
    bool is_paced = look->fault && look->fault->fault == FAULT_PACED;
    if (!is_paced) {
        watched->trouble = trouble_of(arena, watched, look, &tally);
        watched->is_lasting =
            watched->trouble.code && !(look->fault && fault_is_temporary(look->fault));
    }
    struct look_plan plan = plan_job(arena, watched, look, &tally, schedule, moment.now_ms);
    if (plan.starts_job || (!look->fault && tally.changed.count == 0))
        watched->unproved_since_ms = 0;
    plan.next_at_ms =
        next_look_at_ms(watched, look, &tally.changed, plan.starts_job, schedule, moment);
    if (!look->fault && !watched->trouble.code) {
        watched->looked_at_ms = look->began_at_ms;
        watched->owed_since_ms = max_i64(plan.next_at_ms, moment.now_ms);
    }
    return plan;
}
