#include "lakesync/http/caller_config.h"

#include <string.h>

#include "lakesync/base/id.h"

enum { KEY_LENGTH_MIN = 16, NAME_SIZE_MAX = 64 };

/* These two are in the order of their enums. */
static const char *const credential_members[] = {"key", "entra_object_id", "entra_role", NULL};
const char *const permission_names[] = {"sync",   "recreate", "test_tables", "read_all",
                                        "forget", "watch",    "cancel_all",  NULL};

static const struct caller admin = {"admin", ALLOW_EVERYTHING, .any_workspace = true,
                                    .any_tenant = true};

#define WRONG(err, ...) FAIL(err, ERROR_INVALID_REQUEST, __VA_ARGS__)

const struct caller *caller_config_find(struct arena *arena, const struct caller_config *config,
                                        enum caller_credential_kind kind, const struct texts *texts)
{
    const struct caller_credential *first = NULL;
    EACH(text, texts) {
        struct bytes digest = sha256(arena, bytes_of(*text));
        EACH(credential, config)
            if (digest_equal(digest, credential->digest) && credential->kind == kind &&
                (!first || credential < first))
                first = credential;
    }
    return first ? first->caller : NULL;
}

static bool check_key(const char *label, const char *key, struct error *err)
{
    if (utf8_length(key) < KEY_LENGTH_MIN)
        return WRONG(err,
                     "%s must have at least %d characters. Make one with: openssl rand -hex 32",
                     label, KEY_LENGTH_MIN);
    if (text_has_control(key) || key[0] == ' ' || key[strlen(key) - 1] == ' ')
        return WRONG(
            err, "%s has a control character, or a space at one end, so no header can carry it.",
            label);
    return true;
}

static bool add_credential(struct arena *arena, struct caller_config *config,
                           enum caller_credential_kind kind, const char *text,
                           const struct caller *caller, struct error *err)
{
    if (kind == CALLER_KEY &&
        !check_key(caller == &admin ? "LAKESYNC_API_KEY" : "a key", text, err))
        return false;
    const char *plain = kind == CALLER_OBJECT_ID ? guid_normalize(arena, text) : text;
    if (!plain)
        return WRONG(err, "entra_object_id must be a GUID");
    const struct caller *holder =
        caller_config_find(arena, config, kind, &(struct texts){&plain, 1});
    if (holder)
        return WRONG(err, "the same %s is already given to %s", credential_members[kind],
                     holder == &admin ? "LAKESYNC_API_KEY" : holder->name);
    LIST_ADD(arena, config,
             (struct caller_credential){kind, sha256(arena, bytes_of(plain)), caller});
    return true;
}

/* A text counts as a list of one. The list stays empty only if the member is absent. */
static bool read_list(struct arena *arena, const cJSON *entry, const char *name, struct texts *out,
                      struct error *err)
{
    *out = (struct texts){0};
    const cJSON *value = cJSON_GetObjectItemCaseSensitive(entry, name);
    if (cJSON_IsString(value))
        LIST_ADD(arena, out, value->valuestring);
    JSON_EACH(item, cJSON_IsArray(value) ? value : NULL)
        LIST_ADD(arena, out, cJSON_GetStringValue(item));
    bool is_good = !value || out->count > 0;
    EACH(text, out)
        is_good = is_good && !text_is_empty(*text);
    return is_good || WRONG(err, "%s must be a text or a list of texts, and not empty", name);
}

static bool is_wildcard(const struct texts *texts)
{
    return texts->count == 1 && text_equal(texts->items[0], "*");
}

/* For an error message. Empty if the text is long enough to be a misplaced key. */
static const char *quoted(struct arena *arena, const char *text)
{
    return utf8_length(text) < KEY_LENGTH_MIN ? text_format(arena, " \"%s\"", text) : "";
}

static bool check_members(struct arena *arena, const cJSON *entry, struct error *err)
{
    static const char *names[] = {"name",    "key",  "entra_object_id", "entra_role", "workspaces",
                                  "tenants", "allow"};
    const struct texts known = {names, COUNT_OF(names)};
    if (!cJSON_IsObject(entry))
        return WRONG(err, "must be an object");
    JSON_EACH(member, entry)
        if (!texts_contain(&known, member->string))
            return WRONG(err, "unknown member%s; the members are %s", quoted(arena, member->string),
                         texts_join(arena, &known, ", "));
    return true;
}

static bool read_name(const cJSON *entry, struct caller *caller, struct error *err)
{
    caller->name = json_text(entry, "name");
    if (!text_is_plain(caller->name, "-._@") || strlen(caller->name) > NAME_SIZE_MAX)
        return WRONG(err, "name must be 1 to %d letters, digits or any of -._@", NAME_SIZE_MAX);
    if (text_equal_nocase(caller->name, admin.name) ||
        text_equal_nocase(caller->name, ANONYMOUS_NAME))
        return WRONG(err, "the name %s is reserved", caller->name);
    return true;
}

