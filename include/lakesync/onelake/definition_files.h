/* The metaData and protocol actions in one file of a Delta log. */
#pragma once
#include "lakesync/onelake/checkpoint.h"
#include "lakesync/onelake/storage.h"

struct definition_files {
    const struct onelake *onelake;
    struct arena *arena;
    const char *log_path;
    int64_t bytes_left; /* How much more of JSON actions may be read. */
};

/* Reads a checksum, a commit or a file of a checkpoint, as its name says. One that is absent,
 * refused, damaged or over a limit sets `out->trouble`. False after any other fault. */
MUST_USE bool definition_file_read(struct definition_files *files, const char *name,
                                   struct checkpoint_actions *out, struct error *err);

/* The action of this kind in a commit's line, or NULL. */
const cJSON *definition_parse_line(struct arena *arena, const char *line, const char *kind);
