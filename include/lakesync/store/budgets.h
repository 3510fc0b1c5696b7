/* The quota, which every job shares and which a restart does not forget. */
#pragma once
#include "lakesync/refresh/pacing.h"
#include "lakesync/store/store.h"

struct budget budget_load(struct tx *tx, const char *key);

/* As budget_take: 0 if the call may be made now, else the time at which to ask again. */
MUST_USE int64_t budget_draw(struct tx *tx, const char *key, int64_t per_minute, bool is_optional);
/* No call is allowed before this time. */
void budget_block(struct tx *tx, const char *key, int64_t until_ms);
