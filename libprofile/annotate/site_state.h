/* A site is a place where the program writes an annotation. Its state is one word:
 *
 *     key : 33    interval : 24    trigger : 6    on : 1
 *
 * The site stores that word itself, so the library holds no pointer into a module that may be
 * unloaded. The manager is asked again in each recording interval, since the categories may have
 * changed. Any thread may call these functions. */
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

/* Returns a site's state, and caches it in `*site`. `site` is NULL if the category is not a
 * literal. Returns 0 if this thread is not traced. This is fxtprof.h's look_up. */
uint64_t site_state_look_up(uint64_t *site, const char *category, const char *name);

/* Adds the hash of `name` to a state that was looked up without one. NULL adds nothing. */
uint64_t site_state_with_name(uint64_t state, const char *name);

#endif
