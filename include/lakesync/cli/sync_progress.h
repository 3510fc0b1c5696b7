/* What `lakesync sync` shows on standard error while it waits. */
#pragma once
#include "lakesync/base/common.h"

/* One line that is redrawn if `is_live`, else a line for each change. */
struct sync_progress {
    bool is_live;
    int64_t began_at_ms; /* By monotonic_ms. */
    char shown[512];
};

void sync_progress_show(struct sync_progress *progress, const char *text);
/* Removes a live line. */
void sync_progress_clear(const struct sync_progress *progress);
