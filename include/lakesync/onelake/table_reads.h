/* Reading the same thing of many tables, several at a time. */
#pragma once
#include "lakesync/onelake/onelake.h"

struct table_read {
    void *item;
    bool met_fault; /* One that was not our own pacing. */
};

struct table_reads {
    /* Runs on any thread. It returns what it found, or NULL after a fault. */
    const void *(*read)(const struct onelake *onelake, struct arena *scratch, const void *item,
                        struct error *err);
    /* Copies that into the item, on one thread at a time. */
    void (*keep)(struct arena *arena, void *item, const void *found);
    size_t count_max;
    size_t first; /* Where to start. The list is taken as a ring. */
    LIST_OF(struct table_read);
    size_t answers;
};

/* Fails with the gravest fault. It goes on past a few that may be one table's own. */
MUST_USE bool table_reads_run(const struct onelake *onelake, struct arena *arena,
                              struct table_reads *reads, struct error *err);
