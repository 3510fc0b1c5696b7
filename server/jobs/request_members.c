#include "lakesync/jobs/request_members.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "lakesync/base/id.h"
#include "lakesync/base/names.h"
#include "lakesync/jobs/address.h"

/* `value` is not blank, and a string has been trimmed. A failure's message follows the name. */
typedef bool value_reader(struct arena *arena, const cJSON *value, struct member_value *out,
                          struct error *err);

static bool read_text(struct arena *arena, const cJSON *value, struct member_value *out,
                      struct error *err)
{
    (void)arena;
    out->text = cJSON_GetStringValue(value);
    if (!out->text || text_has_control(out->text))
        return FAIL(err, ERROR_INVALID_REQUEST, "must be one line of text");
    return true;
}

static bool read_id_or_name(struct arena *arena, const cJSON *value, struct member_value *out,
                            struct error *err)
{
    if (text_has_control(value->valuestring))
        return FAIL(err, ERROR_INVALID_REQUEST, "holds a line break, a tab or a control character");
    if (!read_text(arena, value, out, err) || utf8_length(out->text) > REQUEST_NAME_LENGTH_MAX)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "must be one id or name, as text of at most %d characters",
                    REQUEST_NAME_LENGTH_MAX);
    out->text = text_or(guid_normalize(arena, out->text), out->text);
    return true;
}

static bool read_url(struct arena *arena, const cJSON *value, struct member_value *out,
                     struct error *err)
{
    return (read_text(arena, value, out, err) && strlen(out->text) <= 8 * KIB) ||
           FAIL(err, ERROR_INVALID_REQUEST, "must be a URL of at most 8 KiB");
}

static bool read_address(struct arena *arena, const cJSON *value, struct member_value *out,
                         struct error *err)
{
    return (read_text(arena, value, out, err) && strlen(out->text) <= 8 * KIB) ||
           FAIL(err, ERROR_INVALID_REQUEST, "must be one line of text, of at most 8 KiB");
}

static bool read_item(struct arena *arena, const cJSON *value, struct member_value *out,
                      struct error *err)
{
    return address_is_meant(value->valuestring) ? read_address(arena, value, out, err)
                                                : read_id_or_name(arena, value, out, err);
}

static bool read_tenant(struct arena *arena, const cJSON *value, struct member_value *out,
                        struct error *err)
{
    if (!read_id_or_name(arena, value, out, err) || !text_is_plain(out->text, "-."))
        return FAIL(err, ERROR_INVALID_REQUEST, "must be a tenant's id or domain");
    out->text = text_lower(arena, out->text);
    return true;
}

static bool read_bool(struct arena *arena, const cJSON *value, struct member_value *out,
                      struct error *err)
{
    (void)arena;
    bool flag = false;
    if (!json_to_bool(value, &flag))
        return FAIL(err, ERROR_INVALID_REQUEST, "must be true or false");
    out->number = flag;
    out->text = flag ? "true" : "false";
    return true;
}

static bool read_verify(struct arena *arena, const cJSON *value, struct member_value *out,
                        struct error *err)
{
    (void)arena;
    out->number = text_index(verify_names, cJSON_GetStringValue(value));
    if (out->number < 0)
        return FAIL(err, ERROR_INVALID_REQUEST, "must be \"fabric\", \"onelake\" or \"sql\"");
    out->text = verify_names[out->number];
    return true;
}

static bool read_evidence(struct arena *arena, const cJSON *value, struct member_value *out,
                          struct error *err)
{
    (void)arena;
    out->number = text_index(evidence_names, cJSON_GetStringValue(value));
    if (out->number < 0)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "must be \"reported\", \"consistent\", \"visible\" or \"verified\"");
    out->text = evidence_names[out->number];
    return true;
}

static bool read_seconds_from(int least, struct arena *arena, const cJSON *value,
                              struct member_value *out, struct error *err)
{
    if (!json_to_integer(value, least, TIMEOUT_SECONDS_MAX, &out->number))
        return FAIL(err, ERROR_INVALID_REQUEST, "must be a whole number from %d to %d", least,
                    TIMEOUT_SECONDS_MAX);
    out->text = text_format(arena, "%" PRId64, out->number);
    return true;
}

static bool read_seconds(struct arena *arena, const cJSON *value, struct member_value *out,
                         struct error *err)
{
    return read_seconds_from(1, arena, value, out, err);
}

