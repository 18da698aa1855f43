/* How long to pause between two rounds of polling. */
#ifndef MANAGER_OBSERVE_POLL_PACE_H
#define MANAGER_OBSERVE_POLL_PACE_H

#include <glib.h>
#include <stdint.h>

#include "base/units.h"

/* `earned_ns` is the pause that keeps the latest work within its share of a CPU. */
static inline guint poll_pause_ms(uint64_t earned_ns)
{
    enum {
        /* It varies, so that it cannot keep step with a periodic thread. */
        SHORTEST_MS = 5,
        LONGEST_MS = 15,
        /* Work that happens once, such as reading a file's symbols, earns no more than this. */
        MAX_EARNED_MS = 50,
    };
    const guint usual = (guint)g_random_int_range(SHORTEST_MS, LONGEST_MS);

    return MAX((guint)MIN(earned_ns / NS_PER_MS, MAX_EARNED_MS), usual);
}

#endif
