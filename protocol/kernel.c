#include "protocol/kernel.h"

enum { MAX_CLOSING_WAIT_MS = 250 };

struct kernel_gate kernel_gate;

/* The wait is bounded, since a jump out of a signal handler or a fork can leave the count high. */
void kernel_close(void)
{
    const struct timespec millisecond = {0, NS_PER_MS};

    if (atomic_exchange(&kernel_gate.is_closed, true))
        return;
    for (int waited = 0; atomic_load(&kernel_gate.users) > 0 && waited < MAX_CLOSING_WAIT_MS;
         waited++)
        KERNEL_REGARDLESS(nanosleep, &millisecond);
}
