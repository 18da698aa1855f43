/* A ticket is what the library knows of a place where the program writes an annotation:
 *
 *     key : 33    interval : 24    trigger : 6    on : 1
 *
 * The place keeps it in a word of its own, so nothing here points into a module that may be
 * unloaded. The manager is asked again in each interval, since the categories may have changed. */
#ifndef LIBPROFILE_ANNOTATE_SITE_STATE_H
#define LIBPROFILE_ANNOTATE_SITE_STATE_H

#include "protocol/annotations.h"

enum { SITE_ON = 1, SITE_INTERVAL_SHIFT = 7, SITE_KEY_SHIFT = 64 - KEY_BITS };

static inline uint64_t site_state_key(uint64_t state)
{
    return state >> SITE_KEY_SHIFT;
}

static inline uint8_t site_state_trigger(uint64_t state)
{
    return state >> 1 & MAX_TRIGGERS;
}

/* fxtprof.h's look_up. 0 if this thread is not traced. */
uint64_t site_state_look_up(uint64_t *site, const char *category, const char *name);

/* For a ticket that was looked up without its name. */
uint64_t site_state_with_name(uint64_t state, const char *name);

#endif
