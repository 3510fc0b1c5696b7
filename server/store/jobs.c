#include "lakesync/store/jobs.h"

#include <string.h>

#include "lakesync/base/compression.h"
#include "lakesync/store/damage.h"
#include "lakesync/store/query.h"
#include "lakesync/store/targets.h"

/* Leads the `state` of a job whose documents are compressed. A replica of schema 1 then fails to
 * read the row, where it would have served them as they are. */
#define COMPRESSED "z"

static void count_unfinished(struct tx *tx, int64_t change)
{
    SEND(tx, "UPDATE counters SET value = value + $1 WHERE name = $2", sql_integer(change),
         sql_text("unfinished_jobs"));
    tx->connection->memory.unfinished_jobs += tx->look_ahead ? 0 : change;
}

int64_t jobs_count_unfinished(struct tx *tx)
{
    struct tx_memory *memory = &tx->connection->memory;
    if (!memory->has_unfinished_jobs) {
        memory->unfinished_jobs = rows_integer(
            tx_ask(tx, "SELECT value FROM counters WHERE name = 'unfinished_jobs'"), 0);
        memory->has_unfinished_jobs = !tx->look_ahead;
    }
    return memory->unfinished_jobs;
}

void job_insert(struct tx *tx, const struct job *job)
{
    SEND_KEYED(tx, "jobs",
               "INSERT INTO jobs (idempotency_key, id, caller, status, deadline_at, state)"
               " VALUES ($1, $2, $3, $4, $5, $6)",
               sql_text(job->idempotency_key), sql_text(job->id), sql_text(job->caller),
               sql_text(status_names[job->status]), sql_integer(job->deadline_at_ms),
               sql_text(record_pack(tx->arena, &job_shape, job)));
    count_unfinished(tx, 1);
}

struct stored_documents job_pack_documents(struct arena *arena, const char *document)
{
    if (strlen(document) < LARGE_JOB_SIZE)
        return (struct stored_documents){text_copy(arena, document)};
    struct arena *scratch = arena_new();
    const char *brief = job_document_brief(scratch, document);
    struct stored_documents stored = {
        base64_encode(arena, compress_bytes(scratch, bytes_of(document))),
        base64_encode(arena, compress_bytes(scratch, bytes_of(brief)))};
    arena_free(scratch);
    return stored;
}

/* NULL if it is damaged. */
static const char *decompress(struct arena *arena, const char *stored)
{
    struct bytes frame;
    struct bytes document;
    return base64_decode(arena, stored, &frame) &&
                   decompress_bytes(arena, frame, JOB_SIZE_MAX, &document)
               ? (const char *)document.data
               : NULL;
}

static const char *cut_to_form(struct arena *arena, const char *document, enum document_form form)
{
    return form == DOCUMENT_BRIEF
               ? job_document_brief(arena, document)
               : job_document_cut(arena, document,
                                  form == DOCUMENT_RESULT ? RESULT_SIZE_MAX : JOB_SIZE_MAX);
}

/* A document is served without being parsed, so only its two ends are checked. */
static bool is_document(const char *stored)
{
    const char *last = stored ? strrchr(stored, ',') : NULL;
    return last && text_starts_with(stored, "{\"id\":") &&
           text_starts_with(last, ",\"targets_omitted\":") && last[strlen(last) - 1] == '}';
}

static const char *render(struct tx *tx, const struct job *job, enum document_form form,
                          const char *stored, bool is_compressed)
{
    if (!status_is_final(job->status)) {
        struct targets targets = targets_of_job(tx, job->id, NULL);
        return cut_to_form(tx->arena, job_document(tx->arena, job, &targets), form);
    }
    const char *document = is_compressed ? decompress(tx->arena, stored) : stored;
    document = is_document(document) ? cut_to_form(tx->arena, document, form) : NULL;
    return document ? document : document_stand_in(tx, job);
}

/* The cells are those of SELECT_JOB. Without its status, a job's document is not believed either.
 */