static bool read_workspaces(struct arena *arena, const cJSON *entry, struct caller *caller,
                            struct error *err)
{
    struct texts given;
    if (!read_list(arena, entry, "workspaces", &given, err))
        return false;
    if (given.count == 0)
        return WRONG(err, "workspaces is required: a list of ids, or \"*\"");
    caller->any_workspace = is_wildcard(&given);
    if (caller->any_workspace)
        return true;
    EACH(text, &given) {
        const char *id = guid_normalize(arena, *text);
        if (!id)
            return WRONG(err, "workspaces takes GUIDs, or \"*\" alone, but no names");
        LIST_ADD(arena, &caller->workspaces, id);
    }
    return true;
}

static bool read_tenants(struct arena *arena, const cJSON *entry, const char *own_tenant,
                         struct caller *caller, struct error *err)
{
    struct texts given;
    if (!read_list(arena, entry, "tenants", &given, err))
        return false;
    caller->any_tenant = is_wildcard(&given);
    if (caller->any_tenant)
        return true;
    if (given.count == 0)
        LIST_ADD(arena, &caller->tenants, "");
    EACH(text, &given) {
        const char *tenant = text_or(guid_normalize(arena, *text), text_lower(arena, *text));
        if (!text_is_plain(tenant, "-._"))
            return WRONG(err, "tenants takes ids or domains, or \"*\" alone");
        LIST_ADD(arena, &caller->tenants, text_equal_nocase(tenant, own_tenant) ? "" : tenant);
    }
    return true;
}

static bool read_permissions(struct arena *arena, const cJSON *entry, struct caller *caller,
                             struct error *err)
{
    struct texts given;
    if (!read_list(arena, entry, "allow", &given, err))
        return false;
    caller->permissions = given.count == 0 ? ALLOW_SYNC : 0;
    EACH(text, &given) {
        int index = text_index(permission_names, *text);
        if (index < 0 || 1U << index == ALLOW_CANCEL_ALL)
            return WRONG(err,
                         "unknown permission%s; allow takes sync, recreate, test_tables, read_all, "
                         "forget, watch",
                         quoted(arena, *text));
        caller->permissions |= 1U << index;
    }
    return true;
}

static bool read_credentials(struct arena *arena, const cJSON *entry, const struct caller *caller,
                             struct caller_config *config, struct error *err)
{
    int kinds_given = 0;
    for (enum caller_credential_kind kind = CALLER_KEY; kind <= CALLER_ROLE; kind++) {
        struct texts given;
        if (!read_list(arena, entry, credential_members[kind], &given, err))
            return false;
        kinds_given += given.count > 0;
        EACH(text, &given)
            if (!add_credential(arena, config, kind, *text, caller, err))
                return false;
    }
    return kinds_given == 1 || WRONG(err, "give exactly one of key, entra_object_id, entra_role");
}

static bool read_entry(struct arena *arena, const cJSON *entry, const char *own_tenant,
                       struct caller_config *config, struct error *err)
{
    struct caller *caller = arena_alloc(arena, sizeof *caller);
    return check_members(arena, entry, err) && read_name(entry, caller, err) &&
           read_workspaces(arena, entry, caller, err) &&
           read_tenants(arena, entry, own_tenant, caller, err) &&
           read_permissions(arena, entry, caller, err) &&
           read_credentials(arena, entry, caller, config, err);
}

bool caller_config_read(struct arena *arena, const struct caller_settings *settings,
                        struct caller_config *out, struct error *err)
{
    *out = (struct caller_config){0};
    if (settings->api_key &&
        !add_credential(arena, out, CALLER_KEY, settings->api_key, &admin, err))
        return false;
    if (!settings->list)
        return true;
    struct json_failure failure;
    const cJSON *list = json_parse_at(arena, settings->list, strlen(settings->list), &failure, err);
    if (!list)
        return WRONG(err, "LAKESYNC_CALLERS is not valid JSON, near byte %zu", failure.offset + 1);
    if (!cJSON_IsArray(list) || !json_first(list))
        return WRONG(err, "LAKESYNC_CALLERS must be a JSON list of at least one caller");
    size_t number = 1;
    JSON_EACH(entry, list) {
        if (!read_entry(arena, entry, settings->entra.tenant_id, out, err)) {
            error_prefix(err, "LAKESYNC_CALLERS, entry %zu", number);
            return false;
        }
        number++;
    }
    return true;
}