static bool read_lag(struct arena *arena, const cJSON *value, struct member_value *out,
                     struct error *err)
{
    return read_seconds_from(0, arena, value, out, err);
}

/* An object or an array, perhaps written as text. */
static bool read_json(struct arena *arena, const cJSON *value, struct member_value *out,
                      struct error *err)
{
    const char *text = cJSON_GetStringValue(value);
    out->json = text ? json_parse(arena, text, strlen(text), err) : value;
    if (!out->json)
        return FAIL(err, ERROR_INVALID_REQUEST, "is text that is not JSON: %s", err->message);
    out->text = json_print(arena, out->json);
    return true;
}

/* Splits at commas outside brackets. */
static struct texts split_names(struct arena *arena, const char *text)
{
    char *lines = text_copy(arena, text);
    bool in_brackets = false;
    for (char *at = lines; *at; at++) {
        if (in_brackets && text_starts_with(at, "]]"))
            at++;
        else if (*at == '[' || *at == ']')
            in_brackets = *at == '[';
        else if (*at == ',' && !in_brackets)
            *at = '\n';
    }
    return text_split(arena, lines, '\n');
}

static bool read_names(struct arena *arena, const cJSON *value, struct texts *out,
                       struct error *err)
{
    const char *text = cJSON_GetStringValue(value);
    const cJSON *array = text ? json_parse(arena, text, strlen(text), err) : value;
    if (text && !cJSON_IsArray(array)) {
        const char *first = text + strspn(text, "[ ");
        if (*first == '"' || *first == '\'')
            return FAIL(err, ERROR_INVALID_REQUEST, "holds quotes but is not a JSON list");
        *out = split_names(arena, text);
        return true;
    }
    JSON_EACH(element, array) {
        if (!cJSON_IsString(element))
            return FAIL(err, ERROR_INVALID_REQUEST, "must hold only text");
        LIST_ADD(arena, out, text_trim(arena, element->valuestring));
    }
    return cJSON_IsArray(array) ||
           FAIL(err, ERROR_INVALID_REQUEST, "must be a list of table names");
}

static bool check_evaluated(const char *text, struct error *err)
{
    static const char *const marks[] = {"@{", "@pipeline(", "@variables(", "@activity(", "@item("};
    for (size_t i = 0; text && i < COUNT_OF(marks); i++) {
        if (strstr(text, marks[i])) {
            error_format(err, ERROR_INVALID_REQUEST,
                         "holds an unevaluated pipeline expression, %s...", marks[i]);
            err->hint =
                "Enter the body as dynamic content, so that the pipeline fills in its expressions.";
            return false;
        }
    }
    return true;
}

static bool read_tables(struct arena *arena, const cJSON *value, struct member_value *out,
                        struct error *err)
{
    struct texts names = {0};
    if (!read_names(arena, value, &names, err))
        return false;
    if (names.count > REQUEST_TABLES_MAX)
        return FAIL(err, ERROR_INVALID_REQUEST, "names %zu tables, and the limit is %d",
                    names.count, REQUEST_TABLES_MAX);
    struct buffer text = {.arena = arena};
    EACH(name, &names) {
        struct table_name table;
        if (!check_evaluated(*name, err) || !table_name_parse(arena, *name, &table, err))
            return false;
        LIST_ADD(arena, &out->tables, table);
        buffer_format(&text, "%s\t%s\n", text_or(table.schema, ""), table.name);
    }
    out->text = text.data;
    return true;
}