static enum status read_status(struct tx *tx, const char *id, const char **cells)
{
    int status = text_index(status_names, cells[1]);
    bool has_ended = cells[3];
    if (status >= 0 && status_is_final((enum status)status) == has_ended)
        return (enum status)status;
    damage_note(tx, DAMAGED_JOB, id);
    cells[5] = NULL;
    return has_ended ? STATUS_FAILED : STATUS_RUNNING;
}

static bool load(struct tx *tx, const char *id, enum document_form form, bool small_only,
                 struct job_view *out)
{
#define SELECT_JOB(document, size)                                                \
    "SELECT caller, status, deadline_at, finished_at, state, " document ", " size \
    " FROM jobs WHERE id = $1"
#define TARGETS_SIZE                                                    \
    "CASE WHEN finished_at IS NULL THEN (SELECT sum(size) FROM targets" \
    " WHERE targets.id > $1 AND targets.id < $1 || ';') END"
    static const char *const selects[] = {
        [DOCUMENT_NONE] = SELECT_JOB("NULL", "NULL"),
        [DOCUMENT_BRIEF] = SELECT_JOB("coalesce(brief, document)", "NULL"),
        [DOCUMENT_RESULT] = SELECT_JOB("document", TARGETS_SIZE),
        [DOCUMENT_WHOLE] = SELECT_JOB("document", TARGETS_SIZE),
    };
    struct rows rows = QUERY(tx, selects[form], sql_text(id));
    if (rows.count == 0)
        return false;
    const char **cells = rows.items[0];
    *out = (struct job_view){{
        .id = id,
        .caller = cells[0],
        .status = read_status(tx, id, cells),
        .deadline_at_ms = cell_integer(cells[2]),
        .finished_at_ms = cell_integer(cells[3]),
    }};
    const char *state = cells[4] + text_starts_with(cells[4], COMPRESSED);
    if (!record_unpack(tx->arena, &job_shape, state, &out->job) || out->job.created_at_ms == 0)
        job_stand_in(tx, &out->job);
    bool is_compressed = cells[5] && cells[5][0] != '{';
    size_t size = cells[5] ? strlen(cells[5]) : (size_t)cell_integer(cells[6]);
    if (form != DOCUMENT_NONE && !(small_only && (is_compressed || size >= LARGE_JOB_SIZE)))
        out->document = render(tx, &out->job, form, cells[5], is_compressed);
    return !tx->failed;
}

bool job_load(struct tx *tx, const char *id, enum document_form form, struct job_view *out)
{
    return load(tx, id, form, false, out);
}

bool job_load_if_small(struct tx *tx, const char *id, enum document_form form, struct job_view *out)
{
    return load(tx, id, form, true, out);
}

void job_save_state(struct tx *tx, const struct job *job)
{
    SEND(tx,
         "UPDATE jobs SET state = CASE WHEN substr(state, 1, 1) = $3 THEN $3 ELSE '' END || $2"
         " WHERE id = $1",
         sql_text(job->id), sql_text(record_pack(tx->arena, &job_shape, job)),
         sql_text(COMPRESSED));
}

void job_mark_running(struct tx *tx, const char *id)
{
    SEND_KEYED(tx, "jobs", "UPDATE jobs SET status = 'running' WHERE id = $1 AND status = 'queued'",
               sql_text(id));
}

void job_mark_ended(struct tx *tx, const struct job *job, struct stored_documents documents)
{
    /* Other replicas find ended jobs by this column, so it has the time of the write. */
    SEND_KEYED(tx, "jobs",
               "UPDATE jobs SET status = $2, finished_at = $3, brief = $4, document = $5,"
               " state = $6 || state"
               " WHERE id = $1 AND finished_at IS NULL",
               sql_text(job->id), sql_text(status_names[job->status]), sql_integer(tx->now_ms),
               sql_text(documents.brief), sql_text(documents.whole),
               sql_text(documents.brief ? COMPRESSED : ""));
    count_unfinished(tx, -1);
}

void job_replace_end(struct tx *tx, const struct job *job, const char *document)
{
    struct stored_documents documents = job_pack_documents(tx->arena, document);
    SEND(tx, "UPDATE jobs SET status = $2, brief = $3, document = $4, state = $5 WHERE id = $1",
         sql_text(job->id), sql_text(status_names[job->status]), sql_text(documents.brief),
         sql_text(documents.whole),
         sql_text(text_format(tx->arena, "%s%s", documents.brief ? COMPRESSED : "",
                              record_pack(tx->arena, &job_shape, job))));
}

