#include "lakesync/jobs/request.h"

#include <stdlib.h>
#include <string.h>

#include "lakesync/base/encoding.h"
#include "lakesync/base/time.h"
#include "lakesync/jobs/request_address.h"
#include "lakesync/jobs/request_body.h"
#include "lakesync/jobs/request_kind.h"

enum { LABEL_NAME_MAX = 128, LABEL_VALUE_MAX = 1024 };

const char *const item_kind_names[] = {"lakehouse", "item", "sql_endpoint", NULL};

static const struct field spec_fields[] = {
    FIELD("workspace", struct target_spec, workspace),
    {"kind", FIELD_ENUM, offsetof(struct target_spec, kind), .names = item_kind_names},
    FIELD("item", struct target_spec, item),
    {"tables", FIELD_LIST, offsetof(struct target_spec, tables), &table_name_shape},
    {"ignore_tables", FIELD_LIST, offsetof(struct target_spec, ignore_tables), &table_name_shape},
    FIELD("recreate_tables", struct target_spec, recreate_tables),
    FIELD("create_test_tables", struct target_spec, create_test_tables),
    FIELD("skip_refresh", struct target_spec, skip_refresh),
    {"verify", FIELD_ENUM, offsetof(struct target_spec, verify), .names = verify_names},
    {"min_evidence", FIELD_ENUM, offsetof(struct target_spec, min_evidence),
     .names = evidence_names},
    FIELD("fail_on_findings", struct target_spec, fail_on_findings),
    {"mode", FIELD_ENUM, offsetof(struct target_spec, mode), .names = judge_mode_names},
    FIELD("max_lag", struct target_spec, max_lag_ms),
    FIELD("yields", struct target_spec, yields),
};
const struct shape target_spec_shape = SHAPE(struct target_spec, spec_fields);

static const struct field label_fields[] = {
    FIELD("name", struct label, name),
    FIELD("value", struct label, value),
};
const struct shape label_shape = SHAPE(struct label, label_fields);

/* All but the targets, for the digest. */
static const struct field request_fields[] = {
    FIELD("tenant_id", struct sync_request, tenant_id),
    FIELD("timeout_ms", struct sync_request, timeout_ms),
    {"labels", FIELD_LIST, offsetof(struct sync_request, labels), &label_shape},
    FIELD("callback_url", struct sync_request, callback.url),
};
static const struct shape request_shape = SHAPE(struct sync_request, request_fields);

bool spec_covers_workspace(const struct target_spec *spec)
{
    return text_equal(spec->item, "*");
}

static bool is_mentioned(const struct member_value *value)
{
    return value->text || value->was_blank;
}

/* A target's members over their defaults. A blank in place of a required one inherits nothing. */
static struct members inherit(const struct members *own, const struct members *defaults)
{
    struct members merged = *own;
    bool names_item =
        is_mentioned(&own->of[MEMBER_LAKEHOUSE]) || is_mentioned(&own->of[MEMBER_ITEM]) ||
        is_mentioned(&own->of[MEMBER_SQL_ENDPOINT]) || is_mentioned(&own->of[MEMBER_ADDRESS]);
    for (enum member member = 0; member < MEMBER_TARGETS; member++) {
        const struct member_value *value = &own->of[member];
        bool stands = member == MEMBER_WORKSPACE
                          ? is_mentioned(value) || own->of[MEMBER_ADDRESS].text
                          : value->text != NULL;
        if (member < MEMBER_WORKSPACE ? !names_item : !stands)
            merged.of[member] = defaults->of[member];
        merged.of[member].was_blank = value->was_blank || defaults->of[member].was_blank;
    }
    return merged;
}

