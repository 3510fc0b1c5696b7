/* The body of POST /sync. */
#include "driver.h"
#include "lakesync/jobs/request.h"

static void check_spec(struct arena *arena, const struct target_spec *spec)
{
    assert(!text_is_empty(spec->workspace) && !text_is_empty(spec->item));
    assert(!(spec->recreate_tables && spec_covers_workspace(spec)));
    assert(spec->tables.count <= REQUEST_TABLES_MAX);
    EACH(table, &spec->tables)
        assert(!text_is_empty(table->name) && !text_has_control(table->name));

    const char *stored = record_pack(arena, &target_spec_shape, spec);
    struct target_spec again = {0};
    assert_utf8(stored);
    assert(record_unpack(arena, &target_spec_shape, stored, &again));
    assert(text_equal(record_pack(arena, &target_spec_shape, &again), stored));
}

void fuzz(struct arena *arena, char *input, size_t size)
{
    struct sync_request request;
    struct error err;
    if (!request_parse(arena, input, size, &request, &err)) {
        assert(error_code_status(err.code) == 400);
        assert_presentable(&err);
        return;
    }
    assert(request.targets.count >= 1 && request.targets.count <= REQUEST_TARGETS_MAX);
    assert(request.timeout_ms >= 0 && request.timeout_ms <= DAY_MS);
    EACH(spec, &request.targets)
        check_spec(arena, spec);
    EACH(label, &request.labels)
        assert_utf8(record_pack(arena, &label_shape, label));
    assert_utf8(request.callback.url);
    assert(!text_is_empty(request_digest(arena, &request)));
}
