/* One table gives each setting its variable, its flag and its line of help. */
#pragma once
#include <stdio.h>

#include "lakesync/base/log.h"
#include "lakesync/base/url.h"
#include "lakesync/http/server.h"
#include "lakesync/worker/engine.h"

enum database_auth { DATABASE_AUTH_PASSWORD, DATABASE_AUTH_ENTRA };

struct settings {
    struct listen_address listen;
    const char *public_url;
    int64_t request_timeout_ms;
    const char *database;
    enum database_auth database_auth;
    struct caller_settings callers;
    struct texts tenants;
    struct credential_settings credential;
    struct engine_settings engine;
    enum verify default_verify;
    int64_t workers;
    const char *ca_file;
    bool has_metrics_by_endpoint;
    enum log_level log_level;
    enum log_format log_format;
};

enum setting_type {
    SETTING_TEXT,
    SETTING_SECRET,       /* Has no flag. */
    SETTING_SIGNING_KEYS, /* A secret too. */
    SETTING_DESTINATIONS, /* A secret too. */
    SETTING_DATABASE,     /* May hold a password, so like a secret it has a _FILE variable. */
    SETTING_FILE,         /* Must be readable. */
    SETTING_URL,
    SETTING_UPSTREAM,  /* Gets our tokens: https, or http on loopback. */
    SETTING_AUTHORITY, /* The same, but https:// may be left out, as in Azure's SDKs. */
    SETTING_ADDRESS,
    SETTING_TEXTS, /* Separated by commas. */
    SETTING_NAMES, /* Ids or domains, separated by commas. */
    SETTING_HOSTS, /* The same, and each may start with *. */
    SETTING_CHOICE,
    SETTING_BOOL,
    SETTING_COUNT,
    SETTING_DURATION,
};

struct setting {
    const char *variable;
    enum setting_type type;
    size_t offset;
    const char *preset; /* The default, as a user would write it. */
    const char *help;
    const char *const *choices;
    int64_t count_max;
};

struct setting_table {
    const struct setting *items;
    size_t count;
};

extern const struct setting_table all_settings;

/* A flag, if there is one, wins over its variable. Takes the flags that it knows out of
 * `arguments`, as --name VALUE or --name=VALUE. It leaves `own_flags`, which end with NULL, for the
 * command to read. A failure names the setting. */
MUST_USE bool settings_load(struct arena *arena, struct texts *arguments,
                            const char *const *own_flags, struct settings *out, struct error *err);
void settings_print(struct arena *arena, FILE *out);

/* The URL without its final slashes. NULL unless url_parse takes it and a path can follow it. */
const char *settings_base_url(struct arena *arena, const char *text, struct url *out);
