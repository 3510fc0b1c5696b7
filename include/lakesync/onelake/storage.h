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
    int64_t modified_at_ms;
};

typedef void entry_visitor(const struct entry *entry, void *context);

/* Visits a folder's direct children, through every page. */
MUST_USE bool storage_list(const struct onelake *onelake, const char *path, entry_visitor *visit,
                           void *context, struct error *err);
MUST_USE bool storage_get(const struct onelake *onelake, struct arena *arena, const char *path,
                          struct bytes *out, struct error *err);
/* All or nothing. Fails with FAULT_BUSY if the file exists. */
MUST_USE bool storage_put_if_absent(const struct onelake *onelake, struct arena *arena,
                                    const char *path, struct bytes content, struct error *err);

/* Whether the failure only says that the path is not there. */
bool storage_is_absent(const struct error *err);
/* Whether the failure may be this path's alone, rather than the whole item's or the service's. */
bool storage_is_local(const struct error *err);