struct texts jobs_list(struct tx *tx, const struct job_filter *filter)
{
    /* One statement for each set of filters, so that each gets the index that suits it. */
    const char *id = filter->workspace_id ? "job_id" : "id";
    const struct {
        const char *test;
        const char *value;
    } conditions[] = {
        {"workspace =", filter->workspace_id},
        {"caller =", filter->caller},
        {"status =", filter->status},
        {text_format(tx->arena, "%s <", id), filter->before_id},
    };
    struct value values[1 + COUNT_OF(conditions)] = {sql_integer(filter->count_max)};
    size_t count = 1;
    struct buffer sql = {.arena = tx->arena};
    buffer_format(&sql, "SELECT id FROM %s",
                  filter->workspace_id ? "job_workspaces JOIN jobs ON id = job_id" : "jobs");
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        if (!conditions[i].value)
            continue;
        values[count++] = sql_text(conditions[i].value);
        buffer_format(&sql, " %s %s $%zu", count == 2 ? "WHERE" : "AND", conditions[i].test, count);
    }
    buffer_format(&sql, " ORDER BY %s DESC LIMIT $1", id);
    return rows_texts(tx->arena, tx_execute(tx, &(struct statement){sql.data, values, count}));
}

const char *job_find_by_key(struct tx *tx, const char *caller, const char *key)
{
    struct rows rows =
        QUERY_KEYED(tx, "jobs", "SELECT id FROM jobs WHERE idempotency_key = $1 AND caller = $2",
                    sql_text(key), sql_text(caller));
    return rows.count > 0 ? rows.items[0][0] : NULL;
}

void job_free_key(struct tx *tx, const char *id)
{
    SEND(tx, "UPDATE jobs SET idempotency_key = NULL WHERE id = $1", sql_text(id));
}

void jobs_report_news(struct tx *tx, int64_t after_ms)
{
    enum { NAMED_MAX = 5000 };
    tx->news =
        rows_texts(tx->arena, QUERY(tx, "SELECT id FROM jobs WHERE finished_at > $1 LIMIT $2",
                                    sql_integer(after_ms), sql_integer(NAMED_MAX)));
    if (tx->news.count == NAMED_MAX) {
        tx->news.count = 1;
        tx->news.items[0] = NULL;
    }
}

int64_t jobs_next_deadline_ms(struct tx *tx)
{
    return rows_integer(tx_ask(tx, "SELECT min(deadline_at) FROM jobs WHERE finished_at IS NULL"),
                        TIME_NEVER);
}

/* Compared here, where a damaged deadline reads as it does in jobs_next_deadline_ms. */
struct texts jobs_overdue(struct tx *tx, int64_t count_max)
{
    struct rows rows =
        QUERY(tx, "SELECT id, deadline_at FROM jobs WHERE finished_at IS NULL ORDER BY 2 LIMIT $1",
              sql_integer(count_max));
    struct texts ids = {0};
    EACH(row, &rows)
        if (cell_integer((*row)[1]) <= tx->now_ms)
            LIST_ADD(tx->arena, &ids, (*row)[0]);
    return ids;
}

struct texts job_workspaces(struct tx *tx, const char *id)
{
    return rows_texts(tx->arena, QUERY(tx, "SELECT workspace FROM job_workspaces WHERE job_id = $1",
                                       sql_text(id)));
}

void job_add_workspace(struct tx *tx, const char *id, const char *workspace)
{
    SEND(tx, "INSERT INTO job_workspaces VALUES ($1, $2) ON CONFLICT DO NOTHING", sql_text(id),
         sql_text(workspace));
}

void job_resolve_workspace(struct tx *tx, const char *id, const char *name,
                           const char *workspace_id)
{
    SEND(tx, "DELETE FROM job_workspaces WHERE job_id = $1 AND workspace = $2", sql_text(id),
         sql_text(name));
    job_add_workspace(tx, id, workspace_id);
}