static bool choose_item(const struct members *members, struct target_spec *spec, struct error *err)
{
    const char *blank = NULL;
    for (enum item_kind kind = KIND_LAKEHOUSE; kind <= KIND_SQL_ENDPOINT; kind++) {
        const struct member_value *value = &members->of[MEMBER_LAKEHOUSE + kind];
        if (value->text && spec->item)
            return FAIL(err, ERROR_INVALID_REQUEST, "both %s and %s are given; give one of them",
                        item_kind_names[spec->kind], item_kind_names[kind]);
        if (value->text) {
            spec->kind = kind;
            spec->item = value->text;
        } else if (value->was_blank) {
            blank = item_kind_names[kind];
        }
    }
    if (!spec->item && blank)
        return FAIL(err, ERROR_INVALID_REQUEST, "%s is empty; give an id, a name, or \"*\" for all",
                    blank);
    return spec->item ||
           FAIL(err, ERROR_INVALID_REQUEST,
                "lakehouse_id is missing; give lakehouse, item or sql_endpoint, by id or name");
}

static bool check_spec(const struct target_spec *spec, const struct members *members,
                       struct error *err)
{
    if (text_equal(spec->workspace, "*"))
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "workspace cannot be \"*\"; list the workspaces in targets");
    EACH(table, &spec->tables)
        if (strchr(table->name, '*') || strchr(text_or(table->schema, ""), '*'))
            return FAIL(err, ERROR_INVALID_REQUEST,
                        "tables takes no wildcard; leave it out to judge every table");
    if (spec->recreate_tables && members->of[MEMBER_TABLES].was_blank) {
        error_format(err, ERROR_INVALID_REQUEST,
                     "recreate_tables beside an empty tables would rebuild every table");
        err->hint = "Name the tables, or leave tables out if you do mean all of them.";
        return false;
    }
    if (spec->recreate_tables && spec_covers_workspace(spec))
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "recreate_tables cannot go with \"*\"; name each item to rebuild");
    return true;
}

/* Without `verify`, the level is the lowest that can give `min_evidence`, and whatever else needs
 * OneLake. */
static bool choose_verify(struct arena *arena, enum request_kind kind,
                          const struct member_value *given, struct target_spec *spec,
                          struct error *err)
{
    enum verify needed = verify_needed_for(spec->min_evidence);
    const char *wanted = text_format(arena, "min_evidence %s", evidence_names[spec->min_evidence]);
    if ((spec->fail_on_findings || spec->mode != MODE_SYNC) && needed == VERIFY_FABRIC) {
        needed = VERIFY_ONELAKE;
        wanted = spec->fail_on_findings ? "fail_on_findings" : "only_changed";
        wanted =
            kind == REQUEST_SYNC ? wanted : text_format(arena, "a %s", request_kind_names[kind]);
    }
    if (needed > VERIFY_FABRIC && spec->kind == KIND_SQL_ENDPOINT)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "%s needs lakehouse or item, because sql_endpoint does not say "
                    "where its tables lie",
                    wanted);
    if (needed > VERIFY_FABRIC && spec->skip_refresh)
        return FAIL(err, ERROR_INVALID_REQUEST, "refresh_metadata is false, but %s needs a refresh",
                    wanted);
    spec->verify = given->text ? (enum verify)given->number : needed;
    spec->takes_default_verify =
        !given->text && spec->kind != KIND_SQL_ENDPOINT && !spec->skip_refresh;
    return spec->verify >= needed ||
           FAIL(err, ERROR_INVALID_REQUEST,
                "verify %s cannot give %s; ask for verify %s, or leave verify out", given->text,
                wanted, verify_names[needed]);
}

static bool check_evidence(const struct target_spec *spec, struct error *err)
{
    if (spec->skip_refresh && !spec->create_test_tables)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "refresh_metadata is false and create_test_tables is not set, so there is "
                    "nothing to do");
    if (spec->skip_refresh &&
        (spec->recreate_tables || spec->verify > VERIFY_FABRIC || spec->tables.count > 0))
        return FAIL(
            err, ERROR_INVALID_REQUEST,
            "refresh_metadata is false, but tables, recreate_tables and verify need a refresh");
    if (spec->create_test_tables && (spec->kind != KIND_LAKEHOUSE || spec_covers_workspace(spec)))
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "create_test_tables needs one lakehouse, given as lakehouse");
    if (spec->verify > VERIFY_FABRIC && spec->kind == KIND_SQL_ENDPOINT)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "verify %s needs lakehouse or item, because sql_endpoint does not say where "
                    "its tables lie",
                    verify_names[spec->verify]);
    return true;
}

