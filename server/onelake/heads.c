/* Reading many tables' heads, several at a time. */
#include "lakesync/onelake/folder_notes.h"
#include "lakesync/onelake/table_reads.h"

/* A log whose oldest commit is newer than the head that was seen is another one, or was cleaned up.
 */
static int64_t changed_at_ms(const struct head *seen, const struct delta_head *found)
{
    bool goes_on = seen && found->next_at_ms != 0 && found->oldest_at_ms <= seen->commit.at_ms;
    return goes_on ? found->next_at_ms : found->oldest_at_ms;
}

static bool list_head(const struct onelake *onelake, struct arena *scratch, struct head *head,
                      int64_t now_ms, struct error *err)
{
    struct delta_head found;
    if (!delta_find_head(onelake, scratch, head->folder, head->known_version, &found, err) ||
        !folder_notes_read(onelake, scratch, head->folder, &found, &head->notes, err))
        return false;
    head->state = FACT_KNOWN;
    head->commit = found.commit;
    head->etag = found.etag;
    head->listed_at_ms = now_ms;
    head->needs_listing = found.is_checkpoint || found.has_conversion_log || !found.etag;
    head->changed_at_ms = changed_at_ms(head->seen, &found);
    return true;
}

static bool find_head(const struct onelake *onelake, struct arena *scratch, struct head *head,
                      struct error *err)
{
    int64_t now_ms = clock_now_ms(onelake->clock);
    struct head seen = head->seen ? *head->seen : (struct head){0};
    seen.folder = head->folder;
    bool is_head = false;
    if (head->may_probe && head->seen && !seen.needs_listing &&
        now_ms - seen.listed_at_ms < HEAD_PROBED_MAX_MS &&
        !delta_probe_head(onelake, scratch, &seen, &is_head, err))
        return false;
    if (is_head)
        *head = seen;
    return is_head || list_head(onelake, scratch, head, now_ms, err);
}

static const void *read_head(const struct onelake *onelake, struct arena *scratch, const void *item,
                             struct error *err)
{
    struct head *head = arena_copy(scratch, item, sizeof *head);
    if (!find_head(onelake, scratch, head, err) && storage_is_refused(err)) {
        head->state = FACT_UNAVAILABLE;
        head->trouble = text_copy(scratch, err->message);
    }
    return head->state == FACT_NOT_ASKED ? NULL : head;
}

static void keep_head(struct arena *arena, void *item, const void *found)
{
    struct head *head = item;
    *head = *(const struct head *)found;
    head->etag = text_copy(arena, head->etag);
    head->trouble = text_copy(arena, head->trouble);
    head->notes = folder_notes_copy(arena, head->notes);
}

static void count_faults(const struct table_reads *reads)
{
    bool failed_for_all = false;
    EACH(read, reads)
        failed_for_all = failed_for_all || (read->met_fault && reads->answers == 0);
    EACH(read, reads)
        ((struct head *)read->item)->faults += read->met_fault || failed_for_all;
}

bool onelake_read_heads(const struct onelake *onelake, struct arena *arena, struct heads *heads,
                        size_t count_max, struct error *err)
{
    struct table_reads reads = {read_head, keep_head, count_max};
    EACH(head, heads) {
        if (head->state != FACT_NOT_ASKED)
            continue;
        if (reads.count == 0) /* After a call that read nothing, start one table further on. */
            reads.first = (size_t)head->faults;
        LIST_ADD(arena, &reads, (struct table_read){head});
    }
    bool is_read = table_reads_run(onelake, arena, &reads, err);
    count_faults(&reads);
    return is_read;
}
