/* A message in words, for people. Every text is plain, on one line, and may hold users' names. */
#pragma once
#include "lakesync/alerts/message.h"

enum tone { TONE_NEUTRAL, TONE_GOOD, TONE_WARNING, TONE_BAD };

struct section_line {
    const char *label;
    const char *text;
};

struct section {
    const char *heading;
    enum tone tone;
    struct {
        LIST_OF(struct section_line); /* At most 4. */
    } lines;
    const char *link; /* May be NULL. */
    const char *link_label;
};

/* The first one's heading sums up the message. */
struct sections {
    LIST_OF(struct section);
};

/* Endpoints that fail on one credential share a section, and so do those that have recovered.
 * Beside `shown` of those there may be a title, and a last section that names the other endpoints.
 */
struct sections message_sections(struct arena *arena, const struct message *message, size_t shown);
