#include "lakesync/worker/occupancy.h"

#include <pthread.h>
#include <stdlib.h>

#include "lakesync/base/text.h"

struct occupancy {
    pthread_mutex_t mutex;
    struct occupant *first;
};

struct occupancy *occupancy_new(void)
{
    struct occupancy *occupancy = must_calloc(sizeof *occupancy);
    pthread_mutex_init(&occupancy->mutex, NULL);
    return occupancy;
}

void occupancy_free(struct occupancy *occupancy)
{
    if (!occupancy)
        return;
    pthread_mutex_destroy(&occupancy->mutex);
    free(occupancy);
}

bool occupancy_enter(struct occupancy *occupancy, struct occupant *occupant, size_t count_max,
                     struct error *err)
{
    size_t count = 0;
    int64_t oldest_ms = occupant->entered_at_ms;
    pthread_mutex_lock(&occupancy->mutex);
    for (const struct occupant *other = occupancy->first; other; other = other->next) {
        if (!text_equal(other->place, occupant->place))
            continue;
        count++;
        oldest_ms = min_i64(oldest_ms, other->entered_at_ms);
    }
    if (count < count_max) {
        occupant->next = occupancy->first;
        occupancy->first = occupant;
    }
    pthread_mutex_unlock(&occupancy->mutex);
    if (count < count_max)
        return true;
    error_format(err, ERROR_OVERLOADED, "%zu other jobs are calling %s", count, occupant->place);
    return error_pace_behind(err, oldest_ms, occupant->entered_at_ms);
}

void occupancy_leave(struct occupancy *occupancy, const struct occupant *occupant)
{
    pthread_mutex_lock(&occupancy->mutex);
    struct occupant **link = &occupancy->first;
    while (*link != occupant)
        link = &(*link)->next;
    *link = occupant->next;
    pthread_mutex_unlock(&occupancy->mutex);
}
