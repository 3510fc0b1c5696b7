/* What a watch makes of its looks at an endpoint with one table. */
#include "unit/unit.h"

#include "lakesync/jobs/look.h"
#include "lakesync/jobs/target_findings.h"

#define START_MS (1000 * DAY_MS)
#define MAX_LAG_MS (15 * MINUTE_MS)

struct scene {
    struct arena *arena;
    int64_t now_ms;
    struct watch_schedule schedule;
    struct target_spec spec;
    struct watched watched;
    struct target target;
    struct look look;
    struct table_facts *facts;
    struct table_history history;
};

static void commit(struct scene *self)
{
    struct head *head = &self->facts->delta.head;
    head->commit = (struct commit){head->commit.version + 1, self->now_ms};
    head->listed_at_ms = self->now_ms;
}

/* A job with this level of verify, to which Fabric says Success. */
static void sync_table(struct scene *self, enum verify verify, struct table_verdict verdict)
{
    struct table_facts facts = *self->facts;
    facts.report = (struct report_fact){1, .row = {.state = ROW_SUCCESS, .status = "Success"}};
    facts.delta.precedes_report = true;
    self->history = table_history_update(
        &facts, &verdict, &(struct check_policy){.verify = verify, .now_ms = self->now_ms});
}

static const struct table_verdict consistent = {.outcome = OUTCOME_REFRESHED,
                                                .evidence = EVIDENCE_CONSISTENT};

/* The watch has had its first job, and the table has passed. */
static struct scene *at_rest(struct arena *arena)
{
    struct scene *self = arena_alloc(arena, sizeof *self);
    *self = (struct scene){
        arena, START_MS,
        .schedule = {.every_ms = MINUTE_MS,
                     .quiet_ms = MINUTE_MS / 2,
                     .max_delay_ms = 5 * MINUTE_MS},
        .spec = {.verify = VERIFY_ONELAKE, .max_lag_ms = MAX_LAG_MS},
        .watched = {"gold", .ref = {"w", "i", "Lakehouse", "gold", "e"}, .job_id = "first"}};
    self->watched.since_ms = START_MS;
    self->target = watched_target(arena, &self->watched, &self->spec, START_MS);
    self->target.progress.has_listed_folders = true;
    struct table_name name = {.name = "orders"};
    LIST_ADD(arena, &self->target.tables,
             (struct judged_table){{{"orders", name},
                                    .delta.head = {name, FACT_KNOWN, .etag = "e"},
                                    .history = &self->history}});
    self->facts = &self->target.tables.items->facts;
    self->look = (struct look){.spec = &self->spec, .target = &self->target};
    commit(self);
    sync_table(self, VERIFY_ONELAKE, consistent);
    self->now_ms += MINUTE_MS;
    return self;
}

static struct look_plan look(struct scene *self)
{
    self->look.began_at_ms = self->now_ms;
    return look_conclude(self->arena, &self->watched, &self->look, &self->schedule,
                         (struct moment){self->now_ms});
}

struct counts {
    int looks;
    int jobs;
};

/* Looks whenever the last look asks for it. Jobs change nothing. */
static struct counts look_for(struct scene *self, int64_t span_ms)
{
    struct counts counts = {0};
    for (int64_t end_ms = self->now_ms + span_ms; self->now_ms < end_ms; counts.looks++) {
        struct look_plan plan = look(self);
        assert_true(plan.next_at_ms > self->now_ms);
        counts.jobs += plan.starts_job;
        self->now_ms = plan.next_at_ms;
    }
    return counts;
}

static struct watch_health health_of(const struct scene *self)
{
    return watched_health(self->arena, &self->watched, MAX_LAG_MS, self->now_ms);
}

static void a_change_is_synced_once_it_is_quiet(void **state)
{
    struct scene *self = at_rest(*state);
    assert_int_equal(look_for(self, HOUR_MS).jobs, 0);
    assert_int_equal(health_of(self).state, HEALTH_HEALTHY);
    commit(self);
    assert_false(look(self).starts_job);
    self->now_ms += self->schedule.quiet_ms;
    struct look_plan plan = look(self);
    assert_true(plan.starts_job);
    assert_int_equal(plan.tables.count, 1);
}

static void a_change_shows_after_the_clock_was_set_back(void **state)
{
    struct scene *self = at_rest(*state);
    self->now_ms -= DAY_MS;
    commit(self);
    look(self);
    assert_int_equal(self->watched.behind_tables, 1);
}

static void a_log_without_etags_comes_to_rest(void **state)
{
    struct scene *self = at_rest(*state);
    self->facts->delta.head.etag = NULL;
    commit(self);
    sync_table(self, VERIFY_ONELAKE, consistent);
    assert_int_equal(look_for(self, HOUR_MS).jobs, 0);
    self->facts->delta.head.commit.at_ms = self->now_ms - MINUTE_MS; /* It was recreated. */
    assert_true(look(self).starts_job);
}

