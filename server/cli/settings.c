#include "lakesync/cli/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lakesync/base/secret_file.h"
#include "lakesync/cli/flags.h"

static bool is_secret(const struct setting *setting)
{
    return setting->type == SETTING_SECRET || setting->type == SETTING_SIGNING_KEYS ||
           setting->type == SETTING_DESTINATIONS;
}

/* NULL for a secret. */
static const char *flag_of(struct arena *arena, const struct setting *setting)
{
    if (is_secret(setting))
        return NULL;
    static const char prefix[] = "LAKESYNC_";
    char *name =
        text_lower(arena, setting->variable +
                              (text_starts_with(setting->variable, prefix) ? strlen(prefix) : 0));
    for (char *at = strchr(name, '_'); at; at = strchr(at, '_'))
        *at = '-';
    return text_format(arena, "--%s", name);
}

static bool has_file_variable(const struct setting *setting)
{
    return is_secret(setting) || setting->type == SETTING_DATABASE;
}

const char *settings_base_url(struct arena *arena, const char *text, struct url *out)
{
    char *base = text_copy(arena, text);
    for (size_t size = strlen(base); size > 0 && base[size - 1] == '/'; size--)
        base[size - 1] = '\0';
    return url_parse(arena, base, out) && !strpbrk(base, "?#") ? base : NULL;
}

static bool parse_url(struct arena *arena, enum setting_type type, const char *text,
                      const char **out, struct error *err)
{
    if (type == SETTING_AUTHORITY && !strstr(text, "://"))
        text = text_format(arena, "https://%s", text);
    struct url url;
    *out = settings_base_url(arena, text, &url);
    if (!*out)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "must be an http or https URL without a password or query");
    return type == SETTING_URL || url_is_private(&url) ||
           FAIL(err, ERROR_INVALID_REQUEST, "must be https, or http on loopback");
}

static bool parse_names(struct arena *arena, enum setting_type type, const char *text,
                        struct texts *out, struct error *err)
{
    *out = text_split(arena, text_lower(arena, text), ',');
    EACH(name, out)
        if (!text_is_plain(*name + (type == SETTING_HOSTS && text_starts_with(*name, "*.") ? 2 : 0),
                           "-._"))
            return FAIL(err, ERROR_INVALID_REQUEST,
                        "\"%s\" is not a plain name; separate several with commas", *name);
    return true;
}

static bool parse_choice(struct arena *arena, const char *const *choices, const char *text,
                         int *out, struct error *err)
{
    *out = text_index(choices, text);
    struct texts names = {0};
    for (const char *const *name = choices; *name; name++)
        LIST_ADD(arena, &names, *name);
    return *out >= 0 || FAIL(err, ERROR_INVALID_REQUEST, "\"%s\" is not one of %s", text,
                             texts_join(arena, &names, ", "));
}

static bool parse_bool(struct arena *arena, const char *text, bool *out, struct error *err)
{
    static const char *const choices[] = {"false", "true", "0", "1", NULL};
    int choice = 0;
    bool parsed = parse_choice(arena, choices, text, &choice, err);
    *out = choice % 2 == 1;
    return parsed;
}

static bool parse(struct arena *arena, const struct setting *setting, const char *text, void *out,
                  struct error *err)
{
    switch (setting->type) {
    case SETTING_URL:
    case SETTING_UPSTREAM:
    case SETTING_AUTHORITY:
        return parse_url(arena, setting->type, text, out, err);
    case SETTING_ADDRESS:
        return listen_address_parse(arena, text, out) ||
               FAIL(err, ERROR_INVALID_REQUEST, "\"%s\" is not an address such as 127.0.0.1:8080",
                    text);
    case SETTING_TEXTS:
        *(struct texts *)out = text_split(arena, text, ',');
        return ((struct texts *)out)->count > 0 ||
               FAIL(err, ERROR_INVALID_REQUEST, "names nothing");
    case SETTING_NAMES:
    case SETTING_HOSTS:
        return parse_names(arena, setting->type, text, out, err);
    case SETTING_SIGNING_KEYS:
        return callback_parse_secrets(arena, text, out, err);
    case SETTING_DESTINATIONS:
        return destinations_parse(arena, text, out, err);
    case SETTING_CHOICE:
        return parse_choice(arena, setting->choices, text, out, err);
    case SETTING_BOOL:
        return parse_bool(arena, text, out, err);
    case SETTING_COUNT:
        return text_to_integer(text, 1, setting->count_max, out) ||
               FAIL(err, ERROR_INVALID_REQUEST, "\"%s\" is not a whole number from 1 to %" PRId64,
                    text, setting->count_max);
    case SETTING_DURATION:
        return (duration_parse(text, out) && *(int64_t *)out > 0) ||
               FAIL(err, ERROR_INVALID_REQUEST,
                    "\"%s\" is not a duration such as 90s, 15m, 12h or 7d", text);
    case SETTING_FILE: /* The value stays out of the message: it may be a key, pasted by mistake. */
        if (access(text, R_OK) != 0)
            return FAIL(err, ERROR_INVALID_REQUEST, "cannot read the file: %s",
                        strerrordesc_np(errno));
        break;
    case SETTING_TEXT:
    case SETTING_SECRET:
    case SETTING_DATABASE:
        break;
    }
    *(const char **)out = text;
    return true;
}

