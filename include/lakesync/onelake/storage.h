/* OneLake's storage calls. Paths are URL-encoded, from the item down. */
#pragma once
#include "lakesync/base/encoding.h"
#include "lakesync/onelake/onelake.h"

#define TABLES_PATH "Tables"
#define DELTA_LOG_FOLDER "_delta_log"

const char *storage_path(struct arena *arena, const char *parent, const char *name);
const char *storage_table_path(struct arena *arena, struct table_name folder);

/* Lasts only for the visit. */
struct entry {
    const char *name;
    bool is_folder;
    bool is_shortcut;
    int64_t modified_at_ms; /* 0 if OneLake gives none. */
    const char *etag;
};

typedef void entry_visitor(const struct entry *entry, void *context);

/* Visits a folder's direct children, through every page. */
MUST_USE bool storage_list(const struct onelake *onelake, const char *path, entry_visitor *visit,
                           void *context, struct error *err);
/* The same, but it stops once it has visited about `count` children, in no promised order. */
MUST_USE bool storage_list_some(const struct onelake *onelake, const char *path, int64_t count,
                                entry_visitor *visit, void *context, bool *out_has_more,
                                struct error *err);

struct file_properties {
    int64_t modified_at_ms; /* Never 0 for a file that exists. */
    const char *etag;       /* Without quotes, as in a listing. NULL if OneLake gives none. */
};

/* `out` is zero if there is no such file. */
MUST_USE bool storage_get_properties(const struct onelake *onelake, struct arena *arena,
                                     const char *path, struct file_properties *out,
                                     struct error *err);

struct file_range {
    struct file_properties file;
    struct bytes content;
    bool is_last;
    int64_t file_size;
};

/* Reads about `size` bytes from `offset`. Only the file's last range can be empty. */
MUST_USE bool storage_get_range(const struct onelake *onelake, struct arena *arena,
                                const char *path, int64_t offset, int64_t size,
                                struct file_range *out, struct error *err);
MUST_USE bool storage_get(const struct onelake *onelake, struct arena *arena, const char *path,
                          struct bytes *out, struct error *err);
/* All or nothing. Fails with FAULT_BUSY if the file exists. */
MUST_USE bool storage_put_if_absent(const struct onelake *onelake, struct arena *arena,
                                    const char *path, struct bytes content, struct error *err);

/* Whether the failure only says that the path is not there. */
bool storage_is_absent(const struct error *err);
/* The whole item is not there, as when another one has taken its name. */
bool storage_item_is_gone(const struct error *err);
/* Whether OneLake itself refused this path for good, as it does behind a denied or broken shortcut.
 * Never true of a limit of ours, or of an answer that something else may have given. */
bool storage_is_refused(const struct error *err);
