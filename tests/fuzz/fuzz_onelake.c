/* OneLake's answers: listings and Delta commits, as each of their readers meets them. */
#include "driver.h"
#include "lakesync/onelake/actions.h"
#include "lakesync/onelake/definitions.h"

static const struct table_name folder = {.name = "test1"};

static uint64_t next_zero(void *self)
{
    (void)self;
    return 0;
}

static void read_heads(struct arena *arena, const struct onelake *onelake, bool has_schemas,
                       bool may_have_schemas)
{
    struct folder_listing listing = {0};
    struct error err;
    if (!onelake_list_tables(onelake, arena, has_schemas, may_have_schemas, &listing, &err)) {
        assert_presentable(&err);
        return;
    }
    EACH(trouble, &listing.troubles)
        assert_utf8(*trouble);
    struct heads heads = listing.folders;
    bool is_done = onelake_read_heads(onelake, arena, &heads, heads.count, &err);
    if (!is_done)
        assert_presentable(&err);
    EACH(head, &heads) {
        assert(!text_is_empty(head->folder.name) && !strchr(head->folder.name, '/'));
        assert(may_have_schemas || has_schemas == (head->folder.schema != NULL));
        assert(!is_done || head->state != FACT_NOT_ASKED);
        assert(head->commit.at_ms == 0 || (head->state == FACT_KNOWN && head->commit.version >= 0));
        assert(head->state != FACT_UNAVAILABLE || !text_is_empty(head->trouble));
        assert_utf8(head->folder.schema);
        assert_utf8(head->folder.name);
        assert_utf8(head->trouble);
        assert_utf8(head->notes ? head->notes->conversion_error : NULL);
    }
}

static void read_definition(struct arena *arena, const struct onelake *onelake, int64_t version,
                            const char *known_etag)
{
    struct head head = {folder, FACT_KNOWN, {version, DAY_MS}};
    struct definition_read read = {&head, version - 2, known_etag};
    const struct table_definition *definition = &read.definition;
    struct error err;
    bool is_read = onelake_read_definitions(onelake, arena, &read, 1, &err);
    if (!is_read)
        assert_presentable(&err);
    assert(is_read == (definition->state != FACT_NOT_ASKED));
    assert((definition->state == FACT_UNAVAILABLE) == !text_is_empty(definition->trouble));
    if (definition->state == FACT_KNOWN && !known_etag)
        assert(definition->has_metadata && definition->has_protocol);
    assert_utf8(definition->trouble);
    EACH(column, &definition->columns) {
        assert_utf8(column->name);
        assert_utf8(column->type);
    }
    EACH(feature, &definition->features)
        assert_utf8(*feature);
}

static void search_log(struct arena *arena, const struct onelake *onelake, bool wants_schema)
{
    struct log_search search = {.next_version = 3,
                                .from_ms = DAY_MS,
                                .wants_schema = wants_schema,
                                .passed_version = 1,
                                .passed_etag = "0x1"};
    struct error err;
    if (!onelake_search_log(onelake, arena, folder, &search, &err)) {
        assert_presentable(&err);
        assert(search.state == FACT_NOT_ASKED);
    }
    assert((search.state == FACT_UNAVAILABLE) == !text_is_empty(search.trouble));
    assert_utf8(search.trouble);
    if (search.change.at_ms != 0)
        assert(search.change.version > search.after_version && search.change.version <= 3 &&
               search.change.at_ms >= search.from_ms);
    if (search.schema_change.at_ms != 0)
        assert(wants_schema && search.schema_change.version <= search.change.version);
}

static struct actions parse_in_pieces(struct arena *arena, struct bytes commit, size_t piece_size)
{
    struct actions_parser parser = {.line.arena = arena};
    for (size_t at = 0; at < commit.size; at += piece_size) {
        size_t size = commit.size - at < piece_size ? commit.size - at : piece_size;
        actions_parse(&parser, (struct bytes){commit.data + at, size});
    }
    actions_finish(&parser);
    return parser.actions;
}

/* Where a commit is cut into ranges makes no difference. */
static void parse_commit(struct arena *arena, struct bytes commit)
{
    struct actions whole = parse_in_pieces(arena, commit, commit.size);
    struct actions cut = parse_in_pieces(arena, commit, 3);
    assert(whole.changes_table == cut.changes_table && whole.changes_schema == cut.changes_schema &&
           whole.is_damaged == cut.is_damaged && whole.added.count == cut.added.count);
    assert(text_equal(text_or(whole.metadata_line, ""), text_or(cut.metadata_line, "")));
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
    parse_commit(arena, (struct bytes){(const unsigned char *)input, size});
    struct script script;
    struct entropy zeros = {next_zero};
    struct onelake onelake = {
        script_transport(&script), &fixed_clock, &zeros, "dfs", "blob", "workspace", "item"};

    script = (struct script){text_copy(arena, input)};
    read_heads(arena, &onelake, false, false);
    script = (struct script){text_copy(arena, input)};
    read_heads(arena, &onelake, true, false);
    script = (struct script){text_copy(arena, input)};
    read_heads(arena, &onelake, false, true);
    script = (struct script){text_copy(arena, input)};
    read_definition(arena, &onelake, 3, "0x1");
    script = (struct script){text_copy(arena, input)};
    read_definition(arena, &onelake, 12, NULL);
    script = (struct script){text_copy(arena, input)};
    search_log(arena, &onelake, false);
    script = (struct script){text_copy(arena, input)};
    search_log(arena, &onelake, true);
    script = (struct script){text_copy(arena, input)};
    write_test_table(arena, &onelake, &script);
}
