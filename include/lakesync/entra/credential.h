/* The ways to sign in. They keep no state: each fetch reads its files and asks anew. */
#pragma once
#include "lakesync/entra/grant.h"
#include "lakesync/entra/tokens.h"

struct sign_in {
    const struct credential_settings *settings;
    const struct transport *transport;
    const struct clock *clock;
    const char *tenant; /* Empty only for a credential that needs no AZURE_TENANT_ID. */
    const char *scope;
};

/* Chooses a kind if the setting is `auto`, and checks the credential's variables and files. */
MUST_USE bool credential_choose(const struct credential_settings *settings,
                                enum credential_kind *out_kind, struct error *err);

/* Gets a new token, or says why this credential cannot have one for that tenant and scope. */
MUST_USE bool credential_fetch(enum credential_kind kind, const struct sign_in *sign_in,
                               struct arena *arena, struct grant *out, struct error *err);

/* What credential_fetch chooses from. */
typedef bool credential_fetcher(const struct sign_in *sign_in, struct arena *arena,
                                struct grant *out, struct error *err);
credential_fetcher application_fetch_by_secret;
credential_fetcher application_fetch_by_certificate;
credential_fetcher application_fetch_by_federation;
credential_fetcher managed_fetch_from_platform;
credential_fetcher managed_fetch_from_vm;
credential_fetcher azure_cli_fetch;
