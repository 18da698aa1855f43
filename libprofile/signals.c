#include "libprofile/signals.h"

#include <signal.h>

#include "protocol/kernel.h"

enum { SLOW_PATH_STACK_BYTES = 768 };

uint64_t signals_block(void)
{
    /* A stack overflow with SIGSEGV blocked would kill a program that handles it. If one is coming,
     * have it now. */
    char headroom[SLOW_PATH_STACK_BYTES];
    *(volatile char *)headroom = 0;
    __asm__ volatile("" : : "r"(headroom) : "memory");

    const uint64_t all = UINT64_MAX;
    uint64_t mask = 0;
    KERNEL(rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    return mask;
}

void signals_restore(uint64_t mask)
{
    KERNEL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}
