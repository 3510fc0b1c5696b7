/* Fabric's answers to look-ups: one item, and the pages of a list. */
#include "driver.h"
#include "lakesync/base/id.h"
#include "lakesync/fabric/items.h"

static void look_up(struct arena *arena, const char *path, const char *input)
{
    struct script script = {text_copy(arena, input)};
    struct fabric fabric = {script_transport(&script), &fixed_clock, "fabric", "legacy"};
    struct items items = {0};
    const char *continuation = NULL;
    struct error err;
    do {
        if (!fabric_get_items(&fabric, arena, path, &continuation, &items, &err)) {
            assert_presentable(&err);
            return;
        }
        assert(!continuation || text_is_plain(continuation, "%-._~"));
    } while (continuation);

    EACH(item, &items) {
        assert(guid_is_valid(item->id));
        assert(!item->sql_endpoint_id || guid_is_valid(item->sql_endpoint_id));
        assert(item->provisioning != PROVISIONING_DONE || item->sql_endpoint_id);
        assert_utf8(item->name);
        assert_utf8(item->type);
        assert_utf8(item->default_schema);
    }
    const struct item *item =
        catalog_pick(arena, &items, "gold", "lakehouse", ERROR_ITEM_NOT_FOUND, &err);
    if (item)
        assert(text_equal_nocase(item->name, "gold"));
    else
        assert_presentable(&err);
}

void fuzz(struct arena *arena, char *input, size_t size)
{
    (void)size;
    look_up(arena, "/v1/workspaces", input);
    look_up(arena, "/v1/workspaces/0a0a0a0a-1111-4222-8333-444444444444", input);
}
