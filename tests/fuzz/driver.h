/* What fuzz targets share. A target is a file fuzz_NAME.c that defines fuzz() and asserts its
 * invariants. It may have seeds/NAME/ to start from and a dictionary, words/NAME.dict. */
#pragma once
#include <assert.h>
#include <string.h>

#include "lakesync/base/text.h"
#include "lakesync/base/time.h"
#include "lakesync/base/transport.h"

/* Tries one input, which is followed by a NUL and may be changed. */
void fuzz(struct arena *arena, char *input, size_t size);

/* Stands still, so that an input always does the same. */
extern const struct clock fixed_clock;

/* NULL passes. */
void assert_utf8(const char *text);
/* It has a code, a hint and a message that JSON can carry. */
void assert_presentable(const struct error *err);

/* Takes "Name: value" lines from `*text`, up to an empty one. */
struct headers take_headers(struct arena *arena, char **text);

/* Replies between ~ signs: each a status on a line, headers, an empty line and a body. */
struct script {
    char *rest; /* NULL once it has run out, and calls then fail. */
    struct reply last;
};

/* Answers from the script, and asserts that no answer has bent the URL of a later call. */
struct transport script_transport(struct script *script);
