#include "lakesync/jobs/callback.h"

#include <inttypes.h>
#include <string.h>

#include "lakesync/base/time.h"
#include "lakesync/base/url.h"

#define SECRET_PREFIX "whsec_"
#define GIVE_UP_AFTER_MS DAY_MS
enum { KEY_SIZE_MIN = 24, KEYS_MAX = 8 };

static const char *const style_names[] = {"none", "signed", "webhook", NULL};
const char *const callback_status_names[] = {"pending", "delivered", "abandoned", NULL};

static const struct field fields[] = {
    FIELD("host", struct callback, host),
    {"status", FIELD_ENUM, offsetof(struct callback, status), .names = callback_status_names},
    FIELD("attempts", struct callback, attempts),
    {"_style", FIELD_ENUM, offsetof(struct callback, style), .names = style_names},
    FIELD("_url", struct callback, url),
    FIELD("_base_url", struct callback, base_url),
};
const struct shape callback_shape = SHAPE(struct callback, fields);

bool callback_parse_secrets(struct arena *arena, const char *text, struct signing_keys *out,
                            struct error *err)
{
    static const char separators[] = ", \t\r\n";
    char *rest = NULL;
    for (const char *secret = strtok_r(text_copy(arena, text), separators, &rest); secret;
         secret = strtok_r(NULL, separators, &rest)) {
        struct bytes key;
        secret += text_starts_with(secret, SECRET_PREFIX) ? strlen(SECRET_PREFIX) : 0;
        if (!base64_decode(arena, secret, &key) || key.size < KEY_SIZE_MIN)
            return FAIL(err, ERROR_INVALID_REQUEST,
                        "a secret must be whsec_ and at least %d bytes in base64. Make one with: "
                        "echo whsec_$(openssl rand -base64 32)",
                        KEY_SIZE_MIN);
        LIST_ADD(arena, out, key);
    }
    return out->count <= KEYS_MAX ||
           FAIL(err, ERROR_INVALID_REQUEST, "holds more than %d secrets", KEYS_MAX);
}

static bool is_allowed(const struct texts *hosts, const char *host)
{
    EACH(pattern, hosts)
        if (text_matches(*pattern, host))
            return true;
    return false;
}

bool callback_check(struct arena *arena, const struct callback_settings *settings,
                    struct callback *callback, struct error *err)
{
    const char *member = callback->style == CALLBACK_WEBHOOK ? "callBackUri" : "callback_url";
    struct url url;
    if (!url_parse(arena, callback->url, &url) || !url_is_private(&url))
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "%s must be an https URL without a user name or password", member);
    callback->host = url.host;
    if (!is_allowed(&settings->hosts, url.host)) {
        error_format(err, ERROR_FORBIDDEN, "%s leads to %s, where this service sends no callbacks",
                     member, url.host);
        err->hint = "Have the operator add the host to LAKESYNC_CALLBACK_HOSTS, or follow the "
                    "job's Location instead.";
        return false;
    }
    if (callback->style == CALLBACK_SIGNED && settings->keys.count == 0) {
        error_format(err, ERROR_FORBIDDEN,
                     "this service has no secret with which to sign a callback");
        err->hint =
            "Have the operator set LAKESYNC_CALLBACK_SECRET, or follow the job's Location instead.";
        return false;
    }
    return true;
}

static const char *webhook_body(struct arena *arena, const char *document)
{
    struct error ignored;
    const cJSON *job = json_parse(arena, document, strlen(document), &ignored);
    const cJSON *error = json_get(job, "error");
    bool succeeded = text_equal(json_text(job, "status"), "succeeded");
    cJSON *body = json_object(arena);
    cJSON_AddRawToObject(body, "Output", document);
    if (!succeeded) {
        cJSON *shown = cJSON_AddObjectToObject(body, "Error");
        json_add_text(shown, "ErrorCode", json_text(error, "code"));
        json_add_text(shown, "Message",
                      text_format(arena, "%s. %s", text_or(json_text(error, "message"), ""),
                                  text_or(json_text(error, "hint"), "")));
    }
    json_add_text(body, "StatusCode", succeeded ? "200" : "424");
    return json_print(arena, body);
}

struct call callback_post(struct arena *arena, const char *url, const char *body)
{
    struct call call = {
        .method = "POST", .url = url, .timeout_ms = 15 * SECOND_MS, .reply_size_max = MIB};
    call_set_body(arena, &call, "application/json", body);
    return call;
}

void callback_sign(struct arena *arena, const struct signing_keys *keys, const char *subject_id,
                   int64_t now_ms, struct call *call)
{
    const char *id = text_format(arena, "msg_%s", subject_id);
    const char *timestamp = text_format(arena, "%" PRId64, now_ms / SECOND_MS);
    struct bytes content = bytes_of(text_format(arena, "%s.%s.%s", id, timestamp, call->body));
    struct texts signatures = {0};
    EACH(key, keys)
        LIST_ADD(
            arena, &signatures,
            text_format(arena, "v1,%s", base64_encode(arena, hmac_sha256(arena, *key, content))));
    call_add_header(arena, call, "webhook-id", id);
    call_add_header(arena, call, "webhook-timestamp", timestamp);
    call_add_header(arena, call, "webhook-signature", texts_join(arena, &signatures, " "));
}

struct call callback_call(struct arena *arena, const struct callback_settings *settings,
                          const struct callback *callback, const char *job_id, const char *document,
                          int64_t now_ms)
{
    bool is_webhook = callback->style == CALLBACK_WEBHOOK;
    struct call call =
        callback_post(arena, callback->url, is_webhook ? webhook_body(arena, document) : document);
    if (!is_webhook)
        callback_sign(arena, &settings->keys, job_id, now_ms, &call);
    return call;
}

void callback_close(struct callback *callback, enum callback_status status)
{
    callback->status = status;
    callback->url = NULL;
}

int64_t callback_after_attempt(struct callback *callback, const struct reply *reply,
                               int64_t job_ended_at_ms, int64_t now_ms, uint64_t random)
{
    int64_t shortest_ms = min_i64(SECOND_MS << min_i64(callback->attempts++, 12), 40 * MINUTE_MS);
    int64_t next_at_ms =
        now_ms + max_i64(reply->retry_after_ms,
                         shortest_ms + (int64_t)(random % (uint64_t)(shortest_ms / 2)));
    if (reply_is_success(reply))
        callback_close(callback, CALLBACK_DELIVERED);
    else if (reply->status == 410 || next_at_ms > job_ended_at_ms + GIVE_UP_AFTER_MS)
        callback_close(callback, CALLBACK_ABANDONED);
    return next_at_ms;
}
