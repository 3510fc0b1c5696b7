/* Taking flags out of a command line. What remains is the operands, and any unknown flag. */
#pragma once
#include "lakesync/base/error.h"
#include "lakesync/base/text.h"

/* Takes every --flag VALUE and --flag=VALUE. A switch may stand alone, and then means "true". */
MUST_USE bool flags_take(struct arena *arena, struct texts *arguments, const char *flag,
                         bool is_switch, struct texts *out_values, struct error *err);
/* For a switch that takes no value. */
MUST_USE bool flags_take_switch(struct arena *arena, struct texts *arguments, const char *flag,
                                bool *out, struct error *err);

/* Fails if a flag is left, or if the operands are too many. */
MUST_USE bool flags_check_rest(const struct texts *arguments, size_t operands_max,
                               struct error *err);
