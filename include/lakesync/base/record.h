/* Structs as JSON, and back. One table per struct serves both the API and the store. */
#pragma once
#include "lakesync/base/json.h"
#include "lakesync/base/json_text.h"

struct maybe_integer {
    bool known;
    int64_t value;
};

enum field_type {
    FIELD_TEXT,          /* const char * */
    FIELD_INTEGER,       /* int64_t */
    FIELD_MAYBE_INTEGER, /* struct maybe_integer */
    FIELD_TIME,          /* int64_t; shown as RFC 3339 */
    FIELD_BOOL,          /* bool */
    FIELD_ENUM,          /* an enum, written as one of `names` */
    FIELD_TEXTS,         /* struct texts */
    FIELD_OBJECT,        /* a struct of `shape`; shown as null while it is all zero */
    FIELD_POINTER,       /* a pointer to such a struct, or NULL */
    FIELD_INLINE,        /* a struct of `shape`, whose members join the parent's */
    FIELD_LIST,          /* a LIST_OF structs of `shape` */
};

struct field {
    const char *name; /* One that starts with _ is stored but never shown. */
    enum field_type type;
    size_t offset;
    const struct shape *shape;
    const char *const *names;
};

struct shape {
    size_t size;
    const struct field *fields;
    size_t count;
};

#define SHAPE(type, fields)                    \
    {                                          \
        sizeof(type), fields, COUNT_OF(fields) \
    }

/* Describes a member whose field_type follows from its C type. */
#define FIELD(name, type, member) \
    {                             \
        name, \
     _Generic(((type *)0)->member, const char *: FIELD_TEXT, int64_t: FIELD_INTEGER, bool: FIELD_BOOL, \
              struct texts: FIELD_TEXTS, struct maybe_integer: FIELD_MAYBE_INTEGER), \
     offsetof(type, member)                   \
    }

/* Writes an object of every public member, as null or empty where it has no value. */
void record_show(struct buffer *out, const struct shape *shape, const void *record);
/* The same members, into an object that is open. */
void record_show_members(struct buffer *out, const struct shape *shape, const void *record);

/* Whether the two would be stored alike. */
bool record_equal(const struct shape *shape, const void *a, const void *b);

/* The stored form leaves out what is zero, so a member added later reads as zero from old rows. */
char *record_pack(struct arena *arena, const struct shape *shape, const void *record);
/* `out` must start zeroed. False if the text is not a stored form. */
MUST_USE bool record_unpack(struct arena *arena, const struct shape *shape, const char *text,
                            void *out);
