/* The values of the calls on the timeline. They take more room than calls, so only those of the
 * longest are kept, and those of the calls that have a struct call_ref. Any thread may add to it.
 */
#ifndef MANAGER_VALUES_VALUE_STORE_H
#define MANAGER_VALUES_VALUE_STORE_H

#include "manager/calls/call_values.h"
#include "support/budget_policy.h"

enum { VALUE_PRECISION_BITS = 5 };

struct value_store {
    _Atomic uint64_t threshold; /* the cutoff in nanoseconds, for reading without the lock */
    GMutex lock;
    uint64_t room;
    struct duration_cutoff cutoff;
    uint64_t units[LOG_BUCKETS(VALUE_PRECISION_BITS)];
    uint64_t added_units; /* since the last sweep */
    GPtrArray *all;
    GHashTable
        *by_thread; /* of arrays, in the order of the calls' ends; empty until it is finished */
};

/* `budget` is the timeline's. */
struct value_store *value_store_new(uint64_t budget);
void value_store_free(struct value_store *store);

/* The values of a shorter call are kept only if it has a reference. It only ever rises. */
static inline uint64_t value_store_threshold(const struct value_store *store)
{
    return atomic_load_explicit(&store->threshold, memory_order_relaxed);
}

/* Consumes the reference. */
void value_store_add(struct value_store *store, struct call_values *values);

/* The rest may be called only after the last value_store_add, and this one first. */
void value_store_finish(struct value_store *store);

/* Start it zeroed. */
struct value_cursor {
    uint64_t tid;
    const GPtrArray *list;
    guint next;
};

/* Returns NULL if the call has none. It is quick if a thread's calls are asked for in the order in
 * which they ended. */
const struct call_values *value_store_find(const struct value_store *store,
                                           struct value_cursor *cursor, uint64_t tid,
                                           const struct call *call);

#endif
