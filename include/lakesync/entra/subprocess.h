/* Runs another program, without a shell and within limits. */
#pragma once
#include "lakesync/base/arena.h"
#include "lakesync/base/text.h"

struct subprocess {
    const char *const *arguments; /* The program, looked up on PATH, and so on up to a NULL. */
    int64_t timeout_ms;
    size_t output_size_max; /* For each of its two streams. */
};

enum subprocess_end {
    SUBPROCESS_SUCCEEDED,
    SUBPROCESS_FAILED,
    SUBPROCESS_NOT_STARTED,
    SUBPROCESS_TIMED_OUT,
    SUBPROCESS_OUTPUT_TOO_LARGE,
};

struct subprocess_result {
    enum subprocess_end end;
    int start_errno; /* With SUBPROCESS_NOT_STARTED. */
    struct buffer output;
    struct buffer errors;
};

/* The program gets no input, none of our files, and signals in their default state. If it passes a
 * limit it is killed, along with whatever it started. */
MUST_USE struct subprocess_result subprocess_run(struct arena *arena,
                                                 const struct subprocess *subprocess);
