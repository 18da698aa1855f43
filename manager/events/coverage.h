/* How far back a flight recording goes. A busy thread wraps its ring sooner than a quiet one, so
 * that differs from thread to thread. For the main thread, which alone decodes rings. */
#ifndef MANAGER_EVENTS_COVERAGE_H
#define MANAGER_EVENTS_COVERAGE_H

#include <stdbool.h>
#include <stdint.h>

struct recording;
struct track;

struct coverage {
    uint64_t earliest;      /* of any thread; 0 if there is none */
    uint64_t complete_from; /* the latest moment at which a wrapped ring begins */
    unsigned wrapped_threads;
};

/* Where the window begins, for what is not kept in rings; 0 while none is known to have wrapped. */
static inline uint64_t coverage_start(const struct coverage *coverage)
{
    return coverage->wrapped_threads > 0 ? coverage->earliest : 0;
}

/* For a track that has ended, and that the trace has from `from` on. */
void coverage_add(struct recording *recording, struct track *track, uint64_t from, bool wrapped);

/* Once all tracks have ended: narrows the run to the window, and says how long that is. */
void coverage_conclude(struct recording *recording, uint64_t end);

#endif
