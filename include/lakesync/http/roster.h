/* The callers that the settings name, and the proof that each must bring. Free of I/O. */
#pragma once
#include "lakesync/base/encoding.h"
#include "lakesync/http/callers.h"

enum proof_kind { PROOF_KEY, PROOF_OBJECT_ID, PROOF_ROLE };

struct proof {
    enum proof_kind kind;
    struct bytes digest; /* Of the key, the plain GUID or the role. */
    const struct caller *caller;
};

struct roster {
    LIST_OF(struct proof);
};

/* Reads LAKESYNC_API_KEY and LAKESYNC_CALLERS. A failure names the setting and quotes no key. */
MUST_USE bool roster_read(struct arena *arena, const struct caller_settings *settings,
                          struct roster *out, struct error *err);

/* The first caller for whom one of `texts` is a proof of this kind, or NULL. The time that it
 * takes tells nothing of any key. */
const struct caller *roster_find(struct arena *arena, const struct roster *roster,
                                 enum proof_kind kind, const struct texts *texts);
