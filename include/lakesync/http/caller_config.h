/* The callers that the settings name, and the credential of each. Free of I/O. */
#pragma once
#include "lakesync/base/encoding.h"
#include "lakesync/http/callers.h"

enum caller_credential_kind { CALLER_KEY, CALLER_OBJECT_ID, CALLER_ROLE };

struct caller_credential {
    enum caller_credential_kind kind;
    struct bytes digest; /* Of the key, the plain GUID or the role. */
    const struct caller *caller;
};

struct caller_config {
    LIST_OF(struct caller_credential);
};

/* Reads LAKESYNC_API_KEY and LAKESYNC_CALLERS. A failure names the setting and quotes no key. */
MUST_USE bool caller_config_read(struct arena *arena, const struct caller_settings *settings,
                                 struct caller_config *out, struct error *err);

/* The first caller whose credential of this kind is among `texts`, or NULL. Keys are compared in
 * constant time. */
const struct caller *caller_config_find(struct arena *arena, const struct caller_config *config,
                                        enum caller_credential_kind kind,
                                        const struct texts *texts);
