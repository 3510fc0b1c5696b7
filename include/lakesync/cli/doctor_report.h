/* What `lakesync doctor` prints on standard output: safe for a terminal and for a bug report. */
#pragma once
#include "lakesync/base/error.h"
#include "lakesync/base/text.h"

/* MARK_UNWANTED is for a check that these settings have no use for. It gets no line. */
enum mark { MARK_UNWANTED, MARK_OK, MARK_FAILED, MARK_NOT_RUN };

struct diagnosis {
    enum mark mark;
    const char *text;
    const char *fix;  /* Or NULL. */
    const char *note; /* Or NULL. */
};

/* A failed check with the error's message and request id, and a fix that suits the command line. */
struct diagnosis finding_from_error(struct arena *arena, const struct error *err);

void doctor_print_heading(void);
/* Redacts `secrets` from a failure, whose text may come from an upstream service. */
void doctor_print_diagnosis(struct arena *arena, const char *name, struct diagnosis diagnosis,
                            const struct texts *secrets);