static bool read_spec(struct arena *arena, enum request_kind kind, const struct members *members,
                      struct target_spec *out, struct error *err)
{
    const struct member_value *of = members->of;
    struct target_spec spec = {
        .workspace = of[MEMBER_WORKSPACE].text,
        .tables = of[MEMBER_TABLES].tables,
        .ignore_tables = of[MEMBER_IGNORE_TABLES].tables,
        .recreate_tables = of[MEMBER_RECREATE_TABLES].number,
        .create_test_tables = of[MEMBER_CREATE_TEST_TABLES].number,
        .skip_refresh = of[MEMBER_REFRESH_METADATA].text && !of[MEMBER_REFRESH_METADATA].number,
        .min_evidence = (enum evidence)of[MEMBER_MIN_EVIDENCE].number,
        .fail_on_findings = of[MEMBER_FAIL_ON_FINDINGS].number,
    };
    if (!spec.workspace && of[MEMBER_ADDRESS].was_blank)
        return FAIL(err, ERROR_INVALID_REQUEST, "address is empty; give one such as prod/gold");
    if (!spec.workspace)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "workspace_id is %s; give the workspace's id or name",
                    of[MEMBER_WORKSPACE].was_blank ? "empty" : "missing");
    if (!choose_item(members, &spec, err) || !request_kind_read_spec(kind, members, &spec, err) ||
        !check_spec(&spec, members, err) ||
        !choose_verify(arena, kind, &of[MEMBER_VERIFY], &spec, err) || !check_evidence(&spec, err))
        return false;
    *out = spec;
    return true;
}

static bool add_target(struct arena *arena, const struct members *members,
                       struct sync_request *request, struct error *err)
{
    struct members plain = *members;
    struct target_spec spec;
    if (!members_expand_address(arena, &plain, err) ||
        !read_spec(arena, request->kind, &plain, &spec, err))
        return false;
    struct target_spec as_given;
    if (read_spec(arena, request->kind, members, &as_given, &(struct error){0}) &&
        as_given.item != spec.item)
        spec.as_given = arena_copy(arena, &as_given, sizeof as_given);
    LIST_ADD(arena, &request->targets, spec);
    return true;
}

static bool add_listed_target(struct arena *arena, const cJSON *object,
                              const struct members *defaults, struct sync_request *request,
                              struct error *err)
{
    struct members own;
    if (cJSON_IsString(object)) {
        cJSON *wrapped = json_object(arena);
        json_add_text(wrapped, "address", object->valuestring);
        object = wrapped;
    }
    if (!cJSON_IsObject(object))
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "must be an object, such as {\"lakehouse\": \"gold\"}, or an address");
    if (!members_read(arena, object, true, &own, err))
        return false;
    struct members merged = inherit(&own, defaults);
    return add_target(arena, &merged, request, err);
}

static bool add_targets(struct arena *arena, const struct members *members,
                        struct sync_request *request, struct error *err)
{
    const cJSON *targets = members->of[MEMBER_TARGETS].json;
    if (!targets)
        return add_target(arena, members, request, err);
    if (!cJSON_IsArray(targets))
        return FAIL(err, ERROR_INVALID_REQUEST, "targets must be a list of objects or addresses");
    int count = cJSON_GetArraySize(targets);
    if (count == 0)
        return FAIL(err, ERROR_INVALID_REQUEST, "targets is empty, so there is nothing to do");
    if (count > REQUEST_TARGETS_MAX)
        return FAIL(err, ERROR_INVALID_REQUEST, "targets lists %d, and the limit is %d", count,
                    REQUEST_TARGETS_MAX);
    JSON_EACH(target, targets) {
        if (!add_listed_target(arena, target, members, request, err)) {
            error_prefix(err, "targets[%zu]", request->targets.count);
            return false;
        }
    }
    return true;
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp(((const struct label *)a)->name, ((const struct label *)b)->name);
}

