/* Reading tables' schemas and protocols from their Delta logs. */
#pragma once
#include "lakesync/onelake/onelake.h"
#include "lakesync/tables/schema.h"

struct definition_read {
    const struct head *head; /* The definition is that of this commit. */
    /* If this commit is still the same file, only what has followed it need be read. */
    int64_t known_version;
    const char *known_etag; /* NULL if none is known. */
    struct table_definition definition;
};

/* Reads several at a time. One that cannot be read, for a refusal, a format or a limit, becomes
 * FACT_UNAVAILABLE with the reason. After any other fault the call fails, and those that were not
 * read stay FACT_NOT_ASKED. */
MUST_USE bool onelake_read_definitions(const struct onelake *onelake, struct arena *arena,
                                       struct definition_read *reads, size_t count,
                                       struct error *err);
