/* The names of the files in a Delta log. */
#pragma once
#include "lakesync/onelake/storage.h"

#define DELTA_VERSION_MAX ((int64_t)1 << 52)
#define CONVERSION_LOG_FILE "latest_conversion_log.txt"

enum { SHORT_LOG_FILES_MAX = 1000 };

enum log_file_kind {
    LOG_FILE_OTHER,
    LOG_FILE_COMMIT,
    LOG_FILE_CHECKPOINT,
    LOG_FILE_CHECKPOINT_PART,
    LOG_FILE_V2_CHECKPOINT,
};

struct log_file {
    enum log_file_kind kind;
    int64_t version; /* -1 for LOG_FILE_OTHER. */
    const char *name;
    int64_t parts; /* Of a checkpoint. */
};

struct log_file log_file_parse(const char *name);
bool log_file_is_checkpoint(const struct log_file *file);
/* A file of the checkpoint in so many parts. `part` counts from 1. */
struct log_file log_file_of_checkpoint(struct arena *arena, int64_t version, int64_t part,
                                       int64_t parts);

/* The file that _last_checkpoint names. It is only a hint, so one that is absent or damaged gives
 * LOG_FILE_OTHER. */
MUST_USE bool log_file_read_last_checkpoint(const struct onelake *onelake, struct arena *arena,
                                            const char *log_path, struct log_file *out,
                                            struct error *err);
