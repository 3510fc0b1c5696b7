/* OneLake's answers: listings and Delta commits, as each of their readers meets them. */
#include "driver.h"
#include "lakesync/onelake/delta_log.h"

static const struct table_name folder = {.name = "test1"};

static uint64_t next_zero(void *self)
{
    (void)self;
    return 0;
}

static void read_heads(struct arena *arena, const struct onelake *onelake, bool has_schemas)
{
    struct heads heads = {0};
    struct texts troubles = {0};
    struct error err;
    if (!onelake_list_tables(onelake, arena, has_schemas, &heads, &troubles, &err)) {
        assert_presentable(&err);
        return;
    }
    EACH(trouble, &troubles)
        assert_utf8(*trouble);
    bool is_done = onelake_read_heads(onelake, arena, &heads, heads.count, &err);
    if (!is_done)
        assert_presentable(&err);
    EACH(head, &heads) {
        assert(!text_is_empty(head->folder.name) && !strchr(head->folder.name, '/'));
        assert(has_schemas == (head->folder.schema != NULL));
        assert(!is_done || head->state != HEAD_PENDING);
        assert(head->state != HEAD_READ || (head->commit.version >= 0 && head->commit.at_ms != 0));
        assert(head->state != HEAD_UNREADABLE || !text_is_empty(head->trouble));
        assert_utf8(head->folder.schema);
        assert_utf8(head->folder.name);
        assert_utf8(head->trouble);
    }
}

static void find_last_change(struct arena *arena, const struct onelake *onelake)
{
    struct commit_range range = {.to_version = 2, .after_version = 0, .from_ms = DAY_MS};
    struct commit change;
    struct error err;
    if (!onelake_last_change(onelake, arena, folder, range, &change, &err))
        assert_presentable(&err);
    else if (change.at_ms != 0)
        assert(change.version > range.after_version && change.version <= range.to_version &&
               change.at_ms >= range.from_ms);
}

static void write_test_table(struct arena *arena, const struct onelake *onelake,
                             const struct script *script)
{
    struct error err;
    if (onelake_write_test_table(onelake, arena, folder, 1, &err))
        assert(reply_is_success(&script->last));
    else
        assert_presentable(&err);
}

void fuzz(struct arena *arena, char *input, size_t size)
{
    (void)size;
    struct script script;
    struct entropy zeros = {next_zero};
    struct onelake onelake = {
        script_transport(&script), &fixed_clock, &zeros, "dfs", "blob", "workspace", "item"};

    script = (struct script){text_copy(arena, input)};
    read_heads(arena, &onelake, false);
    script = (struct script){text_copy(arena, input)};
    read_heads(arena, &onelake, true);
    script = (struct script){text_copy(arena, input)};
    find_last_change(arena, &onelake);
    script = (struct script){text_copy(arena, input)};
    write_test_table(arena, &onelake, &script);
}
