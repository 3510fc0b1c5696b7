/* How closely a request wants its tables checked, and what a table passed on. Each list goes from
 * the weakest to the strongest. The names are in the API and in every database. */
#pragma once

enum verify { VERIFY_FABRIC, VERIFY_ONELAKE, VERIFY_SQL };
enum evidence { EVIDENCE_REPORTED, EVIDENCE_CONSISTENT, EVIDENCE_VISIBLE, EVIDENCE_VERIFIED };

extern const char *const verify_names[];
extern const char *const evidence_names[];

/* The lowest level that can give this evidence. */
enum verify verify_needed_for(enum evidence evidence);
