#include "lakesync/store/jobs.h"

#include <string.h>

#include "lakesync/base/compression.h"
#include "lakesync/store/damage.h"
#include "lakesync/store/job_search.h"
#include "lakesync/store/query.h"
#include "lakesync/store/targets.h"

/* Leads the `state` of a job whose documents are compressed. A replica of schema 1 then fails to
 * read the row, where it would have served them as they are. */
#define COMPRESSED "z"

/* A list leaves out a larger request. */
#define LISTED_REQUEST_SIZE_MAX (16 * KIB)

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
               "INSERT INTO jobs (idempotency_key, id, caller, status, deadline_at, state, request)"
               " VALUES ($1, $2, $3, $4, $5, $6, $7)",
               sql_text(job->idempotency_key), sql_text(job->id), sql_text(job->caller),
               sql_text(status_names[job->status]), sql_integer(job->deadline_at_ms),
               sql_text(record_pack(tx->arena, &job_shape, job)), sql_text(job->request));
    job_index_labels(tx, job->id, &job->labels);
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

static const char *cut_to_form(struct arena *arena, const struct job *job, const char *document,
                               enum document_form form)
{
    if (form == DOCUMENT_BRIEF)
        return job_document_brief(arena, document);
    return job_document_cut(arena, document,
                            (form == DOCUMENT_RESULT ? RESULT_SIZE_MAX : JOB_SIZE_MAX) -
                                strlen(text_or(job->request, "")));
}

/* A document is served without being parsed, so only its two ends are checked. */
static bool is_document(const char *stored)
{
    const char *last = stored ? strrchr(stored, ',') : NULL;
    return last && text_starts_with(stored, "{\"id\":") &&
           text_starts_with(last, ",\"targets_omitted\":") && last[strlen(last) - 1] == '}';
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

/* A request is served without being parsed, so a damaged one must not get that far. */
static const char *read_request(struct tx *tx, const char *stored, enum document_form form)
{
    size_t size = stored ? strlen(stored) : 0;
    bool fits = size <= (form == DOCUMENT_BRIEF ? LISTED_REQUEST_SIZE_MAX : REQUEST_SIZE_MAX);
    return stored && fits && json_split(tx->arena, (struct json_span){stored, size}).count > 0
               ? stored
               : NULL;
}

/* Gives the row's cells, or NULL. */
static const char **load_row(struct tx *tx, const char *id, enum document_form form,
                             struct job *out)
{
#define SELECT_JOB(document, size, request)                                                    \
    "SELECT caller, status, deadline_at, finished_at, state, " document ", " size ", " request \
    " FROM jobs WHERE id = $1"
#define TARGETS_SIZE                                                    \
    "CASE WHEN finished_at IS NULL THEN (SELECT sum(size) FROM targets" \
    " WHERE targets.id > $1 AND targets.id < $1 || ';') END"
    static const char *const selects[] = {
        [DOCUMENT_NONE] = SELECT_JOB("NULL", "NULL", "NULL"),
        [DOCUMENT_BRIEF] = SELECT_JOB("coalesce(brief, document)", "NULL", "request"),
        [DOCUMENT_RESULT] = SELECT_JOB("document", TARGETS_SIZE, "request"),
        [DOCUMENT_WHOLE] = SELECT_JOB("document", TARGETS_SIZE, "request"),
    };
    struct rows rows = QUERY(tx, selects[form], sql_text(id));
    if (rows.count == 0)
        return NULL;
    const char **cells = rows.items[0];
    *out = (struct job){
        .id = id,
        .caller = cells[0],
        .status = read_status(tx, id, cells),
        .deadline_at_ms = cell_integer(cells[2]),
        .finished_at_ms = cell_integer(cells[3]),
        .request = read_request(tx, cells[7], form),
    };
    const char *state = cells[4] + text_starts_with(cells[4], COMPRESSED);
    if (!record_unpack(tx->arena, &job_shape, state, out) || out->created_at_ms == 0)
        job_stand_in(tx, out);
    return cells;
}

static void hide_other_jobs(struct tx *tx, const struct job_reader *reader, struct targets *targets)
{
    EACH(target, targets) {
        const char **id = &target->waiting_for.job_id;
        struct job other;
        if (*id && !(reader->may_read && load_row(tx, *id, DOCUMENT_NONE, &other) &&
                     reader->may_read(tx, reader->caller, &other)))
            *id = NULL;
    }
}

static const char *render(struct tx *tx, const struct job *job, const struct job_reader *reader,
                          const char *stored, bool is_compressed)
{
    enum document_form form = reader->form;
    if (!status_is_final(job->status)) {
        struct targets targets = targets_of_job(tx, job->id, NULL);
        hide_other_jobs(tx, reader, &targets);
        return cut_to_form(tx->arena, job, job_document(tx->arena, job, &targets), form);
    }
    const char *document = is_compressed ? decompress(tx->arena, stored) : stored;
    document = is_document(document) ? cut_to_form(tx->arena, job, document, form) : NULL;
    return document ? document : document_stand_in(tx, job);
}

bool job_load_for(struct tx *tx, const char *id, const struct job_reader *reader,
                  struct job_view *out)
{
    struct job job;
    const char **cells = load_row(tx, id, reader->form, &job);
    if (!cells)
        return false;
    *out = (struct job_view){job};
    bool is_compressed = cells[5] && cells[5][0] != '{';
    size_t size = cells[5] ? strlen(cells[5]) : (size_t)cell_integer(cells[6]);
    bool is_large = is_compressed || size + strlen(text_or(job.request, "")) >= LARGE_JOB_SIZE;
    if (reader->form != DOCUMENT_NONE && !(reader->is_small_only && is_large))
        out->document = render(tx, &out->job, reader, cells[5], is_compressed);
    return !tx->failed;
}

bool job_load(struct tx *tx, const char *id, enum document_form form, struct job_view *out)
{
    return job_load_for(tx, id, &(struct job_reader){form}, out);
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
