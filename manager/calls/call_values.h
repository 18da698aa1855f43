/* The bytes that were captured for one call. manager/values/ makes sense of them. They are
 * reference-counted, and any thread may release them. */
#ifndef MANAGER_CALLS_CALL_VALUES_H
#define MANAGER_CALLS_CALL_VALUES_H

#include <glib.h>
#include <stdatomic.h>

#include "manager/calls/call.h"

struct call_values {
    _Atomic unsigned holders;
    uint16_t argument_bytes, result_bytes; /* the latter is 0 until there is a result */
    const struct value_layout *layout;
    uint64_t tid; /* the trace's */
    struct call call;
    char bytes[]; /* the arguments' payload, and then the result's */
};

static inline struct call_values *call_values_acquire(struct call_values *values)
{
    atomic_fetch_add_explicit(&values->holders, 1, memory_order_relaxed);
    return values;
}

/* Accepts NULL. */
static inline void call_values_release(struct call_values *values)
{
    if (values && atomic_fetch_sub_explicit(&values->holders, 1, memory_order_acq_rel) == 1)
        g_free(values);
}

#endif
