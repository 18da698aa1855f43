/* A thread's view of the actions in force (protocol/actions.h).
 *
 * The manager's stack stays the bottom of the shadow stack, so a depth means the same to both:
 *
 *   - A call that is hidden, or outside all that ONLY names, is on neither.
 *   - A call past DEPTH is on the shadow stack alone.
 *   - A call that was open when its function became hidden may never reach its exit hook. It is
 *     ended on both as soon as it is found on top. */
#ifndef LIBPROFILE_BUFFER_FILTER_H
#define LIBPROFILE_BUFFER_FILTER_H

#include <stdbool.h>

#include "libprofile/sys/compiler.h"
#include "protocol/actions.h"
#include "protocol/layout.h"
#include "protocol/shown_depth.h"

/* A zeroed filter lets every call through. */
struct filter {
    const struct action_table *table; /* always mapped if `is_in_force` has ever been set */
    uint32_t depth_limit;             /* 0 for none */
    /* Under ONLY, how many calls at the bottom were open before it came into force. */
    uint32_t outside_depth;
    uint32_t idle_hooks; /* entries of hidden functions since the last try at patching */
    bool is_in_force, only, times_only;
    bool records_plain_calls; /* calls without an action are recorded, on the cycle counter */
    bool was_refused;         /* the manager did not answer a REQUEST_MODULE_FIND */
};

/* Maps the buffer's table of actions, and copies its policy. Call it when reading the
 * configuration. */
void filter_read(struct filter *filter, struct thread_buffer *buffer);

/* How many of `depth` calls on the shadow stack are on the manager's stack too. */
static ALWAYS_INLINE uint32_t filter_shown_depth(const struct filter *filter, uint32_t depth)
{
    return depth_within_limit(depth, filter->outside_depth, filter->depth_limit);
}

#endif
