#include "lakesync/tables/lag.h"

#include "lakesync/base/time.h"

/* The later listing wins, unless its time has yet to come because the clock was set back. */
static bool is_news(const struct table_facts *facts, int64_t now_ms)
{
    const struct head *head = &facts->delta.head;
    const struct head *seen = &facts->history->head;
    return table_has_log(facts) && !head_is_same(head, seen) &&
           (head->listed_at_ms >= seen->listed_at_ms || seen->listed_at_ms - MINUTE_MS > now_ms);
}

static bool was_dropped(const struct table_facts *facts)
{
    return facts->delta.head.state == FACT_KNOWN && !table_has_log(facts) &&
           facts->history->head.state == FACT_KNOWN;
}

int64_t table_behind_since_ms(const struct table_facts *facts, int64_t now_ms)
{
    const struct head *head = &facts->delta.head;
    if (facts->history->behind_since_ms != 0)
        return facts->history->behind_since_ms;
    if (!is_news(facts, now_ms))
        return was_dropped(facts) ? now_ms : 0;
    return min_i64(head->changed_at_ms != 0 ? head->changed_at_ms : head->commit.at_ms, now_ms);
}

/* Whether the verdict shows that every change up to the head has been synced. */
static bool is_covered(const struct table_facts *facts, const struct table_verdict *verdict)
{
    bool is_judged_on_head = facts->report.refresh == 0 || facts->delta.precedes_report ||
                             verdict->evidence > EVIDENCE_REPORTED;
    return verdict->need == NEED_NOTHING && outcome_is_fresh(verdict->outcome) &&
           table_has_log(facts) && is_judged_on_head;
}

int64_t table_covered_lag_ms(const struct table_facts *facts, const struct table_verdict *verdict,
                             int64_t now_ms)
{
    int64_t since_ms = table_behind_since_ms(facts, now_ms);
    return since_ms != 0 && facts->history->passed.etag && is_covered(facts, verdict)
               ? now_ms - since_ms
               : 0;
}

/* A head that was only listed again is stored now and then, so that probes can go on. */
static bool is_worth_storing(const struct table_facts *facts, int64_t now_ms)
{
    const struct head *head = &facts->delta.head;
    const struct head *seen = &facts->history->head;
    if (!table_has_log(facts) || !head_is_same(head, seen))
        return is_news(facts, now_ms);
    return head->listed_at_ms > seen->listed_at_ms + HEAD_PROBED_MAX_MS / 2 ||
           (head->listed_at_ms > seen->listed_at_ms && (head->notes || seen->notes));
}

void table_history_take_head(struct table_history *history, const struct table_facts *facts,
                             const struct table_verdict *verdict, const struct check_policy *policy)
{
    const struct head *head = &facts->delta.head;
    history->behind_since_ms = table_behind_since_ms(facts, policy->now_ms);
    if (is_news(facts, policy->now_ms))
        history->was_tried = history->was_queried = false;
    if (is_worth_storing(facts, policy->now_ms))
        history->head = head_to_keep(head);
    if (table_has_log(facts))
        history->has_no_log = false;
    if (table_has_log(facts) && table_is_reported(facts))
        history->engine = facts->report.row.engine;

    bool is_newest = head_is_same(head, &history->head);
    if (policy->verify == VERIFY_SQL && verdict->need == NEED_NOTHING && table_has_log(facts) &&
        is_newest && !facts->is_ignored)
        history->was_queried = true;
    if (is_covered(facts, verdict)) {
        /* A newer head, which a watch or another job has seen, came after this job was accepted. */
        bool is_caught_up = is_newest || history->behind_since_ms == 0;
        history->behind_since_ms =
            is_caught_up ? 0 : max_i64(history->behind_since_ms, policy->accepted_at_ms);
        history->was_tried = false;
    } else if (facts->report.refresh != 0 && verdict->need == NEED_NOTHING && is_newest) {
        history->was_tried = history->behind_since_ms != 0;
    }

    if (head->state == FACT_KNOWN && !table_has_log(facts) && table_is_reported(facts)) {
        history->has_no_log = true;
        history->head = (struct head){0};
        history->behind_since_ms = 0;
    }
}
