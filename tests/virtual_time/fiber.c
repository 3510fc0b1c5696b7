#include "fiber.h"

#include <sanitizer/common_interface_defs.h>
#include <sanitizer/tsan_interface.h>
#include <stdlib.h>
#include <ucontext.h>

#include "lakesync/base/arena.h"

/* Each is NULL unless its sanitizer is linked in. */
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber
#pragma weak __tsan_create_fiber
#pragma weak __tsan_destroy_fiber
#pragma weak __tsan_get_current_fiber
#pragma weak __tsan_switch_to_fiber

#define STACK_SIZE (256 * KIB)

struct side {
    ucontext_t context;
    const void *stack;
    size_t stack_size;
    void *tsan_fiber;
};

struct fiber {
    struct side inner;
    struct side outer;
    void (*run)(void *);
    void *context;
};

static struct fiber *entering; /* makecontext cannot pass a pointer. */

static void arrive(struct side *left, void *fake_stack)
{
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(fake_stack, &left->stack, &left->stack_size);
}

static void cross(struct side *from, struct side *to)
{
    void *fake_stack = NULL;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&fake_stack, to->stack, to->stack_size);
    if (__tsan_switch_to_fiber) {
        from->tsan_fiber = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(to->tsan_fiber, 0);
    }
    swapcontext(&from->context, &to->context);
    arrive(to, fake_stack);
}

static void enter(void)
{
    struct fiber *fiber = entering;
    arrive(&fiber->outer, NULL);
    fiber->run(fiber->context);
    abort();
}

struct fiber *fiber_new(void (*run)(void *), void *context)
{
    struct fiber *fiber = malloc(sizeof *fiber + STACK_SIZE); /* Too large to be worth zeroing. */
    if (!fiber)
        abort();
    *fiber = (struct fiber){
        .inner = {.stack = fiber + 1, .stack_size = STACK_SIZE}, .run = run, .context = context};
    if (__tsan_create_fiber)
        fiber->inner.tsan_fiber = __tsan_create_fiber(0);
    getcontext(&fiber->inner.context);
    fiber->inner.context.uc_stack = (stack_t){.ss_sp = fiber + 1, .ss_size = STACK_SIZE};
    makecontext(&fiber->inner.context, enter, 0);
    return fiber;
}

void fiber_free(struct fiber *fiber)
{
    if (fiber && __tsan_destroy_fiber)
        __tsan_destroy_fiber(fiber->inner.tsan_fiber);
    free(fiber);
}

void fiber_resume(struct fiber *fiber)
{
    entering = fiber;
    cross(&fiber->outer, &fiber->inner);
}

void fiber_suspend(struct fiber *fiber)
{
    cross(&fiber->inner, &fiber->outer);
}