static void a_job_without_sql_does_not_stand_in_for_one_with(void **state)
{
    struct scene *self = at_rest(*state);
    self->spec.verify = VERIFY_SQL;
    assert_true(look(self).starts_job);
    assert_int_equal(self->watched.behind_tables, 1);

    /* Where SQL can add nothing, it is not asked again. */
    sync_table(self, VERIFY_SQL,
               (struct table_verdict){.outcome = OUTCOME_UNCHANGED, .warning = "why"});
    assert_int_equal(look_for(self, HOUR_MS).jobs, 0);

    int64_t first_ms = self->now_ms;
    for (;; self->now_ms += MINUTE_MS) {
        commit(self);
        sync_table(self, VERIFY_ONELAKE, consistent);
        if (look(self).starts_job || self->now_ms > first_ms + HOUR_MS)
            break;
    }
    assert_int_equal(self->now_ms - first_ms, self->schedule.max_delay_ms);
}

static void a_pass_below_min_evidence_leaves_it_late(void **state)
{
    struct scene *self = at_rest(*state);
    self->spec.min_evidence = EVIDENCE_CONSISTENT;
    assert_int_equal(look_for(self, HOUR_MS).jobs, 0);
    commit(self);
    sync_table(self, VERIFY_ONELAKE,
               (struct table_verdict){.outcome = OUTCOME_UNCHANGED, .warning = "why"});
    assert_in_range(look_for(self, DAY_MS).jobs, 24, 30);
    assert_int_equal(health_of(self).state, HEALTH_LATE);
}

static void a_failing_table_counts_though_another_job_ignores_it(void **state)
{
    struct scene *self = at_rest(*state);
    self->history.failure = (struct table_failure){OUTCOME_FAILED, {"Broken"}};
    self->history.is_ignored = true;
    look(self);
    assert_int_equal(health_of(self).state, HEALTH_FAILING);
    self->facts->is_ignored = true;
    look(self);
    assert_int_equal(health_of(self).state, HEALTH_HEALTHY);
}

static void a_finding_stands_while_the_next_change_waits(void **state)
{
    struct scene *self = at_rest(*state);
    struct table_schema schema = {FACT_KNOWN, .version = 1, .etag = "e", .dropped_count = 1};
    LIST_ADD(self->arena, &schema.dropped, (struct column){"at", "timestamp_ntz"});
    self->history.schema = &schema;
    commit(self);
    look(self);
    assert_int_equal(health_of(self).state, HEALTH_HEALTHY);
    self->spec.fail_on_findings = true;
    look(self);
    assert_string_equal(health_of(self).problem.code, "tables_incompatible");
}

static void changes_that_reach_no_delta_log_cannot_be_seen(void **state)
{
    struct scene *self = at_rest(*state);
    self->facts->delta.head.notes = &(struct folder_notes){.conversion_error = "why"};
    look(self);
    assert_int_equal(health_of(self).state, HEALTH_UNKNOWN);

    self = at_rest(*state);
    struct table_name stopped = {.name = "returns"};
    target_add_finding(self->arena, &self->target, stopped,
                       mirror_finding(self->arena, true, "Failed", NULL));
    self->target.progress.has_read_mirror = true;
    look(self);
    assert_int_equal(health_of(self).state, HEALTH_UNKNOWN);
    LIST_ADD(self->arena, &self->target.spec.ignore_tables, stopped);
    look(self);
    assert_int_equal(health_of(self).state, HEALTH_HEALTHY);
}

static void jobs_without_a_verdict_come_at_growing_gaps(void **state)
{
    struct scene *self = at_rest(*state);
    commit(self);
    self->look.must_back_off = true;
    assert_in_range(look_for(self, DAY_MS).jobs, 96, 100);
    assert_int_equal(health_of(self).state, HEALTH_LATE);
}

static void no_lasting_trouble_keeps_looks_closer_than_was_asked(void **state)
{
    enum { UNAVAILABLE, THROTTLED, REFUSED_TABLE, REFUSED_LISTING, TROUBLES };
    for (int trouble = 0; trouble < TROUBLES; trouble++) {
        struct scene *self = at_rest(*state);
        self->schedule.every_ms = HOUR_MS;
        self->history.behind_since_ms = self->watched.behind_since_ms = START_MS;
        self->watched.behind_tables = 1;
        struct error fault = {.code = ERROR_VERIFICATION_FAILED, .fault = FAULT_LASTING};
        fault.fault = trouble == UNAVAILABLE ? FAULT_PASSING : fault.fault;
        fault.fault = trouble == THROTTLED ? FAULT_THROTTLED : fault.fault;
        self->look.fault = trouble == REFUSED_TABLE ? NULL : &fault;
        self->target.progress.has_listed_folders = trouble != REFUSED_LISTING;
        self->facts->delta.head = (struct head){.state = FACT_UNAVAILABLE, .trouble = "why"};
        assert_in_range(look_for(self, DAY_MS).looks, 24, 33);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_change_is_synced_once_it_is_quiet),
        TEST(a_change_shows_after_the_clock_was_set_back),
        TEST(a_log_without_etags_comes_to_rest),
        TEST(a_job_without_sql_does_not_stand_in_for_one_with),
        TEST(a_pass_below_min_evidence_leaves_it_late),
        TEST(a_failing_table_counts_though_another_job_ignores_it),
        TEST(a_finding_stands_while_the_next_change_waits),
        TEST(changes_that_reach_no_delta_log_cannot_be_seen),
        TEST(jobs_without_a_verdict_come_at_growing_gaps),
        TEST(no_lasting_trouble_keeps_looks_closer_than_was_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
