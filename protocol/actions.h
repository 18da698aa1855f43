/* A provider's table from the address of a function to what its hooks are to do differently. The
 * manager writes it while threads read it, a word at a time; the provider maps it read-only.
 *
 * Whatever the table holds, a search stays within it and ends. */
#ifndef PROTOCOL_ACTIONS_H
#define PROTOCOL_ACTIONS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "protocol/layout.h"

/* An action is 16 bits: these, and above them the number of the limit that ACTION_TIMED is to use.
 */
enum {
    ACTION_EXCLUDED = 1 << 0,
    ACTION_MUTED = 1 << 1,
    ACTION_ONLY = 1 << 2,      /* it is one of those that ONLY names */
    ACTION_TIMED = 1 << 3,     /* each call is timed against a limit */
    ACTION_PERMANENT = 1 << 4, /* it will never be shown again, so its hooks may be patched out */

    /* Such a call is neither recorded nor put on the shadow stack. */
    ACTION_HIDDEN = ACTION_EXCLUDED | ACTION_MUTED,
    ACTION_LIMIT_SHIFT = 8,
    ACTION_BITS = 16,
};

enum { ACTION_ENTRIES = 1 << 20, ACTION_PROBES = 256 };

/* What holds for every function. A thread reads it with its configuration. */
struct action_policy {
    uint32_t only;        /* record nothing outside the calls that have ACTION_ONLY */
    uint32_t depth_limit; /* 0 for none */
    uint32_t times_only;  /* ACTION_TIMED is all there is */
};

struct action_table {
    struct action_policy policy;
    /* The address above the action. An entry whose action is 0 is free, but ends no search. */
    _Atomic uint64_t entries[ACTION_ENTRIES + ACTION_PROBES];
};

/* The size of the block of shared memory that holds a table. */
#define ACTION_TABLE_BYTES block_size(sizeof(struct action_table))

/* Neighbours in the code are neighbours here, so a program touches few pages of the table. */
static inline uint32_t action_home(uint64_t function)
{
    return (uint32_t)(function >> 4) % ACTION_ENTRIES;
}

/* True of nearly all that have none, and quicker to tell than action_of. */
static inline bool action_is_surely_none(const struct action_table *table, uint64_t function)
{
    return atomic_load_explicit(&table->entries[action_home(function)], memory_order_relaxed) == 0;
}

static inline unsigned action_of(const struct action_table *table, uint64_t function)
{
    const _Atomic uint64_t *next = &table->entries[action_home(function)];

    for (const _Atomic uint64_t *end = next + ACTION_PROBES; next < end; next++) {
        const uint64_t entry = atomic_load_explicit(next, memory_order_relaxed);
        if (entry == 0 || entry >> ACTION_BITS == function)
            return (uint16_t)entry;
    }
    return 0;
}

#endif
