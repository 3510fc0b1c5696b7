#include "lakesync/jobs/plain_request.h"

#include <string.h>

#include "lakesync/base/time.h"

static void add_part(struct buffer *out, const char *part)
{
    size_t size = strlen(part);
    if (part[0] != ' ' && part[size - 1] != ' ' && !strpbrk(part, ".[],")) {
        buffer_add_text(out, part);
        return;
    }
    buffer_add_text(out, "[");
    for (const char *at = part; *at; at++)
        buffer_add(out, *at == ']' ? "]]" : at, *at == ']' ? 2 : 1);
    buffer_add_text(out, "]");
}

static void write_tables(struct buffer *out, const char *name, const struct table_names *tables)
{
    if (tables->count == 0)
        return;
    json_write_name(out, name);
    json_write_raw(out, "[");
    EACH(table, tables) {
        struct buffer text = {.arena = out->arena};
        if (table->schema) {
            add_part(&text, table->schema);
            buffer_add_text(&text, ".");
        }
        add_part(&text, table->name);
        json_write_text(out, text.data);
    }
    buffer_add_text(out, "]");
}

static void write_text(struct buffer *out, const char *name, const char *text)
{
    if (!text)
        return;
    json_write_name(out, name);
    json_write_text(out, text);
}

static void write_raw_if(struct buffer *out, bool is_given, const char *name, const char *json)
{
    if (!is_given)
        return;
    json_write_name(out, name);
    json_write_raw(out, json);
}

static void write_seconds(struct buffer *out, const char *name, int64_t duration_ms)
{
    if (duration_ms == 0)
        return;
    json_write_name(out, name);
    json_write_integer(out, duration_ms / SECOND_MS);
}

static void write_spec(struct buffer *out, const struct target_spec *spec)
{
    write_text(out, "workspace", spec->workspace);
    write_text(out, item_kind_names[spec->kind], spec->item);
    write_tables(out, "tables", &spec->tables);
    write_tables(out, "ignore_tables", &spec->ignore_tables);
    write_raw_if(out, spec->recreate_tables, "recreate_tables", "true");
    write_raw_if(out, spec->create_test_tables, "create_test_tables", "true");
    write_raw_if(out, spec->skip_refresh, "refresh_metadata", "false");
    write_text(out, "verify", spec->takes_default_verify ? NULL : verify_names[spec->verify]);
    write_text(out, "min_evidence",
               spec->min_evidence > EVIDENCE_REPORTED ? evidence_names[spec->min_evidence] : NULL);
    write_raw_if(out, spec->fail_on_findings, "fail_on_findings", "true");
    write_raw_if(out, spec->mode == MODE_ONLY_CHANGED, "only_changed", "true");
    write_seconds(out, "max_lag_seconds", spec->max_lag_ms);
}

/* A list that all targets inherit is written once, as their default. */
static void write_targets(struct buffer *out, const struct target_specs *specs)
{
    struct table_names tables = specs->items->tables;
    struct table_names ignore_tables = specs->items->ignore_tables;
    EACH(spec, specs) {
        tables.count = spec->tables.items == tables.items ? tables.count : 0;
        ignore_tables.count =
            spec->ignore_tables.items == ignore_tables.items ? ignore_tables.count : 0;
    }
    write_tables(out, "tables", &tables);
    write_tables(out, "ignore_tables", &ignore_tables);
    json_write_raw(out, "\"targets\":[");
    for (size_t i = 0; i < specs->count && out->size <= REQUEST_SIZE_MAX; i++) {
        struct target_spec own = specs->items[i];
        own.tables.count -= tables.count;
        own.ignore_tables.count -= ignore_tables.count;
        json_write_raw(out, "{");
        write_spec(out, &own);
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "]");
}

const char *plain_request(struct arena *arena, const struct sync_request *request)
{
    struct buffer out = {.arena = arena_new()};
    json_write_raw(&out, "{");
    if (request->targets.count == 1)
        write_spec(&out, request->targets.items);
    else if (request->targets.count > 1)
        write_targets(&out, &request->targets);
    write_text(&out, "tenant_id", request->tenant_id);
    write_seconds(&out, "timeout_seconds", request->timeout_ms);
    write_seconds(&out, "every_seconds", request->schedule.every_ms);
    write_seconds(&out, "quiet_seconds", request->schedule.quiet_ms);
    write_seconds(&out, "max_delay_seconds", request->schedule.max_delay_ms);
    write_raw_if(&out, request->labels.count > 0, "labels", "{");
    EACH(label, &request->labels)
        write_text(&out, label->name, label->value);
    buffer_add_text(&out, request->labels.count > 0 ? "}}" : "}");
    const char *text = out.size <= REQUEST_SIZE_MAX ? text_copy(arena, out.data) : NULL;
    arena_free(out.arena);
    return text;
}
