#include "lakesync/alerts/alert.h"

#include <stdlib.h>

#include "lakesync/base/time.h"
#include "lakesync/tables/table_key.h"

/* An endpoint is flapping if it fails this soon after a recovery. It must then stay healthy for as
 * long before it counts as recovered. */
#define FLAPPING_MS HOUR_MS
/* More failing tables at an endpoint that is failing already are reported this seldom. */
#define MORE_TABLES_EVERY_MS HOUR_MS
/* Endpoints recover one by one as their jobs run. Recoveries alone make a message this seldom. */
#define RECOVERIES_EVERY_MS (5 * MINUTE_MS)
/* How long one message speaks for all endpoints that fail on the same credential. */
#define CREDENTIAL_TOLD_FOR_MS DAY_MS

static const struct field alert_fields[] = {
    FIELD("key", struct alert, key),
    FIELD("causes", struct alert, causes),
    FIELD("is_announced", struct alert, is_announced),
    FIELD("is_flapping", struct alert, is_flapping),
    FIELD("told_at", struct alert, told_at_ms),
    FIELD("told_tables", struct alert, told_tables),
    FIELD("credential_told_at", struct alert, credential_told_at_ms),
    FIELD("recovered_at", struct alert, recovered_at_ms),
    FIELD("forgotten_at", struct alert, forgotten_at_ms),
};
static const struct shape alert_shape = SHAPE(struct alert, alert_fields);

static const struct field fields[] = {
    {"alerts", FIELD_LIST, 0, &alert_shape},
    FIELD("waiting_since", struct alerts, waiting_since_ms),
    FIELD("recovery_told_at", struct alerts, recovery_told_at_ms),
};
const struct shape alerts_shape = SHAPE(struct alerts, fields);

/* From DUE_CREDENTIAL on, in the order of a message. */
enum verdict { DROP, KEEP, DUE_CREDENTIAL, DUE_PROBLEM, DUE_SAME_CREDENTIAL, DUE_RECOVERY };

struct pair {
    const struct endpoint_status *status;
    struct alert alert;
    enum verdict verdict;
};

struct comparison {
    struct arena *arena;
    int64_t now_ms;
    LIST_OF(struct pair);
    /* Each tenant has a credential of its own. */
    struct texts told_tenants; /* It is still rejected, as a message has said. */
    struct texts due_tenants;  /* It is rejected, as the next message will say. */
    struct texts mended_tenants;
};

const struct problem *health_credential_problem(const struct health *health)
{
    const struct problem *problem =
        health->state == HEALTH_FAILING ? &health->fault : &health->watch.trouble;
    return health->state != HEALTH_HEALTHY && problem_is_credential(problem) ? problem : NULL;
}

static const char *cause_of(const struct health *health)
{
    if (health_credential_problem(health))
        return error_code_name(ERROR_CREDENTIAL_REJECTED);
    if (health->state != HEALTH_FAILING)
        return health_names[health->state];
    return text_or(health->fault.code, health->watch.state == HEALTH_FAILING
                                           ? health->watch.problem.code
                                           : error_code_name(ERROR_TABLES_FAILED));
}

static const char *tenant_of(const struct pair *pair)
{
    return text_or(pair->status->tenant, "");
}

static void add_once(struct arena *arena, struct texts *texts, const char *text)
{
    if (!texts_contain(texts, text))
        LIST_ADD(arena, texts, text);
}

static void pair_up(struct comparison *self, struct alerts *alerts,
                    const struct endpoint_statuses *statuses)
{
    EACH(alert, alerts)
        alert->key = text_or(alert->key, "");
    if (alerts->count > 0)
        qsort(alerts->items, alerts->count, sizeof *alerts->items, name_index_compare);
    EACH(status, statuses) {
        int64_t forgotten_at_ms = status->health.forgotten_at_ms;
        const struct alert *known = name_index_find(NAME_INDEX(alerts), status->key);
        struct pair pair = {status, {status->key, .forgotten_at_ms = forgotten_at_ms}};
        if (known && known->forgotten_at_ms == forgotten_at_ms)
            pair.alert = *known;
        if (health_credential_problem(&status->health) && pair.alert.credential_told_at_ms != 0 &&
            self->now_ms < pair.alert.credential_told_at_ms + CREDENTIAL_TOLD_FOR_MS)
            add_once(self->arena, &self->told_tenants, tenant_of(&pair));
        LIST_ADD(self->arena, self, pair);
    }
}

