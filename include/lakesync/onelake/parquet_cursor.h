/* Reads the bytes of a Parquet file in order, as numbers or as Thrift's compact protocol. After a
 * read fails, all later ones give zero, so a caller may check once at the end. */
#pragma once
#include "lakesync/base/encoding.h"

struct cursor {
    struct bytes rest;
    bool has_failed;
    /* Optional. Replaces `rest` by at least `size` bytes that begin at the same place. */
    bool (*refill)(void *self, size_t size, struct bytes *rest);
    void *self;
};

/* Empty on failure. Valid until the next refill. */
struct bytes cursor_take(struct cursor *cursor, uint64_t size);
/* An unsigned little-endian number of up to four bytes. */
uint32_t cursor_fixed(struct cursor *cursor, size_t size);
uint64_t cursor_varint(struct cursor *cursor);
int64_t cursor_zigzag(struct cursor *cursor);

struct thrift_field {
    int64_t id;
    unsigned type;
};

/* Moves to a struct's next field, or returns false at its end. `field` starts as zero. */
bool thrift_next(struct cursor *cursor, struct thrift_field *field);

/* Each of these reads the value of a field, and fails the cursor if it has another type. */
int64_t thrift_integer(struct cursor *cursor, struct thrift_field field);
struct bytes thrift_binary(struct cursor *cursor, struct thrift_field field);
/* The length of a list of structs, which the caller then reads. */
uint64_t thrift_list(struct cursor *cursor, struct thrift_field field);
/* Checks that the value is a struct, whose fields the caller then reads. */
void thrift_enter(struct cursor *cursor, struct thrift_field field);
/* Puts a struct's integers and booleans in `out` by field id, and -1 in the other places. */
void thrift_integers(struct cursor *cursor, struct thrift_field field, int64_t *out, size_t count);
void thrift_skip(struct cursor *cursor, struct thrift_field field);