/* An empty variable counts as not set. */
static bool read_variable(struct arena *arena, const struct setting *setting, const char **out,
                          struct error *err)
{
    *out = text_or(getenv(setting->variable), NULL);
    const char *twin = text_format(arena, "%s_FILE", setting->variable);
    const char *path = has_file_variable(setting) ? text_or(getenv(twin), NULL) : NULL;
    if (!path)
        return true;
    if (*out)
        return FAIL(err, ERROR_INVALID_REQUEST, "%s is set too; set one of them", twin);
    struct bytes content;
    if (!secret_file_read(arena, twin, path, &content, err))
        return false;
    *out = text_trim(arena, (const char *)content.data);
    return **out || FAIL(err, ERROR_INVALID_REQUEST, "the file that %s names is empty", twin);
}

static bool load(struct arena *arena, const struct setting *setting, struct texts *arguments,
                 const char *const *own_flags, struct settings *out, struct error *err)
{
    const char *flag = flag_of(arena, setting);
    bool takes_flag = flag && (!own_flags || text_index(own_flags, flag) < 0);
    struct texts given = {0};
    if (takes_flag &&
        !flags_take(arena, arguments, flag, setting->type == SETTING_BOOL, &given, err))
        return false;
    const char *text = given.count > 0 ? given.items[given.count - 1] : NULL;
    bool loaded = text || read_variable(arena, setting, &text, err);
    text = text_or(text, setting->preset);
    if (loaded && (!text || parse(arena, setting, text, (char *)out + setting->offset, err)))
        return true;
    error_prefix(err, "%s",
                 given.count > 0 ? text_format(arena, "%s (%s)", flag, setting->variable)
                                 : setting->variable);
    return false;
}

static bool check_webhooks(const struct engine_settings *engine, struct error *err)
{
    EACH(destination, &engine->alerts.destinations)
        if (destination->format == FORMAT_WEBHOOK && engine->callbacks.keys.count == 0)
            return FAIL(err, ERROR_INVALID_REQUEST,
                        "LAKESYNC_NOTIFY: %s is signed, so it needs LAKESYNC_CALLBACK_SECRET",
                        destination->label);
    return true;
}

bool settings_load(struct arena *arena, struct texts *arguments, const char *const *own_flags,
                   struct settings *out, struct error *err)
{
    *out = (struct settings){0};
    EACH(setting, &all_settings)
        if (!load(arena, setting, arguments, own_flags, out, err))
            return false;
    out->credential.fabric_scope = out->engine.fabric_scope;
    out->callers.entra.tenant_id = out->credential.tenant_id;
    out->callers.entra.authority_url = out->credential.authority_url;
    out->callers.on_loopback = host_is_loopback(out->listen.host);
    out->engine.alerts.public_url = out->public_url;
    return check_webhooks(&out->engine, err);
}

static void print_setting(struct arena *arena, FILE *out, const struct setting *setting)
{
    struct buffer entry = {.arena = arena};
    const char *flag = flag_of(arena, setting);
    buffer_format(&entry, "  %s", setting->variable);
    if (has_file_variable(setting))
        buffer_format(&entry, ", %s_FILE", setting->variable);
    if (flag)
        buffer_format(&entry, ", %s", flag);
    buffer_format(&entry, "\n      %s\n", setting->help);
    for (const char *const *choice = setting->choices; choice && *choice; choice++)
        buffer_format(&entry, "%s%s%s", choice == setting->choices ? "      One of: " : ", ",
                      *choice, choice[1] ? "" : "\n");
    if (setting->preset)
        buffer_format(&entry, "      Default: %s\n", setting->preset);
    (void)fputs(entry.data, out);
}

void settings_print(struct arena *arena, FILE *out)
{
    EACH(setting, &all_settings)
        print_setting(arena, out, setting);
}
