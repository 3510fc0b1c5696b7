/* Virtual time, and the actors that take turns in it. An event is one turn: from an actor's waking
 * to its next sleep. The seed decides everything. */
#pragma once
#include "lakesync/base/id.h"
#include "lakesync/base/time.h"
#include "rng.h"

#define WORLD_START_MS (20000 * DAY_MS)

/* What is counted, so that a run can show what it exercised. */
#define COUNTERS(X)                                   \
    X(SAW_ACCEPTED, "job accepted")                   \
    X(SAW_SUCCEEDED, "job succeeded")                 \
    X(SAW_FAILED, "job failed")                       \
    X(SAW_TIMED_OUT, "job timed out")                 \
    X(SAW_CANCELED, "job canceled")                   \
    X(SAW_CANCEL, "cancel")                           \
    X(SAW_WRITE, "write")                             \
    X(SAW_BREAKAGE, "table breaks or mends")          \
    X(SAW_CALL, "call")                               \
    X(SAW_ANSWER, "answer")                           \
    X(SAW_FULL_REFRESH, "full refresh")               \
    X(SAW_SELECTIVE_REFRESH, "selective refresh")     \
    X(SAW_RECREATE, "recreate")                       \
    X(SAW_OFFICIAL_REPORT, "official report")         \
    X(SAW_LEGACY_REPORT, "legacy report")             \
    X(SAW_FAILURE_HIDDEN, "NotRun after Failure")     \
    X(SAW_FALSE_NOT_RUN, "false NotRun")              \
    X(SAW_FALSE_SUCCESS, "false Success")             \
    X(SAW_NOT_RUN_AFTER_DATA, "NotRun after data")    \
    X(SAW_OMISSION, "table omitted")                  \
    X(SAW_BLOCK, "table blocked")                     \
    X(SAW_DATA_LOAD, "background load")               \
    X(SAW_LOG_DOWN, "log answers 503")                \
    X(SAW_LOG_DENIED, "log answers 403")              \
    X(SAW_QUERY, "SQL query")                         \
    X(SAW_QUERY_ERROR, "SQL error")                   \
    X(SAW_PROCEDURE, "SQL procedure")                 \
    X(SAW_REPORTED, "table reported")                 \
    X(SAW_CONSISTENT, "table consistent")             \
    X(SAW_VISIBLE, "table visible")                   \
    X(SAW_VERIFIED, "table verified")                 \
    X(SAW_STALE, "table stale")                       \
    X(SAW_MISSING, "table missing")                   \
    X(SAW_UNVERIFIED, "table unverified")             \
    X(SAW_FAILURE_REMEMBERED, "failure remembered")   \
    X(SAW_DROP, "table dropped")                      \
    X(SAW_DENIAL, "log denied from now")              \
    X(SAW_WRITE_DURING_READ, "write during a read")   \
    X(SAW_SETTLED, "passed unrefreshed")              \
    X(SAW_CHECK_PASSED, "check succeeded")            \
    X(SAW_WITHIN_LAG, "table within lag")             \
    X(SAW_WATCH, "watch set")                         \
    X(SAW_LAG, "watch shows lag")                     \
    X(SAW_HEALTHY, "endpoint healthy")                \
    X(SAW_FAILING, "endpoint failing")                \
    X(SAW_LATE, "endpoint late")                      \
    X(SAW_UNKNOWN, "endpoint unknown")                \
    X(SAW_FAILED_OPERATION, "failed operation")       \
    X(SAW_FORGOTTEN_OPERATION, "forgotten operation") \
    X(SAW_OUTSIDER, "outside lock holder")            \
    X(SAW_LOCK_CONFLICT, "lock conflict")             \
    X(SAW_THROTTLED, "429")                           \
    X(SAW_LOST_CALL, "lost call")                     \
    X(SAW_LOST_ANSWER, "lost answer")                 \
    X(SAW_FREEZE, "frozen step")                      \
    X(SAW_LEASE_LOST, "lease lost")                   \
    X(SAW_CRASH, "crash")                             \
    X(SAW_DEATH_BEFORE_CALL, "died before its call")  \
    X(SAW_DEATH_AFTER_CALL, "died after its call")    \
    X(SAW_RESTART, "restart")

#define COUNTER_AS_ENUM(name, text) name,
enum counter { COUNTERS(COUNTER_AS_ENUM) COUNTER_COUNT };
extern const char *const counter_names[];

struct actor;

struct world {
    struct arena *arena; /* Owns the world and all that is in it. */
    uint64_t seed;
    struct rng rng;
    struct entropy entropy;
    struct clock clock;
    int64_t now_ms;
    struct actor *actors;
    struct actor *running;
    bool is_traced;
    int64_t counts[COUNTER_COUNT];
};

MUST_USE struct world *world_new(struct arena *arena, uint64_t seed);

/* The actor starts now, and the handle is good until `run` returns. */
struct actor *world_spawn(struct world *world, void (*run)(void *), void *context);
/* For the running actor. */
void world_sleep(struct world *world, int64_t wait_ms);
void world_sleep_until(struct world *world, int64_t at_ms);
/* Cuts an actor's sleep short. */
void world_wake(struct world *world, struct actor *actor);

/* The world whose event is running, for code that the linker puts in the product's way. */
struct world *world_advancing(void);

/* Runs the next event. False if there is none up to that time. */
bool world_advance(struct world *world, int64_t until_ms);

PRINTF_LIKE(3, 4)
void world_note(struct world *world, enum counter what, const char *format, ...);
/* Names the seed and ends the program. */
PRINTF_LIKE(2, 3) _Noreturn void world_fail(const struct world *world, const char *format, ...);
