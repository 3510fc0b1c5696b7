/* Reading many tables' heads, several at a time. */
#include "lakesync/base/threads.h"
#include "lakesync/onelake/delta_log.h"

/* So many passing faults on one table are taken to be its own: a shortcut can be broken. */
enum { RETRIES_MAX = 4 };

struct reading {
    const struct onelake *onelake;
    pthread_mutex_t mutex; /* For all that follows. */
    struct arena *arena;
    struct heads *heads;
    size_t next;
    size_t allowance;
    bool failed;
    struct error *err;
};

static struct head *take_pending(struct reading *reading)
{
    while (!reading->failed && reading->allowance > 0 && reading->next < reading->heads->count) {
        struct head *head = &reading->heads->items[reading->next++];
        if (head->state == HEAD_PENDING) {
            reading->allowance--;
            return head;
        }
    }
    return NULL;
}

static void note_fault(struct reading *reading, struct head *head, const struct error *fault)
{
    bool is_worn_out = (fault->fault == FAULT_PASSING || fault->fault == FAULT_BUSY) &&
                       fault->code == ERROR_BAD_UPSTREAM_RESPONSE && ++head->retries > RETRIES_MAX;
    if (storage_is_local(fault) || is_worn_out) {
        head->state = HEAD_UNREADABLE;
        head->trouble = text_copy(reading->arena, fault->message);
    } else if (!reading->failed || fault->retry_at_ms > reading->err->retry_at_ms) {
        reading->failed = true;
        *reading->err = *fault;
    }
}

static void read_pending(void *context)
{
    struct reading *reading = context;
    pthread_mutex_lock(&reading->mutex);
    for (struct head *head = take_pending(reading); head; head = take_pending(reading)) {
        pthread_mutex_unlock(&reading->mutex);
        struct arena *scratch = arena_new();
        struct delta_log log = {.newest_wanted = INT64_MAX};
        struct error fault;
        bool listed = delta_log_list(reading->onelake, scratch, head->folder, &log, &fault);
        arena_free(scratch);
        pthread_mutex_lock(&reading->mutex);
        if (!listed)
            note_fault(reading, head, &fault);
        else if (log.head < 0)
            head->state = HEAD_NO_TABLE;
        else
            *head = (struct head){head->folder, HEAD_READ, *delta_log_commit(&log, log.head)};
    }
    pthread_mutex_unlock(&reading->mutex);
}

bool onelake_read_heads(const struct onelake *onelake, struct arena *arena, struct heads *heads,
                        size_t count_max, struct error *err)
{
    struct reading reading = {onelake, PTHREAD_MUTEX_INITIALIZER, arena,
                              heads,   .allowance = count_max,    .err = err};
    size_t others = (size_t)max_i64(0, min_i64(onelake->calls_at_once, (int64_t)heads->count) - 1);
    struct work_item *work_items = arena_alloc(arena, others * sizeof *work_items);
    struct threads *threads = threads_new(others);
    for (size_t i = 0; i < others; i++) {
        work_items[i] = (struct work_item){read_pending, &reading};
        threads_submit(threads, &work_items[i]);
    }
    read_pending(&reading);
    threads_free(threads);
    pthread_mutex_destroy(&reading.mutex);
    return !reading.failed;
}
