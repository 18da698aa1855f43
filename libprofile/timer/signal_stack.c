#include "libprofile/timer/signal_stack.h"

#include <sys/mman.h>

#include "libprofile/sys/memory.h"
#include "protocol/kernel.h"

/* The program's handlers that ask for an alternate stack run on it too, so it is large. Pages that
 * are never touched cost nothing. The guard is the largest page in use. */
enum { STACK_BYTES = 256 << 10, GUARD_BYTES = 64 << 10 };

static _Thread_local char *bottom;

static bool map_stack(void)
{
    char *guard = private_memory(GUARD_BYTES + STACK_BYTES);

    if (!guard)
        return false;
    KERNEL(mprotect, guard, GUARD_BYTES, PROT_NONE);
    bottom = guard + GUARD_BYTES;
    return true;
}

static stack_t own_stack(void)
{
    return (stack_t){.ss_sp = bottom, .ss_size = STACK_BYTES};
}

bool signal_stack_provide(void)
{
    stack_t stack = {0};

    if (KERNEL(sigaltstack, NULL, &stack) < 0)
        return false;
    if (!(stack.ss_flags & SS_DISABLE))
        return true;
    if (!bottom && !map_stack())
        return false;
    stack = own_stack();
    return KERNEL(sigaltstack, &stack, NULL) == 0;
}

void signal_stack_keep(stack_t *saved)
{
    if (saved->ss_size == 0 && (bottom || map_stack()))
        *saved = own_stack();
}

bool signal_stack_is_ours(const stack_t *stack)
{
    return bottom && stack->ss_sp == bottom;
}

/* The kernel refuses to switch off a stack that is in use. */
void signal_stack_release(void)
{
    stack_t stack = {0};

    if (!bottom || KERNEL(sigaltstack, NULL, &stack) < 0 ||
        (signal_stack_is_ours(&stack) &&
         KERNEL(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) < 0))
        return;
    KERNEL(munmap, bottom - GUARD_BYTES, GUARD_BYTES + STACK_BYTES);
    bottom = NULL;
}
