#include "lakesync/onelake/table_reads.h"

#include "lakesync/base/threads.h"

/* After so many passing faults, a call starts on no further table. */
enum { FAULTS_PER_CALL_MAX = 8 };

struct reading {
    const struct onelake *onelake;
    pthread_mutex_t mutex; /* For all that follows. */
    struct arena *arena;
    struct table_reads *reads;
    size_t taken;
    size_t taken_max;
    size_t faults;
    struct error *err; /* Set if there are faults. */
};

static struct table_read *take_next(struct reading *reading)
{
    const struct table_reads *reads = reading->reads;
    if (reading->taken >= reading->taken_max || reading->taken >= reads->count)
        return NULL;
    return &reads->items[(reads->first + reading->taken++) % reads->count];
}

static void note_fault(struct reading *reading, struct table_read *read, const struct error *fault)
{
    struct error *err = reading->err;
    if (reading->faults++ == 0 || fault->fault == FAULT_LASTING ||
        (err->fault != FAULT_LASTING && fault->retry_at_ms > err->retry_at_ms))
        *err = *fault;
    read->met_fault = fault->fault != FAULT_PACED;
    bool may_be_its_own = fault->fault == FAULT_PASSING || fault->fault == FAULT_BUSY;
    if (!may_be_its_own || reading->faults >= FAULTS_PER_CALL_MAX)
        reading->taken_max = 0;
}

/* Called with the mutex held, which it releases while it waits for OneLake. */
static void read_one(struct reading *reading, struct table_read *read)
{
    struct arena *scratch = arena_new();
    struct error fault;
    pthread_mutex_unlock(&reading->mutex);
    const void *found = reading->reads->read(reading->onelake, scratch, read->item, &fault);
    pthread_mutex_lock(&reading->mutex);
    if (found)
        reading->reads->keep(reading->arena, read->item, found);
    else
        note_fault(reading, read, &fault);
    reading->reads->answers += found != NULL;
    arena_free(scratch);
}

static void read_queued(void *context)
{
    struct reading *reading = context;
    pthread_mutex_lock(&reading->mutex);
    for (struct table_read *read = take_next(reading); read; read = take_next(reading))
        read_one(reading, read);
    pthread_mutex_unlock(&reading->mutex);
}

bool table_reads_run(const struct onelake *onelake, struct arena *arena, struct table_reads *reads,
                     struct error *err)
{
    struct reading reading = {onelake, PTHREAD_MUTEX_INITIALIZER,     arena,
                              reads,   .taken_max = reads->count_max, .err = err};
    size_t others = (size_t)max_i64(0, min_i64(onelake->calls_at_once, (int64_t)reads->count) - 1);
    struct work_item *work_items = arena_alloc(arena, others * sizeof *work_items);
    struct threads *threads = threads_new(others);
    for (size_t i = 0; i < others; i++) {
        work_items[i] = (struct work_item){read_queued, &reading};
        threads_submit(threads, &work_items[i]);
    }
    read_queued(&reading);
    threads_free(threads);
    pthread_mutex_destroy(&reading.mutex);
    return reading.faults == 0;
}
