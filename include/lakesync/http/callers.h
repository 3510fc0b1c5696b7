/* Who may call, and what each may do. */
#pragma once
#include "lakesync/base/text.h"
#include "lakesync/base/time.h"
#include "lakesync/entra/claims.h"
#include "lakesync/http/message.h"

#define ANONYMOUS_NAME "anonymous"

enum permission {
    ALLOW_SYNC = 1 << 0,
    ALLOW_RECREATE = 1 << 1,
    ALLOW_TEST_TABLES = 1 << 2,
    ALLOW_READ_ALL = 1 << 3,
    ALLOW_FORGET = 1 << 4,
    ALLOW_WATCH = 1 << 5,
    ALLOW_CANCEL_ALL = 1 << 6, /* Only the API key has it. */
    ALLOW_EVERYTHING = (1 << 7) - 1,
};
extern const char *const permission_names[];

struct caller {
    const char *name;
    unsigned permissions;
    bool any_workspace;
    struct texts workspaces; /* Ids. */
    bool any_tenant;         /* Any that the service serves. */
    struct texts tenants;    /* In lower case; "" is the service's own. */
};

struct caller_settings {
    const char *api_key;               /* LAKESYNC_API_KEY, or NULL */
    bool allow_anonymous;              /* LAKESYNC_ALLOW_ANONYMOUS */
    bool on_loopback;                  /* Whether only this machine can reach the listener. */
    const char *list;                  /* LAKESYNC_CALLERS, or NULL */
    struct claim_rules entra;          /* Without audiences, no token is accepted. */
    const struct transport *transport; /* For signing keys. First used by callers_identify. */
    const struct clock *clock;
};

struct callers;

/* The API key's caller, "admin", may do everything. With no credential configured, the caller is
 * "anonymous": on loopback it may do everything, and beyond only sync and read, and only if that
 * was allowed. NULL, with a message that names the setting, if the settings are unsafe or wrong.
 * What the settings point to must outlive the result. */
MUST_USE struct callers *callers_new(const struct caller_settings *settings, struct error *err);
void callers_free(struct callers *callers);

/* Whether a request needs no credential only because it comes from this machine. */
bool callers_trust_loopback(const struct callers *callers);

/* The caller that a request's credential proves. It lives as long as `callers`. Else NULL and the
 * error. On FAULT_BUSY, call it again with `may_block` set. Safe from any thread. */
const struct caller *callers_identify(const struct callers *callers,
                                      const struct http_request *request, struct error *err);

/* Whether a caller of this name may watch in the tenant, which is NULL for the service's own. If
 * so, `out_workspaces` gets its workspaces, and stays empty if any will do. `self` is the callers.
 */
bool callers_may_watch(const void *self, struct arena *arena, const char *name, const char *tenant,
                       struct texts *out_workspaces);
