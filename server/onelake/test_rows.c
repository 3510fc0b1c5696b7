#include "lakesync/onelake/test_rows.h"

#include <string.h>

#include "lakesync/onelake/commit_reader.h"
#include "lakesync/onelake/parquet_writer.h"

enum { COMMITS_MAX = 50 };

bool onelake_find_test_rows(const struct onelake *onelake, struct arena *arena,
                            struct table_name folder, int64_t version, int64_t timestamp_us,
                            bool *out_found, struct error *err)
{
    /* The same rows always make the same file, so there is no need to read Parquet. */
    struct bytes wanted = parquet_write(arena, TEST_TABLE_ROWS, timestamp_us);
    *out_found = false;
    for (int64_t ahead = 0; ahead < COMMITS_MAX && !*out_found; ahead++) {
        struct actions actions = {0};
        if (!commit_read(onelake, arena, folder, version + ahead, &actions, err))
            return storage_is_absent(err);
        if (!actions.is_ours || actions.added.count != 1)
            continue;
        const char *path =
            storage_path(arena, storage_table_path(arena, folder), actions.added.items[0]);
        struct bytes file;
        if (!storage_get(onelake, arena, path, &file, err))
            return false;
        *out_found = file.size == wanted.size && memcmp(file.data, wanted.data, file.size) == 0;
    }
    return true;
}