static const struct {
    const char *name;
    value_reader *read;
} known[MEMBER_COUNT] = {
    [MEMBER_LAKEHOUSE] = {"lakehouse", read_item},
    [MEMBER_ITEM] = {"item", read_item},
    [MEMBER_SQL_ENDPOINT] = {"sql_endpoint", read_item},
    [MEMBER_ADDRESS] = {"address", read_address},
    [MEMBER_WORKSPACE] = {"workspace", read_id_or_name},
    [MEMBER_TABLES] = {"tables", read_tables},
    [MEMBER_IGNORE_TABLES] = {"ignore_tables", read_tables},
    [MEMBER_RECREATE_TABLES] = {"recreate_tables", read_bool},
    [MEMBER_CREATE_TEST_TABLES] = {"create_test_tables", read_bool},
    [MEMBER_REFRESH_METADATA] = {"refresh_metadata", read_bool},
    [MEMBER_VERIFY] = {"verify", read_verify},
    [MEMBER_MIN_EVIDENCE] = {"min_evidence", read_evidence},
    [MEMBER_FAIL_ON_FINDINGS] = {"fail_on_findings", read_bool},
    [MEMBER_ONLY_CHANGED] = {"only_changed", read_bool},
    [MEMBER_MAX_LAG_SECONDS] = {"max_lag_seconds", read_lag},
    [MEMBER_TARGETS] = {"targets", read_json},
    [MEMBER_TENANT_ID] = {"tenant_id", read_tenant},
    [MEMBER_TIMEOUT_SECONDS] = {"timeout_seconds", read_seconds},
    [MEMBER_LABELS] = {"labels", read_json},
    [MEMBER_CALLBACK_URL] = {"callback_url", read_url},
    [MEMBER_CALLBACK_URI] = {"callBackUri", read_url},
    [MEMBER_EVERY_SECONDS] = {"every_seconds", read_seconds},
    [MEMBER_QUIET_SECONDS] = {"quiet_seconds", read_seconds},
    [MEMBER_MAX_DELAY_SECONDS] = {"max_delay_seconds", read_seconds},
};

/* What follows `name` in `spelling`, if case, _ and - are ignored; NULL if it starts otherwise. */
static const char *after_name(const char *spelling, const char *name)
{
    for (;; spelling++, name++) {
        spelling += strspn(spelling, "_-");
        name += strspn(name, "_");
        if (!*name)
            return spelling;
        if (tolower((unsigned char)*spelling) != tolower((unsigned char)*name))
            return NULL;
    }
}

static bool spells(const char *spelling, const char *name)
{
    return spelling && text_equal(after_name(spelling, name), "");
}

static bool takes_suffix(enum member member)
{
    return known[member].read == read_id_or_name || known[member].read == read_item;
}

static enum member find_member(const char *spelling)
{
    enum member member = 0;
    for (; member < MEMBER_COUNT; member++) {
        const char *rest = after_name(spelling, known[member].name);
        if (text_equal(rest, "") ||
            (takes_suffix(member) && (spells(rest, "id") || spells(rest, "name"))))
            break;
    }
    return member;
}

static bool refuse_unknown(struct arena *arena, const char *spelling, struct error *err)
{
    struct texts names = {0};
    for (enum member member = 0; member < MEMBER_COUNT; member++) {
        LIST_ADD(arena, &names, known[member].name);
        if (takes_suffix(member))
            LIST_ADD(arena, &names, text_format(arena, "%s_id", known[member].name));
    }
    struct texts near = names_nearest(arena, &names, spelling);
    error_format(err, ERROR_INVALID_REQUEST, "unknown member \"%.64s\"%s", spelling,
                 names_suggest(arena, &near));
    if (near.count == 0)
        err->hint = "Leave it out, or put it under labels. GET /openapi.json lists the members.";
    return false;
}

static bool read_member(struct arena *arena, const cJSON *given, enum member member,
                        struct member_value *out, struct error *err)
{
    cJSON *value = arena_copy(arena, given, sizeof *given);
    value->valuestring = text_trim(arena, given->valuestring);
    struct member_value read = {0};
    bool blank = cJSON_IsNull(given) || text_equal(value->valuestring, "");
    if (!blank && !(check_evaluated(value->valuestring, err) &&
                    known[member].read(arena, value, &read, err))) {
        error_prefix(err, "%.64s", given->string);
        return false;
    }
    if (out->text && read.text && !text_equal(out->text, read.text))
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "%s is given twice with different values, the second time as \"%.64s\"",
                    known[member].name, given->string);
    read.was_blank = out->was_blank;
    if (read.text)
        *out = read;
    else
        out->was_blank = true;
    return true;
}

bool members_read(struct arena *arena, const cJSON *object, bool is_target, struct members *out,
                  struct error *err)
{
    *out = (struct members){0};
    JSON_EACH(given, object) {
        /* Data Factory adds these two, and they can hold connection strings. */
        if (spells(given->string, "datasets") || spells(given->string, "linkedservices"))
            continue;
        enum member member = find_member(given->string);
        if (member == MEMBER_COUNT)
            return refuse_unknown(arena, given->string, err);
        if (is_target && member >= MEMBER_TARGETS)
            return FAIL(err, ERROR_INVALID_REQUEST,
                        "%s belongs to the whole job, so put it beside targets",
                        known[member].name);
        if (!read_member(arena, given, member, &out->of[member], err))
            return false;
    }
    return true;
}
