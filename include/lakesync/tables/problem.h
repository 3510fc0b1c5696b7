/* An error as a job keeps it. It is absent while `code` is NULL. */
#pragma once
#include "lakesync/base/record.h"

struct problem {
    const char *code;
    const char *message;
    const char *hint;
    bool was_credential; /* As in struct error. */
};

struct problems {
    LIST_OF(struct problem);
};

extern const struct shape problem_shape;
/* The same without the hint, for a fault, a warning or a table's error. */
extern const struct shape remark_shape;

/* Under our own code. */
struct problem problem_from_error(struct arena *arena, const struct error *err);
/* Under the other side's code, if it gave one. */
struct problem problem_from_fault(struct arena *arena, const struct error *err);

/* Whether the service's credential was rejected, also if that only kept a check from running. */
bool problem_is_credential(const struct problem *problem);
