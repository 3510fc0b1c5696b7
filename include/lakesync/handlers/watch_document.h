/* A watch as the API shows it. */
#pragma once
#include "lakesync/http/callers.h"
#include "lakesync/store/watches.h"

/* Without the list of its endpoints unless `with_endpoints`. It counts and shows only those that
 * the caller may see. */
void watch_write(struct tx *tx, struct buffer *out, const struct caller *caller,
                 const struct watch *watch, bool with_endpoints);
