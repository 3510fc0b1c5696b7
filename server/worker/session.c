#include "lakesync/worker/session.h"

#include "lakesync/base/log.h"
#include "lakesync/store/budgets.h"
#include "lakesync/store/endpoints.h"

/* For a 429 that does not say how long. */
#define BLOCK_MS (10 * SECOND_MS)

struct gate {
    struct session *session;
    struct error *err;
    int64_t block_ms;
};

static const char *const bucket_names[] = {[BUCKET_GENERAL] = "general",
                                           [BUCKET_OPERATIONS] = "operations",
                                           [BUCKET_SQL] = "sql",
                                           [BUCKET_ONELAKE] = "onelake"};

static const char *budget_key(struct tx *tx, const struct session *session)
{
    return tenant_key(tx->arena, session->tenant, bucket_names[session->bucket]);
}

bool session_prepay(struct tx *tx, struct session *session, struct error *err)
{
    const struct engine_settings *settings = session->engine->settings;
    if (!tokens_are_prompt(session->engine->tokens, session->tenant, settings->fabric_scope,
                           tx->now_ms, err))
        return false;
    int64_t per_minute =
        session->bucket == BUCKET_SQL ? settings->sql_quota_per_minute : settings->quota_per_minute;
    int64_t retry_at_ms =
        budget_draw(tx, budget_key(tx, session), per_minute, session->is_optional);
    session->is_prepaid = retry_at_ms == 0;
    if (session->is_prepaid)
        return true;
    metrics_count(session->engine->metrics, METRIC_QUOTA_WAITS, NULL, NULL);
    error_format(err, ERROR_REFRESH_FAILED, "Fabric's quota allows no call before %s",
                 time_format(retry_at_ms).text);
    text_store(err->cause, sizeof err->cause, "quota");
    err->fault = FAULT_PACED;
    err->retry_at_ms = retry_at_ms;
    return false;
}

void session_read_budget(struct tx *tx, const struct session *session)
{
    budget_load(tx, budget_key(tx, session));
}

static void read_budget(struct tx *tx, void *context)
{
    session_read_budget(tx, ((struct gate *)context)->session);
}

static void draw(struct tx *tx, void *context)
{
    struct gate *gate = context;
    gate->session->is_prepaid = session_prepay(tx, gate->session, gate->err);
}

static void block(struct tx *tx, void *context)
{
    struct gate *gate = context;
    budget_block(tx, budget_key(tx, gate->session), tx->now_ms + gate->block_ms);
}

static bool pass_gate(struct session *session, struct arena *arena, struct error *err)
{
    bool stored =
        session->is_prepaid || store_write_ahead(session->engine->store, arena, LAZY, read_budget,
                                                 draw, &(struct gate){session, err}, err);
    bool may_call = stored && session->is_prepaid;
    session->is_prepaid = false;
    if (!stored)
        err->fault = FAULT_PASSING;
    return may_call;
}

static void obey_throttling(struct session *session, struct arena *arena, const struct reply *reply)
{
    struct error err;
    struct gate gate = {session,
                        .block_ms = reply->retry_after_ms > 0 ? reply->retry_after_ms : BLOCK_MS};
    metrics_count(session->engine->metrics, METRIC_THROTTLED, NULL, NULL);
    if (!store_write(session->engine->store, arena, LAZY, block, &gate, &err))
        LOG(LOG_ERROR, "could not store Fabric's Retry-After", "error", err.message);
}

static struct call with_token(struct arena *arena, const struct call *call, const char *token)
{
    struct call signed_call = *call;
    signed_call.headers = (struct headers){0};
    EACH(header, &call->headers)
        LIST_ADD(arena, &signed_call.headers, *header);
    call_add_header(arena, &signed_call, "Authorization", text_format(arena, "Bearer %s", token));
    return signed_call;
}

static bool exchange(const struct session *session, struct arena *arena, const struct call *call,
                     struct reply *out_reply, struct error *err)
{
    bool answered = engine_send(session->engine, arena, call, out_reply, err);
    const char *status = answered ? text_format(arena, "%d", out_reply->status) : "none";
    metrics_count(session->engine->metrics, METRIC_UPSTREAM_ANSWERS, bucket_names[session->bucket],
                  status);
    if (answered)
        LOG(LOG_DEBUG, "Fabric answered", "job_id", session->job_id, "method", call->method, "url",
            call->url, "status", status, "request_id",
            headers_get(&out_reply->headers, "RequestId"));
    return answered;
}

static bool send_call(void *self, struct arena *arena, const struct call *call,
                      struct reply *out_reply, struct error *err)
{
    struct session *session = self;
    const struct engine *engine = session->engine;
    bool has_quota = session->bucket != BUCKET_ONELAKE;
    const char *scope = has_quota ? engine->settings->fabric_scope : ONELAKE_SCOPE;
    for (bool is_first = true;; is_first = false) {
        const char *token = engine_get_token(engine, arena, session->tenant, scope, err);
        if (!token || (has_quota && !pass_gate(session, arena, err)))
            return false;
        struct call signed_call = with_token(arena, call, token);
        if (!exchange(session, arena, &signed_call, out_reply, err))
            return false;
        if (reply_is_success(out_reply) || session->is_dispensable)
            return true;
        enum fault fault = fabric_fault_of(arena, out_reply);
        if (fault == FAULT_THROTTLED && has_quota)
            obey_throttling(session, arena, out_reply);
        if (fault != FAULT_TOKEN || !is_first)
            return true;
        tokens_reject(engine->tokens, session->tenant, scope, token);
    }
}

struct fabric session_fabric(struct session *session)
{
    const struct engine *engine = session->engine;
    return (struct fabric){{send_call, session},
                           store_clock(engine->store),
                           engine->settings->fabric_url,
                           engine->settings->legacy_url};
}

struct onelake session_onelake(struct session *session, const struct endpoint_ref *ref)
{
    const struct engine *engine = session->engine;
    return (struct onelake){
        .transport = {send_call, session},
        .clock = store_clock(engine->store),
        .entropy = engine->entropy,
        .dfs_url = engine->settings->onelake_dfs_url,
        .blob_url = engine->settings->onelake_blob_url,
        .workspace_id = ref->workspace_id,
        .item_id = ref->item_id,
        .calls_at_once = engine->settings->onelake_concurrency,
    };
}
