/* An error is a value that needs no freeing. It never holds a secret. */
#pragma once
#include "lakesync/base/common.h"

/* Name, wire code, HTTP status when it refuses a request, and the hint unless a better is set. */
#define ERROR_CODES(X)                                                                            \
    X(ERROR_INVALID_JSON, "invalid_json", 400,                                                    \
      "Send one JSON object, such as {\"workspace_id\": \"...\", \"lakehouse_id\": \"...\"}.")    \
    X(ERROR_INVALID_REQUEST, "invalid_request", 400, "Correct the request and send it again.")    \
    X(ERROR_UNAUTHORIZED, "unauthorized", 401,                                                    \
      "Send a key as \"Authorization: Bearer KEY\", as \"X-API-Key: KEY\" or as the Basic "       \
      "password.")                                                                                \
    X(ERROR_FORBIDDEN, "forbidden", 403,                                                          \
      "Ask the service's operator to allow this for your caller in LAKESYNC_CALLERS.")            \
    X(ERROR_NOT_FOUND, "not_found", 404, "Check the path. GET / lists the main routes.")          \
    X(ERROR_METHOD_NOT_ALLOWED, "method_not_allowed", 405, "Use a method from the Allow header.") \
    X(ERROR_TOO_LARGE, "too_large", 413, "Split the work into smaller requests.")                 \
    X(ERROR_IDEMPOTENCY_CONFLICT, "idempotency_conflict", 422,                                    \
      "Use a new Idempotency-Key for each different request.")                                    \
    X(ERROR_CANNOT_RETRY, "cannot_retry", 409,                                                    \
      "Wait for the job's end, or send its request to /sync.")                                    \
    X(ERROR_OVERLOADED, "overloaded", 429, "Send the request again after Retry-After.")           \
    X(ERROR_STORE_UNAVAILABLE, "store_unavailable", 503,                                          \
      "Try again shortly. The operator should check the database and its free space.")            \
    X(ERROR_TABLES_FAILED, "tables_failed", 424,                                                  \
      "See each table's error, mend the table, and sync again.")                                  \
    X(ERROR_TABLES_INCOMPATIBLE, "tables_incompatible", 424,                                      \
      "Mend the tables as their findings say, or list them in ignore_tables.")                    \
    X(ERROR_WORKSPACE_NOT_FOUND, "workspace_not_found", 424,                                      \
      "Check the workspace, and that the service's identity is a Contributor in it.")             \
    X(ERROR_ITEM_NOT_FOUND, "item_not_found", 424,                                                \
      "Check the item's name or id, and that it is in this workspace.")                           \
    X(ERROR_AMBIGUOUS_NAME, "ambiguous_name", 424, "Give one of the ids instead of the name.")    \
    X(ERROR_ENDPOINT_UNAVAILABLE, "endpoint_unavailable", 424,                                    \
      "Open the item's SQL analytics endpoint in Fabric, and retry its provisioning there.")      \
    X(ERROR_CAPACITY_PAUSED, "capacity_paused", 424,                                              \
      "Resume the workspace's Fabric capacity, or assign it one, and sync again.")                \
    X(ERROR_CREDENTIAL_REJECTED, "credential_rejected", 424,                                      \
      "Check the service's AZURE_* settings against its identity in Entra.")                      \
    X(ERROR_PERMISSION_DENIED, "permission_denied", 424,                                          \
      "Make the service's identity a Contributor in the workspace, and turn on the tenant "       \
      "setting \"Service principals can call Fabric public APIs\".")                              \
    X(ERROR_REFRESH_FAILED, "refresh_failed", 424,                                                \
      "Check that the workspace's capacity is running, and sync again. If it persists, give "     \
      "Microsoft support the request id.")                                                        \
    X(ERROR_BAD_UPSTREAM_RESPONSE, "bad_upstream_response", 424,                                  \
      "Freshness is unknown. Check the service's upstream URLs and proxy, and sync again.")       \
    X(ERROR_TEST_TABLE_CONFLICT, "test_table_conflict", 424,                                      \
      "Rename or drop that table, or sync without create_test_tables.")                           \
    X(ERROR_VERIFICATION_FAILED, "verification_failed", 424,                                      \
      "Mend the cause, or ask for a lower level of verify.")                                      \
    X(ERROR_STORE_DAMAGED, "store_damaged", 424,                                                  \
      "Sync again. The operator should check the database's disk, and what else writes to it.")   \
    X(ERROR_TIMEOUT, "timeout", 424,                                                              \
      "Mend the last fault if there is one, or raise timeout_seconds, and sync again.")           \
    X(ERROR_CANCELED, "canceled", 424,                                                            \
      "Freshness is unknown. Sync again if the data is still needed.")

#define ERROR_AS_ENUM(name, code, status, hint) name,
enum error_code { ERROR_NONE, ERROR_CODES(ERROR_AS_ENUM) };

/* Whether and how a failed call is tried again. */
enum fault {
    FAULT_LASTING,   /* Give up now. */
    FAULT_BUSY,      /* Locked or not ready: back off until the deadline. */
    FAULT_THROTTLED, /* Told to wait until retry_at_ms. */
    FAULT_PACED,     /* Never sent: our own budget has no room before retry_at_ms. */
    FAULT_PASSING,   /* Back off until the deadline. */
    FAULT_DOUBTFUL,  /* Look it up again and try twice more. */
    FAULT_TOKEN,     /* Try once with a new token. */
    FAULT_LOST,      /* The operation is gone: refresh again. */
    FAULT_INVALID,   /* Refused for what it asked. Lasting, unless it can be asked another way. */
};

struct error {
    enum error_code code;
    enum fault fault;
    int64_t retry_at_ms; /* Not before this time; 0 if none was given. */
    const char *hint;    /* What to do. Static text. */
    char cause[64];      /* The other side's own code, such as LockConflict, or empty. */
    char request_id[48]; /* The other side's id for the call, or empty. */
    char message[640];   /* Valid UTF-8, cut to fit. */
    bool was_credential; /* Its code was ERROR_CREDENTIAL_REJECTED before another replaced it. */
};

/* Starts a lasting error afresh. The arguments may point into `err`. */
PRINTF_LIKE(3, 4)
void error_format(struct error *err, enum error_code code, const char *format, ...);

/* Always false, so that failing is one line: return FAIL(err, ERROR_NOT_FOUND, "..."); */
#define FAIL(err, ...) (error_format(err, __VA_ARGS__), error_failed())

static inline bool error_failed(void)
{
    return false;
}

/* Puts "CONTEXT: " before the message and keeps the rest. */
PRINTF_LIKE(2, 3) void error_prefix(struct error *err, const char *format, ...);

/* Makes it FAULT_PACED, for a step that comes back rather than wait for another's call. The older
 * that call is, the later it comes. Always false. */
bool error_pace_behind(struct error *err, int64_t began_at_ms, int64_t now_ms);

const char *error_code_name(enum error_code code);
int error_code_status(enum error_code code);
