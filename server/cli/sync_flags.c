#include "lakesync/cli/sync_flags.h"

#include <inttypes.h>
#include <string.h>

#include "lakesync/base/json.h"
#include "lakesync/base/time.h"
#include "lakesync/cli/flags.h"
#include "lakesync/cli/operands.h"
#include "lakesync/jobs/request.h"

struct sync_flag {
    const char *name;
    const char *value; /* What the help calls its value; NULL for a switch. */
    const char *member;
    /* Makes the member of one or more values. NULL on failure. */
    cJSON *(*build)(struct arena *arena, const struct texts *values, struct error *err);
    const char *help;
    const char *only_for; /* The command whose help shows it; NULL for both. */
};

const char *const sync_own_flags[] = {"--verify", "--database", NULL};

static cJSON *as_text(struct arena *arena, const struct texts *values, struct error *err)
{
    if (values->count == 1)
        return cJSON_CreateString(text_trim(arena, values->items[0]));
    error_format(err, ERROR_INVALID_REQUEST, "give it only once");
    return NULL;
}

static cJSON *as_list(struct arena *arena, const struct texts *values, struct error *err)
{
    (void)err;
    return cJSON_CreateString(texts_join(arena, values, ","));
}

static cJSON *as_false(struct arena *arena, const struct texts *values, struct error *err)
{
    if (text_equal(texts_join(arena, values, ","), "true"))
        return cJSON_CreateFalse();
    error_format(err, ERROR_INVALID_REQUEST, "give it once, without a value");
    return NULL;
}

static cJSON *as_seconds(struct arena *arena, const struct texts *values, struct error *err)
{
    int64_t duration_ms = 0;
    if (values->count == 1 && duration_parse(values->items[0], &duration_ms))
        return cJSON_CreateString(text_format(arena, "%" PRId64, duration_ms / SECOND_MS));
    return as_text(arena, values, err);
}

static cJSON *as_pairs(struct arena *arena, const struct texts *values, struct error *err)
{
    cJSON *object = cJSON_CreateObject();
    EACH(pair, values) {
        size_t name_size = strcspn(*pair, "=");
        const char *name = arena_copy(arena, *pair, name_size);
        if (name_size == 0 || !(*pair)[name_size] || json_get(object, name)) {
            error_format(err, ERROR_INVALID_REQUEST, "\"%s\" is not NAME=VALUE with a new name",
                         *pair);
            cJSON_Delete(object);
            return NULL;
        }
        json_add_text(object, name, *pair + name_size + 1);
    }
    return object;
}

static const struct sync_flag table[] = {
    {"--tables", "A,B", "tables", as_list, "Judge only these tables, and each must exist."},
    {"--ignore-tables", "A,B", "ignore_tables", as_list,
     "Report these tables, but never fail for them. * is a wildcard."},
    {"--recreate-tables", NULL, "recreate_tables", as_text,
     "Have Fabric drop and rebuild the SQL tables in scope.", "sync"},
    {"--only-changed", NULL, "only_changed", as_text,
     "Refresh only the tables that have changed since they passed, or none.", "sync"},
    {"--max-lag", "TIME", "max_lag_seconds", as_seconds,
     "Do not fail for a change younger than this: seconds, or a duration such as 5m.", "check"},
    {"--max-lag-seconds", "N", "max_lag_seconds", as_text, "The same, in seconds.", "check"},
    {"--verify", "LEVEL", "verify", as_text,
     "How to check freshness: fabric, onelake or sql. Default: LAKESYNC_VERIFY. A check needs at "
     "least onelake."},
    {"--min-evidence", "LEVEL", "min_evidence", as_text,
     "Fail for a table that passes on less: reported, consistent, visible or verified."},
    {"--fail-on-findings", NULL, "fail_on_findings", as_text,
     "Fail for a dropped column, an unsupported feature or any other finding."},
    {"--create-test-tables", NULL, "create_test_tables", as_text,
     "First write the tables test1 and Test2, which must then arrive.", "sync"},
    {"--no-refresh", NULL, "refresh_metadata", as_false,
     "Only write the test tables, and claim no freshness.", "sync"},
    {"--tenant-id", "TENANT", "tenant_id", as_text, "Work in this tenant of LAKESYNC_TENANTS."},
    {"--timeout", "TIME", "timeout_seconds", as_seconds,
     "Deadline for the whole job: seconds, or a duration such as 5m. Default: 15m"},
    {"--timeout-seconds", "N", "timeout_seconds", as_text, "The same, in seconds."},
    {"--label", "NAME=VALUE", "labels", as_pairs, "Keep this label on the job. Up to 16."},
};

