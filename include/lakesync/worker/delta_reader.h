/* One target's reads from OneLake. Each is shared with other targets through the read cache, where
 * that is sound: it began after this target's job was accepted, and after its last refresh.
 *
 * They fail with FAULT_PACED if another thread is making a read that is needed. */
#pragma once
#include "lakesync/worker/actions.h"
#include "lakesync/worker/read_cache.h"

struct delta_reader {
    struct arena *arena;
    struct session session;
    struct onelake onelake;
    struct cache_user cache;
    const char *item_key;
    int64_t newest_refresh;
};

void delta_reader_open(struct delta_reader *reader, const struct target_work *work);

MUST_USE bool delta_reader_list(struct delta_reader *reader, enum schemas schemas,
                                struct folder_listing *out, struct error *err);

struct delta_facts {
    LIST_OF(struct delta_fact *);
};

/* Reads some of these heads. What it has read stays read even if it fails. */
MUST_USE bool delta_reader_read_heads(struct delta_reader *reader, const struct delta_facts *wanted,
                                      struct error *err);

/* Takes a search from this head some steps further. */
MUST_USE bool delta_reader_search(struct delta_reader *reader, const struct head *head,
                                  struct log_search *search, struct error *err);

/* For other reads that go through the cache: the key of a fact about this very commit, and the
 * failure for CACHE_BUSY. */
const char *delta_reader_key(const struct delta_reader *reader, const struct head *head,
                             const char *fact);
bool delta_reader_come_back(const struct delta_reader *reader, struct error *err);
