/* Reads a table's metadata and protocol from one Parquet file of a Delta checkpoint, and fetches
 * little else of the file. */
#pragma once
#include "lakesync/base/encoding.h"
#include "lakesync/base/json.h"

/* A file that can be read in parts. `read` is only asked for one or more bytes inside the file. */
struct byte_source {
    int64_t size;
    bool (*read)(void *self, struct arena *arena, int64_t offset, int64_t size, struct bytes *out,
                 struct error *err);
    void *self;
};

/* Each action is as it would stand in a JSON commit, or NULL if the file has none. */
struct checkpoint_actions {
    const cJSON *metadata; /* schemaString, partitionColumns and configuration. */
    const cJSON *protocol; /* minReaderVersion, minWriterVersion, readerFeatures, writerFeatures. */
    const char *trouble;   /* Such as "it is encrypted". Both actions are then NULL. */
};

/* False only if the source failed. */
MUST_USE bool checkpoint_read(struct arena *arena, const struct byte_source *source,
                              struct checkpoint_actions *out, struct error *err);