static bool take_member(struct arena *arena, struct texts *arguments, const struct sync_flag *flag,
                        cJSON *body, struct error *err)
{
    struct texts values;
    if (!flags_take(arena, arguments, flag->name, !flag->value, &values, err))
        return false;
    if (values.count == 0)
        return true;
    if (json_get(body, flag->member))
        return FAIL(err, ERROR_INVALID_REQUEST, "%s: another flag has set %s", flag->name,
                    flag->member);
    cJSON *value = flag->build(arena, &values, err);
    if (!value) {
        error_prefix(err, "%s", flag->name);
        return false;
    }
    return cJSON_AddItemToObject(body, flag->member, value);
}

/* The flags that are no part of the request. */
static bool take_own_flags(struct arena *arena, struct texts *arguments, struct sync_options *out,
                           struct error *err)
{
    struct texts servers;
    struct texts databases;
    if (!flags_take(arena, arguments, "--server", false, &servers, err) ||
        !flags_take(arena, arguments, "--database", false, &databases, err) ||
        !flags_take_switch(arena, arguments, "--json", &out->as_json, err) ||
        !flags_take_switch(arena, arguments, "--show-all", &out->shows_all, err))
        return false;
    out->server = servers.count > 0 ? servers.items[servers.count - 1] : NULL;
    out->database =
        databases.count > 0 ? text_or(databases.items[databases.count - 1], NULL) : NULL;
    return true;
}

bool sync_flags_read(struct arena *arena, struct texts *arguments, struct sync_options *out,
                     struct error *err)
{
    cJSON *body = json_object(arena);
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (!take_member(arena, arguments, &table[i], body, err))
            return false;
    if (!take_own_flags(arena, arguments, out, err) || !operands_take(arena, arguments, body, err))
        return false;
    if (!operands_name_item(body))
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "%s needs an ADDRESS such as prod/gold, or a WORKSPACE and a LAKEHOUSE",
                    out->command);
    int64_t seconds = 0;
    if (!json_to_integer(json_get(body, "timeout_seconds"), 1, TIMEOUT_SECONDS_MAX, &seconds))
        seconds = TIMEOUT_SECONDS_USUAL;
    out->timeout_ms = seconds * SECOND_MS;
    out->body = json_print(arena, body);
    return true;
}

static void print_flags(FILE *out, const char *command)
{
    operands_print_help(out);
    for (const struct sync_flag *flag = table; flag < table + COUNT_OF(table); flag++)
        if (text_equal(text_or(flag->only_for, command), command))
            (void)fprintf(out, "  %s%s%s\n      %s\n", flag->name, flag->value ? " " : "",
                          text_or(flag->value, ""), flag->help);
    (void)fputs(
        "  --show-all\n      List every table. Without it, more than ten fresh ones are only "
        "counted.\n"
        "  --json\n      Print the job as JSON, and nothing else, on standard output.\n"
        "  --database LOCATION\n      Remember tables between runs, in this SQLite file or "
        "postgresql:// URL.\n"
        "  --server URL\n      Have this service do the work, calling it with "
        "LAKESYNC_API_KEY.\n",
        out);
}

void sync_flags_print(FILE *out)
{
    print_flags(out, "sync");
}

void check_flags_print(FILE *out)
{
    print_flags(out, "check");
}
