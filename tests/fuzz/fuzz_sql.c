/* The SQL route's answers: the handshake, event streams, and the CSV of the queries. */
#include "driver.h"
#include "lakesync/sql/queries.h"

/* Makes every request's id 32 zeros, so that an input can respond to it. */
static uint64_t no_randomness(void *self)
{
    (void)self;
    return 0;
}

static void ask(struct arena *arena, const char *input, struct mcp_session session)
{
    struct script script = {text_copy(arena, input)};
    struct fabric fabric = {script_transport(&script), &fixed_clock, "fabric", "legacy"};
    struct mcp mcp = {&fabric, &(struct entropy){no_randomness}, "w", "e", &session};
    struct sql_catalog catalog = {0};
    enum view_use view = VIEW_OPTIONAL;
    struct error err;
    if (!mcp_open(&mcp, arena, &err) || !sql_read_catalog(&mcp, arena, &view, &catalog, &err) ||
        !sql_read_test_tables(&mcp, arena, "dbo", 1000, &catalog, &err) ||
        !sql_refresh_table(&mcp, arena, (struct table_name){"dbo", "t"}, &err)) {
        assert_presentable(&err);
        return;
    }
    assert(!text_has_control(session.id));
    EACH(seen, &catalog) {
        assert(sql_catalog_find(&catalog, seen->name) == seen);
        assert(!seen->version.known || seen->version.value >= 0);
        assert(!seen->has_test_rows || (seen->timestamp_us > 0 && !seen->trouble));
        assert_utf8(seen->name);
        assert_utf8(seen->trouble);
    }
}

void fuzz(struct arena *arena, char *input, size_t size)
{
    (void)size;
    ask(arena, input, (struct mcp_session){0});
    ask(arena, input, (struct mcp_session){MCP_READY, true, "2025-06-18", "executeSQL", "id"});
}
