#include "libprofile/sys/signals.h"

#include <signal.h>

#include "protocol/kernel.h"

enum { SLOW_PATH_STACK_BYTES = 160 };

uint64_t signals_block(void)
{
    /* A stack overflow with SIGSEGV blocked would kill a program that handles it. Touching the
     * stack first makes any overflow happen before signals are blocked. */
    char headroom[SLOW_PATH_STACK_BYTES];
    *(volatile char *)headroom = 0;
    __asm__ volatile("" : : "r"(headroom) : "memory");

    /* kernel_close must wait until the signals are restored, or they might stay blocked for
     * good. */
    if (!kernel_enter())
        return SIGNALS_NOT_BLOCKED;
    const uint64_t all = UINT64_MAX;
    uint64_t mask = 0;
    KERNEL_REGARDLESS(rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    return mask;
}

void signals_restore_in_child(uint64_t mask)
{
    if (mask != SIGNALS_NOT_BLOCKED)
        KERNEL_REGARDLESS(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

void signals_restore(uint64_t mask)
{
    signals_restore_in_child(mask);
    if (mask != SIGNALS_NOT_BLOCKED)
        kernel_leave();
}
