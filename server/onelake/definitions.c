#include "lakesync/onelake/definitions.h"

#include "lakesync/onelake/definition_search.h"
#include "lakesync/onelake/metadata.h"
#include "lakesync/onelake/table_reads.h"

static const void *read_actions(const struct onelake *onelake, struct arena *scratch,
                                const void *item, struct error *err)
{
    const struct definition_read *read = item;
    struct definition_query query = {read->head->folder, read->head->commit.version,
                                     read->known_version, read->known_etag};
    struct checkpoint_actions *actions = arena_alloc(scratch, sizeof *actions);
    return definition_search(onelake, scratch, &query, actions, err) ? actions : NULL;
}

static void keep_definition(struct arena *arena, void *item, const void *actions)
{
    struct definition_read *read = item;
    read->definition = metadata_parse(arena, actions);
}

bool onelake_read_definitions(const struct onelake *onelake, struct arena *arena,
                              struct definition_read *reads, size_t count, struct error *err)
{
    struct table_reads all = {read_actions, keep_definition, count};
    for (size_t i = 0; i < count; i++)
        LIST_ADD(arena, &all, (struct table_read){&reads[i]});
    return table_reads_run(onelake, arena, &all, err);
}
