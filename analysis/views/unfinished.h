/* The waits that had not ended when their process or the trace did: which are deadlocked, which are
 * stuck, and which only wait for work. */
#ifndef ANALYSIS_VIEWS_UNFINISHED_H
#define ANALYSIS_VIEWS_UNFINISHED_H

#include "analysis/profile/profile.h"

/* A wait is stuck if it is for a lock, or for a thread or a process that is stuck. Otherwise it
 * must have lasted a while, and be for one of these:
 *
 *   - output, or anything else in the kernel;
 *   - input, in a process that was killed;
 *   - a condition, in a process that has no thread left to signal it.
 *
 * The last two are idle all the same if several threads wait in the same place, as a pool does. */
enum verdict {
    VERDICT_BRIEF, /* the end merely came during it */
    VERDICT_IDLE,
    VERDICT_STUCK,
    VERDICT_DEADLOCK,
};

struct unfinished {
    enum verdict *verdicts; /* for each row of profile->stuck */
    /* Each is a GPtrArray of rows, in which every thread waits for the next, and the last for the
     * first. */
    GPtrArray *deadlocks;
    unsigned stuck; /* how many are stuck or deadlocked */
};

struct unfinished *unfinished_new(const struct profile *profile);
void unfinished_free(struct unfinished *unfinished);

typedef struct unfinished unfinished_waits;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(unfinished_waits, unfinished_free)

#endif