static enum verdict judge_unhealthy(struct comparison *self, struct pair *pair)
{
    const struct endpoint_status *status = pair->status;
    struct alert *alert = &pair->alert;
    const char *cause = cause_of(&status->health);
    if (texts_contain(&alert->causes, cause)) {
        bool has_more_tables =
            !status->health.fault.code && status->failing_tables > alert->told_tables;
        return has_more_tables && self->now_ms >= alert->told_at_ms + MORE_TABLES_EVERY_MS
                   ? DUE_PROBLEM
                   : KEEP;
    }
    if (!health_credential_problem(&status->health))
        return DUE_PROBLEM;
    if (texts_contain(&self->told_tenants, tenant_of(pair))) {
        LIST_ADD(self->arena, &alert->causes, cause);
        return KEEP;
    }
    if (texts_contain(&self->due_tenants, tenant_of(pair)))
        return DUE_SAME_CREDENTIAL;
    LIST_ADD(self->arena, &self->due_tenants, tenant_of(pair));
    return DUE_CREDENTIAL;
}

static enum verdict judge_healthy(const struct comparison *self, const struct pair *pair)
{
    const struct health *health = &pair->status->health;
    const struct alert *alert = &pair->alert;
    if (!alert->is_announced && alert->causes.count == 0)
        return self->now_ms < alert->recovered_at_ms + FLAPPING_MS ? KEEP : DROP;
    bool is_steady = self->now_ms >= health->since_ms + FLAPPING_MS;
    if (health->is_unproved)
        return is_steady ? DROP : KEEP;
    if (alert->is_flapping && !is_steady)
        return KEEP;
    /* One that joined without a message needs none, unless it shows that the credential works. */
    return alert->is_announced || texts_contain(&self->told_tenants, tenant_of(pair)) ? DUE_RECOVERY
                                                                                      : DROP;
}

static void mark_told(struct comparison *self, struct pair *pair)
{
    struct alert *alert = &pair->alert;
    const struct health *health = &pair->status->health;
    if (pair->verdict == DUE_RECOVERY) {
        if (texts_contain(&alert->causes, error_code_name(ERROR_CREDENTIAL_REJECTED)))
            add_once(self->arena, &self->mended_tenants, tenant_of(pair));
        *alert = (struct alert){alert->key, .recovered_at_ms = self->now_ms,
                                .forgotten_at_ms = alert->forgotten_at_ms};
        return;
    }
    add_once(self->arena, &alert->causes, cause_of(health));
    alert->is_announced = true;
    alert->is_flapping = alert->recovered_at_ms != 0;
    alert->told_at_ms = self->now_ms;
    alert->told_tables = pair->status->failing_tables;
    if (health_credential_problem(health))
        alert->credential_told_at_ms = self->now_ms;
}

static struct changes tell(struct comparison *self, struct alerts *alerts)
{
    struct changes changes = {0};
    for (enum verdict verdict = DUE_CREDENTIAL; verdict <= DUE_RECOVERY; verdict++) {
        EACH(pair, self) {
            if (pair->verdict != verdict)
                continue;
            mark_told(self, pair);
            LIST_ADD(self->arena, &changes, (struct change){pair->status, pair->alert.is_flapping});
            if (verdict == DUE_RECOVERY)
                alerts->recovery_told_at_ms = self->now_ms;
        }
    }
    EACH(pair, self)
        if (texts_contain(&self->mended_tenants, tenant_of(pair)) &&
            !texts_contain(&self->due_tenants, tenant_of(pair)))
            pair->alert.credential_told_at_ms = 0;
    alerts->waiting_since_ms = 0;
    return changes;
}

struct changes alerts_compare(struct arena *arena, struct alerts *alerts,
                              const struct endpoint_statuses *statuses, int64_t wait_ms,
                              int64_t now_ms)
{
    struct comparison self = {arena, now_ms};
    pair_up(&self, alerts, statuses);
    bool may_tell_recovery = now_ms >= alerts->recovery_told_at_ms + RECOVERIES_EVERY_MS;
    bool has_news = false;
    EACH(pair, &self) {
        pair->verdict = pair->status->health.state == HEALTH_HEALTHY ? judge_healthy(&self, pair)
                                                                     : judge_unhealthy(&self, pair);
        has_news = has_news ||
                   (pair->verdict > KEEP && (pair->verdict != DUE_RECOVERY || may_tell_recovery));
    }
    if (!has_news || alerts->waiting_since_ms == 0)
        alerts->waiting_since_ms = has_news ? now_ms : 0;
    struct changes changes = has_news && now_ms >= alerts->waiting_since_ms + wait_ms
                                 ? tell(&self, alerts)
                                 : (struct changes){0};
    alerts->count = 0;
    EACH(pair, &self)
        if (pair->verdict != DROP)
            LIST_ADD(arena, alerts, pair->alert);
    return changes;
}

void alerts_start_over(struct alerts *alerts)
{
    EACH(alert, alerts) {
        alert->causes = (struct texts){0};
        alert->credential_told_at_ms = 0;
    }
}