static bool add_labels(struct arena *arena, const cJSON *object, struct labels *labels,
                       struct error *err)
{
    if (object && (!cJSON_IsObject(object) || cJSON_GetArraySize(object) > REQUEST_LABELS_MAX))
        return FAIL(err, ERROR_INVALID_REQUEST, "labels must be an object of up to %d strings",
                    REQUEST_LABELS_MAX);
    JSON_EACH(label, object) {
        if (cJSON_IsNull(label))
            continue;
        if (!cJSON_IsString(label) || strlen(label->valuestring) > LABEL_VALUE_MAX ||
            strlen(label->string) > LABEL_NAME_MAX)
            return FAIL(err, ERROR_INVALID_REQUEST,
                        "labels: \"%.64s\" must be a string of at most %d bytes, under a name of "
                        "at most %d",
                        label->string, LABEL_VALUE_MAX, LABEL_NAME_MAX);
        LIST_ADD(arena, labels, (struct label){label->string, label->valuestring});
    }
    if (labels->count > 1)
        qsort(labels->items, labels->count, sizeof *labels->items, compare_labels);
    return true;
}

static bool choose_callback(const struct members *members, struct callback *out, struct error *err)
{
    const char *signed_url = members->of[MEMBER_CALLBACK_URL].text;
    const char *webhook_url = members->of[MEMBER_CALLBACK_URI].text;
    if (signed_url && webhook_url)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "a job has one callback, so callback_url cannot go with the WebHook activity's "
                    "callBackUri");
    if (signed_url || webhook_url)
        *out = (struct callback){signed_url ? CALLBACK_SIGNED : CALLBACK_WEBHOOK,
                                 text_or(signed_url, webhook_url)};
    return true;
}

bool request_parse_as(struct arena *arena, enum request_kind kind, const char *body, size_t size,
                      struct sync_request *out, struct error *err)
{
    struct members members;
    const cJSON *object = request_body_parse(arena, body, size, err);
    if (!object || !members_read(arena, object, false, &members, err))
        return false;
    *out = (struct sync_request){
        .tenant_id = members.of[MEMBER_TENANT_ID].text,
        .timeout_ms = members.of[MEMBER_TIMEOUT_SECONDS].number * SECOND_MS,
        .kind = kind,
    };
    return add_targets(arena, &members, out, err) &&
           choose_callback(&members, &out->callback, err) &&
           add_labels(arena, members.of[MEMBER_LABELS].json, &out->labels, err) &&
           request_kind_read_rest(&members, out, err);
}

bool request_parse(struct arena *arena, const char *body, size_t size, struct sync_request *out,
                   struct error *err)
{
    return request_parse_as(arena, REQUEST_SYNC, body, size, out, err);
}

void request_apply_default_verify(struct sync_request *request, enum verify level)
{
    EACH(spec, &request->targets)
        if (spec->takes_default_verify && spec->verify < level)
            spec->verify = level;
}

const char *request_digest(struct arena *arena, const struct sync_request *request)
{
    struct buffer text = {.arena = arena};
    buffer_add_text(&text, record_pack(arena, &request_shape, request));
    /* One at a time: with what they inherit, the targets can be a hundred times the body. */
    EACH(spec, &request->targets) {
        struct arena *scratch = arena_new();
        struct bytes digest =
            sha256(scratch, bytes_of(record_pack(scratch, &target_spec_shape,
                                                 spec->as_given ? spec->as_given : spec)));
        buffer_add_text(&text, base64url_encode(scratch, digest));
        arena_free(scratch);
    }
    return base64url_encode(arena, sha256(arena, bytes_of(text.data)));
}
