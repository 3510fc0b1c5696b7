#include "lakesync/tables/remembered.h"

#include "lakesync/tables/judge.h"

enum { NAMED_MAX = 5 };

static struct table_facts facts_of(const struct table_history *history)
{
    return (struct table_facts){{history->name}, .delta.head = history->head, .history = history};
}

static struct table_verdict verdict_of(const struct table_history *history)
{
    const struct table_failure *failure = table_history_failure(history);
    return failure ? (struct table_verdict){.outcome = failure->outcome, .error = failure->error}
                   : (struct table_verdict){0};
}

struct findings remembered_findings(struct arena *arena, const struct table_history *history)
{
    struct table_facts facts = facts_of(history);
    struct table_verdict verdict = verdict_of(history);
    struct findings findings = {0};
    table_findings(arena, &facts, &verdict, &findings);
    column_findings(arena, &facts, &findings);
    return findings;
}

static const char *hint_of(struct arena *arena, const struct table_history *history)
{
    struct findings findings = remembered_findings(arena, history);
    EACH(finding, &findings)
        if (finding->is_cause)
            return text_format(arena, "%s: %s %s", history->name, finding->message, finding->hint);
    struct table_facts facts = facts_of(history);
    struct table_verdict verdict = verdict_of(history);
    return table_hint(&facts, &verdict);
}

struct problem remembered_failures(struct arena *arena, const struct table_histories *failing,
                                   int64_t count)
{
    struct buffer message = {.arena = arena};
    const char *hint = NULL;
    int64_t named = 0;
    buffer_format(&message, "%d %s failing", (int)count, count == 1 ? "table is" : "tables are");
    EACH(history, failing) {
        const struct table_failure *failure = table_history_failure(history);
        if (!failure || history->is_ignored || named == NAMED_MAX)
            continue;
        buffer_format(&message, "%s %s (%s)", named++ == 0 ? ":" : ",", history->name,
                      failure->outcome == OUTCOME_FAILED ? text_or(failure->error.code, "failed")
                                                         : outcome_names[failure->outcome]);
        hint = hint ? hint : hint_of(arena, history);
    }
    if (count > named)
        buffer_format(&message, " and %d more", (int)(count - named));
    return hint ? (struct problem){error_code_name(ERROR_TABLES_FAILED), message.data, hint}
                : (struct problem){0};
}
