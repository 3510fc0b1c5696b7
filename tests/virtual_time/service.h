/* The real engine and the real store as one process in virtual time. It stands in for the pool and
 * the network alone: each step is an actor, which sleeps before it begins and around each call. */
#pragma once
#include "cloud.h"
#include "lakesync/worker/engine.h"

#define WATCH_NAME "watch"

/* One step under way. */
struct worker {
    struct service *service;
    struct engine engine;
    struct task task;
    bool lists_names; /* It runs no step, and has no task but for an id in the trace. */
    struct actor *actor;
    bool is_frozen; /* Its lease is not being renewed. */
    bool was_frozen;
    bool is_replaced;
    bool is_dead;
    struct worker *next;
};

/* Sees each call as it leaves a step, and again when it is over. Both may be NULL. */
struct call_observer {
    void (*on_call)(void *self, const struct worker *worker, const struct exchange *exchange);
    void (*on_return)(void *self, const struct worker *worker, const struct exchange *exchange,
                      bool is_answered);
    void *self;
};

struct service {
    struct world *world;
    struct cloud *cloud;

    /* To be changed before the first event, if at all. */
    struct engine_settings settings;
    size_t workers_max;
    int64_t losses_per_mille;
    int64_t freezes_per_mille;
    struct call_observer call_observer;
    struct store_listener listener; /* Hears of endings, if it is set. */

    struct engine engine;
    struct store *empty_store; /* The steps of a dead process unwind against it. */
    struct actor *dispatcher;
    struct worker *workers;
    struct tick tick;
    bool is_woken;
    bool is_down;
    int64_t up_at_ms;
};

/* With the product's default settings. */
MUST_USE struct service *service_new(struct cloud *cloud);

/* One transaction, which must not fail. */
void service_transact(struct service *service, struct arena *arena, tx_function *function,
                      void *context);
/* What POST /sync or POST /check does. The job lives in the world's arena. */
struct job service_submit(struct service *service, enum request_kind kind, const char *body);
/* What PUT and DELETE /watches/NAME do. The service has one watch, which may use any workspace. */
void service_set_watch(struct service *service, const char *body);
void service_delete_watch(struct service *service);
void service_cancel(struct service *service, const char *job_id);

/* Nothing that was under way reaches the store or Fabric any more. */
void service_crash(struct service *service, int64_t down_for_ms);
