/* Reading many tables' heads, several at a time. */
#include "lakesync/base/threads.h"
#include "lakesync/onelake/delta_log.h"

/* After so many passing faults, a call starts on no further table. */
enum { FAULTS_PER_CALL_MAX = 8 };

struct queued_head {
    struct head *head;
    bool met_fault;
};

struct reading {
    const struct onelake *onelake;
    pthread_mutex_t mutex; /* For all that follows. */
    struct arena *arena;
    LIST_OF(struct queued_head); /* Every unread head. */
    size_t first;
    size_t taken;
    size_t taken_max;
    size_t answers;
    size_t faults;
    struct error *err; /* Set if there are faults. */
};

static struct queued_head *take_next(struct reading *reading)
{
    if (reading->taken >= reading->taken_max || reading->taken >= reading->count)
        return NULL;
    return &reading->items[(reading->first + reading->taken++) % reading->count];
}

static void note_fault(struct reading *reading, struct queued_head *queued,
                       const struct error *fault)
{
    struct error *err = reading->err;
    if (reading->faults++ == 0 || fault->fault == FAULT_LASTING ||
        (err->fault != FAULT_LASTING && fault->retry_at_ms > err->retry_at_ms))
        *err = *fault;
    queued->met_fault = fault->fault != FAULT_PACED;
    bool may_be_its_own = fault->fault == FAULT_PASSING || fault->fault == FAULT_BUSY;
    if (!may_be_its_own || reading->faults >= FAULTS_PER_CALL_MAX)
        reading->taken_max = 0;
}

/* Called with the mutex held, which it releases while it waits for OneLake. */
static void read_head(struct reading *reading, struct queued_head *queued)
{
    struct head *head = queued->head;
    struct arena *scratch = arena_new();
    struct delta_head found;
    struct error fault;
    pthread_mutex_unlock(&reading->mutex);
    bool is_found = delta_find_head(reading->onelake, scratch, head->folder, head->known_version,
                                    &found, &fault);
    pthread_mutex_lock(&reading->mutex);
    if (is_found) {
        head->state = FACT_KNOWN;
        head->commit = found.commit;
        head->etag = text_copy(reading->arena, found.etag);
    } else if (storage_is_refused(&fault)) {
        head->state = FACT_UNAVAILABLE;
        head->trouble = text_copy(reading->arena, fault.message);
    } else {
        note_fault(reading, queued, &fault);
    }
    reading->answers += head->state != FACT_NOT_ASKED;
    arena_free(scratch);
}

static void read_queued(void *context)
{
    struct reading *reading = context;
    pthread_mutex_lock(&reading->mutex);
    for (struct queued_head *queued = take_next(reading); queued; queued = take_next(reading))
        read_head(reading, queued);
    pthread_mutex_unlock(&reading->mutex);
}

static void read_in_parallel(struct reading *reading)
{
    size_t others =
        (size_t)max_i64(0, min_i64(reading->onelake->calls_at_once, (int64_t)reading->count) - 1);
    struct work_item *work_items = arena_alloc(reading->arena, others * sizeof *work_items);
    struct threads *threads = threads_new(others);
    for (size_t i = 0; i < others; i++) {
        work_items[i] = (struct work_item){read_queued, reading};
        threads_submit(threads, &work_items[i]);
    }
    read_queued(reading);
    threads_free(threads);
}

static void count_faults(const struct reading *reading)
{
    bool failed_for_all = false;
    EACH(queued, reading)
        failed_for_all = failed_for_all || (queued->met_fault && reading->answers == 0);
    EACH(queued, reading)
        queued->head->faults += queued->met_fault || failed_for_all;
}

bool onelake_read_heads(const struct onelake *onelake, struct arena *arena, struct heads *heads,
                        size_t count_max, struct error *err)
{
    struct reading reading = {onelake, PTHREAD_MUTEX_INITIALIZER, arena, .taken_max = count_max,
                              .err = err};
    EACH(head, heads)
        if (head->state == FACT_NOT_ASKED)
            LIST_ADD(arena, &reading, (struct queued_head){head});
    /* After a call that read nothing, the next starts one table further on. */
    reading.first = reading.count > 0 ? (size_t)reading.items[0].head->faults : 0;
    read_in_parallel(&reading);
    count_faults(&reading);
    pthread_mutex_destroy(&reading.mutex);
    return reading.faults == 0;
}
