/* Strings. Unless a function says otherwise, NULL stands for "no text" and is safe to pass. */
#pragma once
#include "lakesync/base/arena.h"

struct texts {
    LIST_OF(const char *);
};

/* Bytes that grow in an arena, always followed by a NUL. Start with {.arena = arena}. */
struct buffer {
    struct arena *arena;
    char *data;
    size_t size;
    size_t capacity;
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
PRINTF_LIKE(2, 3) void buffer_format(struct buffer *buffer, const char *format, ...);
/* Never NULL. */
char *buffer_text(struct buffer *buffer);

char *text_copy(struct arena *arena, const char *text);
PRINTF_LIKE(2, 3) char *text_format(struct arena *arena, const char *format, ...);
/* A copy without the white space at either end. */
char *text_trim(struct arena *arena, const char *text);
/* A copy in ASCII lower case. */
char *text_lower(struct arena *arena, const char *text);
/* A copy of at most `size_max` bytes, cut between characters. */
char *text_clip(struct arena *arena, const char *text, size_t size_max);
/* Copies into a fixed array, cutting to fit and replacing what is not UTF-8 with '?'. */
void text_store(char *out, size_t out_size, const char *text);

/* The trimmed, non-empty parts between separators. */
struct texts text_split(struct arena *arena, const char *text, char separator);
char *texts_join(struct arena *arena, const struct texts *texts, const char *separator);
bool texts_contain(const struct texts *texts, const char *text);

bool text_is_empty(const char *text);
/* `text`, or `otherwise` if it is NULL or empty. */
const char *text_or(const char *text, const char *otherwise);
/* NULL equals nothing, not even NULL. */
bool text_equal(const char *a, const char *b);
bool text_equal_nocase(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
/* Whether it is not empty, and holds only ASCII letters, digits and the characters of `extra`. */
bool text_is_plain(const char *text, const char *extra);
bool text_has_control(const char *text);
/* Matches ignoring ASCII case; `*` stands for any run of characters. */
bool text_matches(const char *pattern, const char *text);
/* The place of `text` in a NULL-terminated list of names, ignoring case, or -1. */
int text_index(const char *const *names, const char *text);

/* A whole decimal number within the bounds, with nothing around it. */
MUST_USE bool text_to_integer(const char *text, int64_t low, int64_t high, int64_t *out);

/* How many bytes at the start are well-formed UTF-8. */
size_t utf8_valid_size(const char *bytes, size_t size);
/* The number of characters in valid UTF-8. */
size_t utf8_length(const char *text);
/* Reads the first character of valid UTF-8 that is not empty, and returns its size in bytes. */
size_t utf8_decode(const char *text, uint32_t *out_code_point);
/* Appends UTF-16 as UTF-8. False, appending nothing, for a lone surrogate or an odd size. */
MUST_USE bool buffer_add_utf16(struct buffer *buffer, const void *bytes, size_t size,
                               bool is_big_endian);
