#include "lakesync/worker/delta_reader.h"

#include <inttypes.h>

#include "lakesync/store/endpoints.h"

enum { HEADS_AT_ONCE_MAX = 1000 };
/* Heads are shared a batch at a time, and a job of few tables should not sit out a slow batch. */
#define PATIENCE_MS (2 * SECOND_MS)
#define PATIENCE_PER_TABLE_MS 10

static const struct field listing_fields[] = {
    {"folders", FIELD_LIST, offsetof(struct folder_listing, folders), &head_shape},
    FIELD("troubles", struct folder_listing, troubles),
    FIELD("unlisted", struct folder_listing, unlisted),
    FIELD("misplaced", struct folder_listing, misplaced),
    FIELD("after_refresh", struct folder_listing, after_refresh),
};
static const struct shape listing_shape = SHAPE(struct folder_listing, listing_fields);

static const struct field head_fields[] = {
    {"head", FIELD_INLINE, offsetof(struct delta_fact, head), &head_shape},
    FIELD("after_refresh", struct delta_fact, after_refresh),
};
static const struct shape shared_head_shape = SHAPE(struct delta_fact, head_fields);

void delta_reader_open(struct delta_reader *reader, const struct target_work *work)
{
    const struct step *step = work->step;
    const struct target *target = work->target;
    *reader = (struct delta_reader){
        .arena = step->arena,
        .session = {step->engine, target->tenant, target->job_id, BUCKET_ONELAKE},
        .cache = {step->engine->read_cache, step->arena, target_reads_after_ms(target),
                  work->policy.now_ms,
                  PATIENCE_MS + PATIENCE_PER_TABLE_MS * (int64_t)target->tables.count},
        .item_key = tenant_key(step->arena, target->tenant, text_or(target->ref.item_id, "")),
        .newest_refresh = work->policy.newest_refresh,
    };
    reader->onelake = session_onelake(&reader->session, &target->ref);
}

bool delta_reader_come_back(const struct delta_reader *reader, struct error *err)
{
    error_format(err, ERROR_VERIFICATION_FAILED, "OneLake has yet to answer another job's call");
    err->fault = FAULT_PACED;
    err->retry_at_ms = reader->cache.retry_at_ms;
    return false;
}

bool delta_reader_list(struct delta_reader *reader, enum schemas schemas,
                       struct folder_listing *out, struct error *err)
{
    *out = (struct folder_listing){0};
    enum cache_answer answer =
        read_cache_get(&reader->cache, reader->item_key, &listing_shape, out);
    if (answer != CACHE_MISS)
        return answer == CACHE_HIT || delta_reader_come_back(reader, err);
    out->after_refresh = reader->newest_refresh;
    bool is_listed = onelake_list_tables(&reader->onelake, reader->arena, schemas == SCHEMAS_ON,
                                         schemas != SCHEMAS_OFF, out, err);
    read_cache_put(&reader->cache, reader->item_key, &listing_shape, is_listed ? out : NULL);
    return is_listed;
}

static const char *key_of(const struct delta_reader *reader, struct table_name folder)
{
    return text_format(reader->arena, "%s/%s/%s", reader->item_key, text_or(folder.schema, ""),
                       folder.name);
}

const char *delta_reader_key(const struct delta_reader *reader, const struct head *head,
                             const char *fact)
{
    return text_format(reader->arena, "%s/%" PRId64 "/%" PRId64 "/%s/%s",
                       key_of(reader, head->folder), head->commit.version, head->commit.at_ms,
                       text_or(head->etag, ""), fact);
}

bool delta_reader_read_heads(struct delta_reader *reader, const struct delta_facts *wanted,
                             struct error *err)
{
    struct delta_facts missed = {0};
    struct heads heads = {0};
    size_t hits = 0;
    EACH(fact, wanted) {
        if (heads.count == HEADS_AT_ONCE_MAX)
            break;
        struct delta_fact shared = {0};
        enum cache_answer answer = read_cache_get(
            &reader->cache, key_of(reader, (*fact)->head.folder), &shared_head_shape, &shared);
        if (answer == CACHE_HIT) {
            **fact = shared;
            hits++;
        } else if (answer == CACHE_MISS) {
            LIST_ADD(reader->arena, &missed, *fact);
            LIST_ADD(reader->arena, &heads, (*fact)->head);
        }
    }
    if (heads.count == 0)
        return hits > 0 || wanted->count == 0 || delta_reader_come_back(reader, err);
    bool is_read = onelake_read_heads(&reader->onelake, reader->arena, &heads, heads.count, err);
    for (size_t i = 0; i < missed.count; i++) {
        struct delta_fact *fact = missed.items[i];
        *fact = (struct delta_fact){heads.items[i], reader->newest_refresh};
        bool has_answer = fact->head.state != FACT_NOT_ASKED;
        fact->head.known_version = (struct maybe_integer){0};
        fact->head.seen = NULL;
        fact->head.faults = has_answer ? 0 : fact->head.faults;
        read_cache_put(&reader->cache, key_of(reader, fact->head.folder), &shared_head_shape,
                       has_answer ? fact : NULL);
    }
    return is_read;
}

bool delta_reader_search(struct delta_reader *reader, const struct head *head,
                         struct log_search *search, struct error *err)
{
    const char *key = text_format(
        reader->arena, "%s/%" PRId64 "/%s/%s", key_of(reader, head->folder), head->commit.at_ms,
        text_or(head->etag, ""), record_pack(reader->arena, &log_search_shape, search));
    struct log_search shared = {0};
    enum cache_answer answer = read_cache_get(&reader->cache, key, &log_search_shape, &shared);
    if (answer == CACHE_HIT)
        *search = shared;
    if (answer != CACHE_MISS)
        return answer == CACHE_HIT || delta_reader_come_back(reader, err);
    bool is_read = onelake_search_log(&reader->onelake, reader->arena, head->folder, search, err);
    read_cache_put(&reader->cache, key, &log_search_shape, is_read ? search : NULL);
    return is_read;
}
