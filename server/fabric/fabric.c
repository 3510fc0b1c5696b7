#include "lakesync/fabric/fabric.h"

#include <string.h>

enum { CODES_MAX = 16, CODE_SIZE_MAX = 60, MESSAGE_SIZE_MAX = 500 };

struct error_details {
    struct texts codes;
    struct texts messages;
};

static void add_unique(struct arena *arena, struct texts *texts, const char *text, size_t size_max)
{
    const char *clipped = text_clip(arena, text, size_max);
    if (!text_is_empty(clipped) && texts->count < CODES_MAX && !texts_contain(texts, clipped))
        LIST_ADD(arena, texts, clipped);
}

/* Gathers the codes and messages of an error and of those nested in it. The outermost is often
 * generic, and the legacy route nests in several ways. */
static void collect(struct arena *arena, const cJSON *error, struct error_details *details)
{
    static const char *const nests[] = {"error",      "moreDetails",   "details",  "pbi.error",
                                        "parameters", "exceptionData", "errorData"};
    if (cJSON_IsArray(error)) {
        JSON_EACH(element, error)
            collect(arena, element, details);
    } else if (cJSON_IsObject(error)) {
        add_unique(arena, &details->codes,
                   text_or(json_text(error, "errorCode"), json_text(error, "code")), CODE_SIZE_MAX);
        add_unique(arena, &details->messages,
                   text_or(json_text(error, "message"), json_text(error, "ErrorMessage")),
                   MESSAGE_SIZE_MAX);
        for (size_t i = 0; i < COUNT_OF(nests); i++)
            collect(arena, json_get(error, nests[i]), details);
    }
}

struct problem fabric_read_problem(struct arena *arena, const cJSON *error)
{
    if (!text_is_empty(cJSON_GetStringValue(error)))
        return (struct problem){.message = text_clip(arena, error->valuestring, MESSAGE_SIZE_MAX)};
    struct error_details details = {0};
    collect(arena, error, &details);
    return (struct problem){
        .code = details.codes.count > 0 ? details.codes.items[0] : NULL,
        .message =
            details.messages.count > 0
                ? text_clip(arena, texts_join(arena, &details.messages, "; "), MESSAGE_SIZE_MAX)
                : NULL,
    };
}

static struct answer read_answer(struct arena *arena, const struct reply *reply)
{
    struct error ignored;
    struct answer answer = {*reply, json_parse(arena, reply->body, reply->body_size, &ignored)};
    const char *id =
        text_or(headers_get(&reply->headers, "RequestId"), json_text(answer.body, "requestId"));
    answer.request_id =
        text_is_plain(id, "-") ? text_clip(arena, id, sizeof ignored.request_id - 1) : NULL;
    return answer;
}

static bool classify(struct arena *arena, const struct answer *answer, const cJSON *error,
                     enum occasion occasion, struct error *err)
{
    struct error_details details = {0};
    collect(arena, error, &details);
    const char *header_code = headers_get(&answer->reply.headers, "x-ms-public-api-error-code");
    add_unique(arena, &details.codes, header_code, CODE_SIZE_MAX);

    struct buffer message = {.arena = arena};
    if (occasion == OCCASION_FAILED_OPERATION)
        buffer_add_text(&message, "the refresh failed in Fabric");
    else
        buffer_format(&message, "Fabric answered %d", answer->reply.status);
    if (details.codes.count > 0)
        buffer_format(&message, " (%s)", texts_join(arena, &details.codes, ", "));
    if (details.messages.count > 0)
        buffer_format(&message, ": %s", texts_join(arena, &details.messages, "; "));

    struct refusal refusal = {occasion, answer->reply.status, details.codes,
                              cJSON_IsFalse(json_get(error, "isRetriable"))};
    fault_classify(&refusal, message.data, err);
    text_store(err->request_id, sizeof err->request_id, answer->request_id);
    return false;
}

bool fabric_call(const struct fabric *fabric, struct arena *arena, const struct call *call,
                 enum occasion occasion, struct answer *out, struct error *err)
{
    struct reply reply;
    if (!transport_send(&fabric->transport, arena, call, &reply, err))
        return false;
    *out = read_answer(arena, &reply);
    if (reply_is_success(&reply))
        return true;
    classify(arena, out, out->body, occasion, err);
    if (reply.retry_after_ms > 0)
        err->retry_at_ms = clock_now_ms(fabric->clock) + reply.retry_after_ms;
    return false;
}

bool fabric_operation_failed(struct arena *arena, const struct answer *answer, const cJSON *error,
                             struct error *err)
{
    return classify(arena, answer, error, OCCASION_FAILED_OPERATION, err);
}

bool fabric_unreadable(const struct answer *answer, const char *lack, struct error *err)
{
    error_format(err, ERROR_BAD_UPSTREAM_RESPONSE, "Fabric's answer (HTTP %d, %zu bytes) %s",
                 answer->reply.status, answer->reply.body_size,
                 answer->body ? lack : "is not valid JSON");
    text_store(err->request_id, sizeof err->request_id, answer->request_id);
    return false;
}

enum fault fabric_fault_of(struct arena *arena, const struct reply *reply)
{
    struct error err;
    struct answer answer = read_answer(arena, reply);
    classify(arena, &answer, answer.body, OCCASION_LOOK_UP, &err);
    return err.fault;
}
