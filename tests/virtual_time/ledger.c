#include "ledger.h"

#include <string.h>

#include "lakesync/base/json.h"
#include "lakesync/store/jobs.h"
#include "lakesync/store/query.h"

enum cell { CELL_STATUS, CELL_FINISHED_AT, CELL_DOCUMENT, CELL_COUNT };

static void note_versions(struct claim *claim)
{
    for (size_t t = 0; t < TABLE_COUNT; t++) {
        int64_t version = claim->lakehouse->tables[t].version;
        if ((claim->order.tables & ~claim->ignored) >> t & 1)
            claim->versions[t] = claim->order.is_selective ? max_i64(version, 1) : version;
    }
}

void ledger_add(struct ledger *ledger, struct job job, struct claims claims)
{
    EACH(claim, &claims)
        note_versions(claim);
    bool is_hasty = job.deadline_at_ms - job.created_at_ms < PATIENT_TIMEOUT_MS;
    LIST_ADD(ledger->service->world->arena, ledger, (struct entry){job, claims, is_hasty});
}

static bool has_lasting_fault(const struct claim *claim)
{
    for (size_t t = 0; t < TABLE_COUNT; t++) {
        const struct table *table = &claim->lakehouse->tables[t];
        bool is_stuck = table->is_broken || table->passed_over_version > table->synced_version;
        if ((claim->order.tables & ~claim->ignored) >> t & 1 &&
            (is_stuck || claim->versions[t] > table->version))
            return true;
    }
    return false;
}

static void check_running(const struct service *service, struct entry *entry)
{
    int64_t due_at_ms = max_i64(entry->job.deadline_at_ms, service->up_at_ms);
    if (service->world->now_ms > due_at_ms)
        world_fail(service->world, "job %s is past its deadline", entry->job.id);
    EACH(claim, &entry->claims)
        entry->is_excused = entry->is_excused || has_lasting_fault(claim);
}

static void check_fresh(const struct lake *lake, const struct entry *entry)
{
    EACH(claim, &entry->claims) {
        lake_settle(lake, claim->lakehouse);
        for (size_t t = 0; t < TABLE_COUNT; t++) {
            int64_t synced = claim->lakehouse->tables[t].synced_version;
            if (synced < claim->versions[t])
                world_fail(lake->world, "job %s succeeded, but l%zu.t%zu is at %d and not at %d",
                           entry->job.id, claim->lakehouse->index, t, (int)synced,
                           (int)claim->versions[t]);
        }
    }
}

static enum happening ending_of(const char *status, const char *code)
{
    if (text_equal(status, "succeeded"))
        return SAW_SUCCEEDED;
    if (text_equal(status, "canceled"))
        return SAW_CANCELED;
    return text_equal(code, "timeout") ? SAW_TIMED_OUT : SAW_FAILED;
}

static void check_ending(struct ledger *ledger, struct tx *tx, struct entry *entry,
                         const char **cells)
{
    struct world *world = ledger->service->world;
    const char *document = text_or(cells[CELL_DOCUMENT], "");
    const cJSON *error =
        json_get(json_parse(tx->arena, document, strlen(document), tx->err), "error");
    const char *message = text_or(json_text(error, "message"), "");
    enum happening ending = ending_of(cells[CELL_STATUS], json_text(error, "code"));
    world_note(world, ending, "%s %s", entry->job.id, message);
    if (ending == SAW_SUCCEEDED)
        check_fresh(ledger->service->gateway->lake, entry);
    if (ending == SAW_TIMED_OUT && world->now_ms >= entry->job.created_at_ms + PATIENT_TIMEOUT_MS)
        world_fail(world, "job %s was stuck: %s", entry->job.id, message);
    ledger->healthy_count += !entry->is_excused;
    ledger->healthy_successes += !entry->is_excused && ending == SAW_SUCCEEDED;
    entry->cells = arena_alloc(world->arena, CELL_COUNT * sizeof *cells);
    for (enum cell cell = 0; cell < CELL_COUNT; cell++)
        entry->cells[cell] = text_copy(world->arena, cells[cell]);
}

static void check_unchanged(const struct world *world, const struct entry *entry,
                            const char **cells)
{
    for (enum cell cell = 0; cell < CELL_COUNT; cell++)
        if (!text_equal(cells[cell], entry->cells[cell]))
            world_fail(world, "ended job %s changed from %s to %s", entry->job.id,
                       text_or(entry->cells[cell], "nothing"), text_or(cells[cell], "nothing"));
}

static const char **find_row(const struct rows *rows, const char *job_id)
{
    EACH(row, rows)
        if (text_equal((*row)[CELL_COUNT], job_id))
            return *row;
    return NULL;
}

static void check_jobs(struct tx *tx, void *context)
{
    struct ledger *ledger = context;
    struct rows rows = tx_execute(
        tx, &(struct statement){.sql = "SELECT status, finished_at, document, id FROM jobs"});
    EACH(entry, ledger) {
        const char **cells = find_row(&rows, entry->job.id);
        if (!cells)
            world_fail(ledger->service->world, "job %s is lost", entry->job.id);
        if (entry->cells) {
            check_unchanged(ledger->service->world, entry, cells);
            continue;
        }
        check_running(ledger->service, entry);
        if (status_is_final((enum status)text_index(status_names, cells[CELL_STATUS])))
            check_ending(ledger, tx, entry, cells);
    }
}

void ledger_check(struct ledger *ledger)
{
    struct arena *arena = arena_new();
    service_transact(ledger->service, arena, check_jobs, ledger);
    arena_free(arena);
}

static void check_rest(struct tx *tx, void *context)
{
    static const char *const work[] = {"targets", "refreshes", "tasks"};
    const struct world *world = context;
    for (size_t i = 0; i < COUNT_OF(work); i++) {
        const char *sql = text_format(tx->arena, "SELECT id FROM %s", work[i]);
        struct rows rows = tx_execute(tx, &(struct statement){.sql = sql});
        if (rows.count > 0)
            world_fail(world, "%s is left in %s", rows.items[0][0], work[i]);
    }
    if (jobs_count_unfinished(tx) != 0)
        world_fail(world, "%d jobs count as unfinished", (int)jobs_count_unfinished(tx));
}

void ledger_check_rest(struct ledger *ledger)
{
    struct world *world = ledger->service->world;
    service_transact(ledger->service, world->arena, check_rest, world);
}
