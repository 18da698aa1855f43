/* Who hears about the reading of a trace. Either handler may be NULL, and so may the whole. */
#ifndef ANALYSIS_OBSERVER_H
#define ANALYSIS_OBSERVER_H

#include "fxt/reader.h"

enum { OBSERVER_INTERVAL = 1 << 16 }; /* records between two reports of progress */

struct trace_observer {
    fxt_problem_handler *on_problem;
    void (*on_progress)(void *context, double share); /* negative where the size is unknown */
    void *context;
};

static inline void observer_progress(const struct trace_observer *observer, double share)
{
    if (observer && observer->on_progress)
        observer->on_progress(observer->context, share);
}

#endif
