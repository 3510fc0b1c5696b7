/* Access tokens for outgoing calls, cached by tenant and scope. Safe for any number of threads. */
#pragma once
#include "lakesync/base/time.h"
#include "lakesync/base/transport.h"

enum credential_kind {
    CREDENTIAL_AUTO,
    CREDENTIAL_SECRET,
    CREDENTIAL_CERTIFICATE,
    CREDENTIAL_WORKLOAD,
    CREDENTIAL_MANAGED,
    CREDENTIAL_AZURE_CLI,
    CREDENTIAL_TOKEN,
    CREDENTIAL_VM,
};

/* The values of LAKESYNC_CREDENTIAL, in that order, then NULL. */
extern const char *const credential_kind_names[];

/* Each text is NULL when its variable is not set. URLs are valid, and have no final slash. */
struct credential_settings {
    enum credential_kind kind;
    const char *tenant_id;            /* AZURE_TENANT_ID */
    const char *client_id;            /* AZURE_CLIENT_ID */
    const char *client_secret;        /* AZURE_CLIENT_SECRET */
    const char *certificate_path;     /* AZURE_CLIENT_CERTIFICATE_PATH */
    const char *certificate_password; /* AZURE_CLIENT_CERTIFICATE_PASSWORD */
    const char *federated_token_file; /* AZURE_FEDERATED_TOKEN_FILE */
    const char *authority_url;        /* AZURE_AUTHORITY_HOST, which has a default */
    const char *identity_endpoint;    /* IDENTITY_ENDPOINT */
    const char *identity_header;      /* IDENTITY_HEADER */
    const char *vm_url;       /* AZURE_POD_IDENTITY_AUTHORITY_HOST; NULL means Azure's own */
    const char *fabric_token; /* LAKESYNC_FABRIC_TOKEN */
    const char *fabric_scope; /* The only scope that `fabric_token` is given out for. */
};

struct tokens;

/* Picks the credential and checks it without calling anyone. The arguments must outlive the
 * result. NULL, with a message that names the variables to set, if it is missing or broken. */
MUST_USE struct tokens *tokens_new(const struct credential_settings *settings,
                                   const struct transport *transport, const struct clock *clock,
                                   struct error *err);
void tokens_free(struct tokens *tokens);

/* Never CREDENTIAL_AUTO. */
enum credential_kind tokens_kind(const struct tokens *tokens);

/* A token for `scope`, which ends in /.default, copied into the arena. An empty tenant is the
 * service's own. Tokens are renewed early and one renewal at a time; one caller makes it, and the
 * others wait only when there is no valid token. NULL on failure: ERROR_CREDENTIAL_REJECTED with a
 * hint if the fault is lasting, else a passing or throttled fault. */
MUST_USE const char *tokens_get(struct tokens *tokens, struct arena *arena, const char *tenant,
                                const char *scope, struct error *err);

/* The same, but another caller's sign-in is waited for only until it is half a second old. Then
 * this fails with FAULT_PACED, and a time by `clock` at which to come back. */
MUST_USE const char *tokens_get_soon(struct tokens *tokens, struct arena *arena, const char *tenant,
                                     const char *scope, const struct clock *clock,
                                     struct error *err);
/* Fails if tokens_get_soon would fail in that way at once. It never waits. */
MUST_USE bool tokens_are_prompt(struct tokens *tokens, const char *tenant, const char *scope,
                                int64_t now_ms, struct error *err);

/* Says that `token` was refused. If it is still the cached one, the next tokens_get renews it. */
void tokens_reject(struct tokens *tokens, const char *tenant, const char *scope, const char *token);
