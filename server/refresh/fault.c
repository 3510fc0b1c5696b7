#include "lakesync/refresh/fault.h"

#include "lakesync/base/time.h"

#define TOKEN_HINT                                                                            \
    "Fabric refused the token. Check LAKESYNC_FABRIC_SCOPE and the tenant setting \"Service " \
    "principals can call Fabric public APIs\". A ready token lasts about an hour."

/* The first row that matches decides. One without a code matches a range of statuses. */
static const struct rule {
    const char *cause;
    int status_from;
    int status_to;
    enum fault fault;
    enum error_code code;
    const char *hint;
} rules[] = {
    {"LockConflict", 0, 0, FAULT_BUSY, ERROR_REFRESH_FAILED},
    {"LockConflictException", 0, 0, FAULT_BUSY, ERROR_REFRESH_FAILED},
    {"RequestBlocked", 0, 0, FAULT_THROTTLED, ERROR_REFRESH_FAILED},
    {"CapacityNotActive", 0, 0, FAULT_LASTING, ERROR_CAPACITY_PAUSED},
    {"CapacityNotInActiveState", 0, 0, FAULT_LASTING, ERROR_CAPACITY_PAUSED},
    {"WorkspaceHasNoCapacityAssigned", 0, 0, FAULT_LASTING, ERROR_CAPACITY_PAUSED},
    {"TokenExpired", 0, 0, FAULT_TOKEN, ERROR_CREDENTIAL_REJECTED, TOKEN_HINT},
    {"InsufficientPrivileges", 0, 0, FAULT_LASTING, ERROR_PERMISSION_DENIED},
    {"InsufficientScopes", 0, 0, FAULT_LASTING, ERROR_PERMISSION_DENIED,
     "A user's token needs the scope Item.ReadWrite.All."},
    {"PrincipalTypeNotSupported", 0, 0, FAULT_LASTING, ERROR_PERMISSION_DENIED,
     "Fabric keeps this call from service principals. Sign in as a user, with "
     "LAKESYNC_CREDENTIAL=azure-cli."},
    {"WorkspaceNotFound", 0, 0, FAULT_LASTING, ERROR_WORKSPACE_NOT_FOUND},
    {"ItemNotFound", 0, 0, FAULT_LASTING, ERROR_ITEM_NOT_FOUND},
    {"EntityNotFound", 0, 0, FAULT_LASTING, ERROR_ITEM_NOT_FOUND},
    {"InvalidContinuationToken", 0, 0, FAULT_DOUBTFUL, ERROR_REFRESH_FAILED},
    {"OperationNotFound", 0, 0, FAULT_LOST, ERROR_REFRESH_FAILED},
    {"OperationNotSucceeded", 0, 0, FAULT_PASSING, ERROR_REFRESH_FAILED},
    {"OperationHasNoResult", 0, 0, FAULT_LASTING, ERROR_BAD_UPSTREAM_RESPONSE},
    {NULL, 200, 299, FAULT_DOUBTFUL, ERROR_REFRESH_FAILED}, /* A failed operation or batch. */
    {NULL, 401, 401, FAULT_TOKEN, ERROR_CREDENTIAL_REJECTED, TOKEN_HINT},
    {NULL, 403, 403, FAULT_LASTING, ERROR_PERMISSION_DENIED},
    {NULL, 404, 404, FAULT_LASTING, ERROR_ITEM_NOT_FOUND},
    {NULL, 408, 408, FAULT_PASSING, ERROR_REFRESH_FAILED},
    {NULL, 409, 409, FAULT_BUSY, ERROR_REFRESH_FAILED},
    {NULL, 429, 429, FAULT_THROTTLED, ERROR_REFRESH_FAILED},
    {NULL, 400, 499, FAULT_INVALID, ERROR_REFRESH_FAILED},
    {NULL, 500, 599, FAULT_PASSING, ERROR_REFRESH_FAILED},
};

static const struct rule *find_rule(const struct refusal *refusal)
{
    static const struct rule unreadable = {.fault = FAULT_LASTING,
                                           .code = ERROR_BAD_UPSTREAM_RESPONSE};
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (rule->cause
                ? texts_contain(&refusal->codes, rule->cause)
                : refusal->status >= rule->status_from && refusal->status <= rule->status_to)
            return rule;
    return &unreadable;
}

static struct rule fit_to_occasion(struct rule rule, const struct refusal *refusal)
{
    bool not_found = rule.code == ERROR_ITEM_NOT_FOUND || rule.code == ERROR_WORKSPACE_NOT_FOUND;
    if (not_found && refusal->occasion == OCCASION_POLL)
        return (struct rule){.fault = FAULT_LOST, .code = ERROR_REFRESH_FAILED};
    if (not_found && refusal->occasion != OCCASION_LOOK_UP)
        return (struct rule){.fault = FAULT_DOUBTFUL, .code = ERROR_ENDPOINT_UNAVAILABLE};
    if (rule.fault == FAULT_PASSING && refusal->status >= 500 && refusal->not_retriable)
        rule.fault = FAULT_DOUBTFUL;
    /* A poll asks for nothing that could be invalid, and the legacy route gives passing 400s. */
    if (rule.fault == FAULT_INVALID && refusal->occasion == OCCASION_POLL)
        rule.fault = FAULT_PASSING;
    return rule;
}

void fault_classify(const struct refusal *refusal, const char *message, struct error *err)
{
    const struct rule *found = find_rule(refusal);
    struct rule rule = fit_to_occasion(*found, refusal);
    error_format(err, rule.code, "%s", message);
    err->fault = rule.fault;
    err->hint = text_or(rule.hint, err->hint);
    text_store(err->cause, sizeof err->cause,
               text_or(found->cause, refusal->codes.count > 0 ? refusal->codes.items[0] : NULL));
}

int64_t backoff_ms(int64_t retries, uint64_t random)
{
    int64_t shortest_ms = min_i64(SECOND_MS << min_i64(retries, 5), 20 * SECOND_MS);
    return shortest_ms + (int64_t)(random % (uint64_t)(shortest_ms / 2 + 1));
}

bool fault_class_is_temporary(enum fault fault)
{
    return fault == FAULT_BUSY || fault == FAULT_THROTTLED || fault == FAULT_PACED ||
           fault == FAULT_PASSING || fault == FAULT_LOST;
}

bool fault_is_temporary(const struct error *fault)
{
    return fault_class_is_temporary(fault->fault);
}

bool fault_may_hide_report(const struct error *fault, bool had_started)
{
    bool was_refused = fault->fault == FAULT_BUSY || fault->fault == FAULT_THROTTLED ||
                       fault->fault == FAULT_PACED || fault->fault == FAULT_INVALID;
    bool was_denied = fault->code == ERROR_CREDENTIAL_REJECTED ||
                      fault->code == ERROR_PERMISSION_DENIED ||
                      fault->code == ERROR_CAPACITY_PAUSED;
    return !was_refused && (had_started || !was_denied);
}

int64_t fault_retry_at_ms(const struct error *fault, int64_t *retries, struct moment moment)
{
    bool says_when =
        fault->fault == FAULT_PACED || (fault->fault == FAULT_THROTTLED && fault->retry_at_ms > 0);
    int64_t wait_ms = says_when ? 0 : backoff_ms((*retries)++, moment.random);
    return max_i64(fault->retry_at_ms, moment.now_ms + wait_ms);
}
