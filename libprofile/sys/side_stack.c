#include "libprofile/sys/side_stack.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include "libprofile/arch/stack_switch.h"
#include "libprofile/arch/vector_registers.h"
#include "libprofile/sys/memory.h"
#include "libprofile/sys/signals.h"
#include "libprofile/sys/stub_areas.h"

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define VALGRIND_STACK_REGISTER(start, end) 0
#endif

enum { KEPT_STACKS = 16 };

/* Where pages are larger than this, a stack has no guard. */
enum { GUARD_BYTES = 4096 };

/* Threads share the stacks, since a thread needs one before it has a writer, and seldom for long.
 * The exchange in side_stack_run acquires a stack from the store there. */
struct side_stack {
    atomic_bool is_busy;
    char *_Atomic bottom;
};

static struct side_stack stacks[KEPT_STACKS];

_Thread_local volatile uint64_t stubs_paused_below;

INTERNAL void call_on_stack(void *argument, void (*function)(void *), void *top);
__asm__(HIDDEN_ASSEMBLY_FUNCTION(call_on_stack, CALL_ON_STACK_CODE));

/* Unless it is told of the stack, memcheck takes a switch to it for one huge frame. */
static NOINLINE char *map_stack(void)
{
    char *guard = private_memory(GUARD_BYTES + SIDE_STACK_BYTES);

    if (!guard)
        return NULL;
    if (getauxval(AT_PAGESZ) == GUARD_BYTES)
        KERNEL(mprotect, guard, GUARD_BYTES, PROT_NONE);
    (void)VALGRIND_STACK_REGISTER(guard + GUARD_BYTES, guard + GUARD_BYTES + SIDE_STACK_BYTES);
    return guard + GUARD_BYTES;
}

static bool is_on_side_stack(void)
{
    for (const struct side_stack *stack = stacks; stack < stacks + KEPT_STACKS; stack++)
        if (stack->bottom && CALLER_STACK_POINTER() - (uint64_t)stack->bottom < SIDE_STACK_BYTES)
            return true;
    return false;
}

struct task {
    void (*function)(void *);
    void *argument;
};

static NOINLINE void run_keeping_vectors(const struct task *task)
{
    struct vector_registers saved;

    vector_registers_save(&saved);
    task->function(task->argument);
    vector_registers_restore(&saved);
}

static void run(void *argument)
{
    const struct task *task = argument;
    const uint64_t paused_before = stubs_paused_below;

    stubs_paused_below = CALLER_STACK_POINTER();
    if (process_is_patched())
        run_keeping_vectors(task);
    else
        task->function(task->argument);
    stubs_paused_below = paused_before;
}

void side_stack_run(void (*function)(void *), void *argument)
{
    struct task task = {function, argument};

    if (is_on_side_stack()) {
        function(argument);
        return;
    }
    const uint64_t mask = signals_block();
    struct side_stack spare = {0}, *stack = stacks;

    while (stack < stacks + KEPT_STACKS && atomic_exchange(&stack->is_busy, true))
        stack++;
    if (stack == stacks + KEPT_STACKS)
        stack = &spare;
    if (!stack->bottom)
        stack->bottom = map_stack();
    if (stack->bottom && mask != SIGNALS_NOT_BLOCKED)
        call_on_stack(&task, run, stack->bottom + SIDE_STACK_BYTES);
    else
        run(&task);
    atomic_store(&stack->is_busy, false);
    if (spare.bottom)
        KERNEL(munmap, spare.bottom - GUARD_BYTES, GUARD_BYTES + SIDE_STACK_BYTES);
    signals_restore(mask);
}

void side_stack_run_if_patched(void (*function)(void *), void *argument)
{
    if (process_is_patched())
        side_stack_run(function, argument);
    else
        function(argument);
}
