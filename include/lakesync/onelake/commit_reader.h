/* Reading one Delta commit of any size, a range at a time. */
#pragma once
#include "lakesync/onelake/actions.h"
#include "lakesync/onelake/storage.h"

struct commit_reader {
    const struct onelake *onelake;
    struct arena *arena;
    const char *path;
    struct file_properties file; /* Known after the first range. */
    struct actions_parser parser;
    bool is_done; /* The commit has ended, or is damaged. */
};

struct commit_reader commit_reader_start(const struct onelake *onelake, struct arena *arena,
                                         struct table_name folder, int64_t version);
/* Skips to the line at which an earlier reader stopped in the file with this ETag. */
void commit_reader_resume(struct commit_reader *reader, int64_t line_offset, const char *etag);
/* Parses one more range. If the file has been replaced, the reader starts again. */
MUST_USE bool commit_reader_next(struct commit_reader *reader, struct error *err);

/* Reads a commit until it ends or has more files than `struct actions` keeps. Fails if it is
 * damaged. */
MUST_USE bool commit_read(const struct onelake *onelake, struct arena *arena,
                          struct table_name folder, int64_t version, struct actions *out,
                          struct error *err);
