/* The doctor's checks of the service itself: its settings, its tokens and its store. */
#include <string.h>

#include "lakesync/cli/doctor.h"
#include "lakesync/entra/credential.h"
#include "lakesync/onelake/onelake.h"

static void add_secret(struct doctor *doctor, const char *secret)
{
    if (!text_is_empty(secret) && !texts_contain(&doctor->secrets, secret))
        LIST_ADD(doctor->arena, &doctor->secrets, text_copy(doctor->arena, secret));
}

struct diagnosis doctor_check_settings(struct doctor *doctor)
{
    const struct settings *settings = doctor->settings;
    if (!settings)
        return finding_from_error(doctor->arena, doctor->bad_setting);
    /* A mistyped connection string is taken for a file, which an error may name. */
    if (!strstr(settings->database, "://") && strpbrk(settings->database, "@="))
        add_secret(doctor, settings->database);
    /* Entra repeats a client id that it does not know, and a secret is often pasted there. */
    if (!guid_normalize(doctor->arena, settings->credential.client_id))
        add_secret(doctor, settings->credential.client_id);
    return (struct diagnosis){MARK_OK,
                              text_format(doctor->arena, "well-formed; refreshes take the %s route",
                                          refresh_api_names[settings->engine.refresh_api])};
}

struct diagnosis doctor_check_callers(struct doctor *doctor)
{
    const struct settings *settings = doctor->settings;
    struct error err;
    struct callers *callers = callers_new(&settings->callers, &err);
    if (!callers) {
        struct diagnosis refusal = finding_from_error(doctor->arena, &err);
        refusal.note = "This stops lakesync serve, but not lakesync sync.";
        return refusal;
    }
    const char *who =
        callers_trust_loopback(callers) ? "anyone on this machine" : "callers with a credential";
    if (!settings->callers.on_loopback && !settings->callers.api_key && !settings->callers.list)
        who = "anyone who can reach it";
    callers_free(callers);
    return (struct diagnosis){MARK_OK,
                              text_format(doctor->arena, "serve would admit %s, at %s:%d", who,
                                          settings->listen.host, settings->listen.port)};
}

/* Adds each token that is sent to the secrets to redact, in case an answer repeats it. */
static bool send_call(void *self, struct arena *arena, const struct call *call,
                      struct reply *out_reply, struct error *err)
{
    struct doctor *doctor = self;
    add_secret(doctor, headers_get(&call->headers, "Authorization"));
    return transport_send(&doctor->network, arena, call, out_reply, err);
}

struct diagnosis doctor_check_identity(struct doctor *doctor)
{
    const struct credential_settings *credential = &doctor->settings->credential;
    enum credential_kind kind = CREDENTIAL_AUTO;
    struct error err;
    if (!credential_choose(credential, &kind, &err))
        return finding_from_error(doctor->arena, &err);
    if (runtime_open(&doctor->runtime, doctor->settings, STORE_IN_MEMORY) != EXIT_DONE)
        return (struct diagnosis){MARK_FAILED, "cannot start",
                                  "See standard error for the reason."};
    doctor->network = doctor->runtime.engine.transport;
    doctor->runtime.engine.transport = (struct transport){send_call, doctor};

    struct buffer text = {.arena = doctor->arena};
    buffer_format(&text, "the %s credential is set up", credential_kind_names[kind]);
    const char *client_id = guid_normalize(doctor->arena, credential->client_id);
    if (client_id && kind != CREDENTIAL_TOKEN && kind != CREDENTIAL_AZURE_CLI)
        buffer_format(&text, ", for client %s", client_id);
    return (struct diagnosis){MARK_OK, text.data};
}

static bool has_ready_token(const struct doctor *doctor)
{
    return tokens_kind(doctor->runtime.engine.tokens) == CREDENTIAL_TOKEN;
}

/* The scope is ours rather than a setting, and Entra's hint for a wrong one would mislead. */
static struct diagnosis refuse_own_scope(struct arena *arena, struct error *err)
{
    if (text_equal(err->cause, "AADSTS500011") || text_equal(err->cause, "AADSTS70011"))
        err->hint = "The tenant does not know that resource. Check AZURE_AUTHORITY_HOST.";
    return finding_from_error(arena, err);
}

static struct diagnosis check_token(struct doctor *doctor, const char *scope)
{
    struct error err;
    if (!tokens_get(doctor->runtime.engine.tokens, doctor->arena, NULL, scope, &err))
        return text_equal(scope, doctor->settings->engine.fabric_scope)
                   ? finding_from_error(doctor->arena, &err)
                   : refuse_own_scope(doctor->arena, &err);
    return (struct diagnosis){MARK_OK, text_format(doctor->arena, "granted for %s",
                                                   scope_resource(doctor->arena, scope))};
}

struct diagnosis doctor_check_fabric_token(struct doctor *doctor)
{
    if (has_ready_token(doctor))
        return (struct diagnosis){MARK_OK, "given in LAKESYNC_FABRIC_TOKEN, so never renewed"};
    return check_token(doctor, doctor->settings->engine.fabric_scope);
}

struct diagnosis doctor_check_onelake_token(struct doctor *doctor)
{
    if (has_ready_token(doctor))
        return (struct diagnosis){MARK_NOT_RUN, "LAKESYNC_FABRIC_TOKEN does not open OneLake",
                                  .note = "verify and test tables need another credential."};
    return check_token(doctor, ONELAKE_SCOPE);
}

bool doctor_wants_database_token(const struct doctor *doctor)
{
    return doctor->settings->database_auth == DATABASE_AUTH_ENTRA &&
           store_is_server(doctor->settings->database);
}

static struct store_settings store_of(const struct doctor *doctor)
{
    return runtime_store_settings(doctor->settings, doctor->settings->database,
                                  doctor->runtime.engine.tokens);
}

struct diagnosis doctor_check_database_token(struct doctor *doctor)
{
    struct store_settings store = store_of(doctor);
    struct error err;
    const char *token = store.get_token(store.token_source, doctor->arena, &err);
    if (!token)
        return refuse_own_scope(doctor->arena, &err);
    add_secret(doctor, token);
    return (struct diagnosis){MARK_OK, "granted for Azure Database for PostgreSQL"};
}

bool doctor_wants_tenants(const struct doctor *doctor)
{
    return doctor->settings->tenants.count > 0;
}

struct diagnosis doctor_check_tenants(struct doctor *doctor)
{
    const struct settings *settings = doctor->settings;
    struct error err;
    EACH(tenant, &settings->tenants) {
        if (!tokens_get(doctor->runtime.engine.tokens, doctor->arena, *tenant,
                        settings->engine.fabric_scope, &err)) {
            error_prefix(&err, "tenant %s", *tenant);
            return finding_from_error(doctor->arena, &err);
        }
    }
    return (struct diagnosis){
        MARK_OK,
        text_format(doctor->arena, "a Fabric token is granted in %s",
                    texts_join(doctor->arena, &settings->tenants, ", ")),
        .note = "To check access in one of them, run this again with --azure-tenant-id TENANT."};
}

struct diagnosis doctor_check_store(struct doctor *doctor)
{
    const char *state = NULL;
    struct error err;
    if (store_inspect(store_of(doctor), doctor->arena, &state, &err))
        return (struct diagnosis){MARK_OK, state};
    error_prefix(&err, "LAKESYNC_DATABASE");
    return finding_from_error(doctor->arena, &err);
}
