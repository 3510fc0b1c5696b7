#include "lakesync/tables/evidence.h"

#include <stddef.h>

const char *const verify_names[] = {"fabric", "onelake", "sql", NULL};
const char *const evidence_names[] = {"reported", "consistent", "visible", "verified", NULL};

enum verify verify_needed_for(enum evidence evidence)
{
    if (evidence == EVIDENCE_REPORTED)
        return VERIFY_FABRIC;
    return evidence == EVIDENCE_CONSISTENT ? VERIFY_ONELAKE : VERIFY_SQL;
}
