/* A provider's table from a function's address to its action: what its hooks are to do differently.
 * The manager writes it, a word at a time, while threads read it. The provider maps it read-only.
 *
 * A search stays within the table and ends, whatever the table holds. */
#ifndef PROTOCOL_ACTIONS_H
#define PROTOCOL_ACTIONS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "protocol/layout.h"

/* An action is 16 bits: these flags, and above them the number of the trigger for ACTION_TIMED. */
enum {
    ACTION_EXCLUDED = 1 << 0,
    ACTION_MUTED = 1 << 1,
    ACTION_ONLY = 1 << 2,      /* ONLY names the function */
    ACTION_TIMED = 1 << 3,     /* each call is timed against a limit */
    ACTION_PERMANENT = 1 << 4, /* it will never be shown again, so its hooks may be patched out */

    /* Such a call is neither recorded nor put on the shadow stack. */
    ACTION_HIDDEN = ACTION_EXCLUDED | ACTION_MUTED,
    ACTION_LIMIT_SHIFT = 8,
    ACTION_BITS = 16,
};

enum {
    ACTION_ENTRIES = 1 << 20,
    ACTION_PROBES = 256,
    ACTION_PAGE_BITS = 12,
    ACTION_PAGES = 1 << 24
};

/* The rules that apply to every function. A thread reads them with its configuration. */
struct action_policy {
    uint32_t only;        /* record nothing outside the calls that have ACTION_ONLY */
    uint32_t depth_limit; /* 0 for none */
    uint32_t times_only;  /* no function has any action but ACTION_TIMED */
};

struct action_table {
    struct action_policy policy;
    /* Each is an address, shifted left by ACTION_BITS, and its action. An entry whose action is 0
     * may be reused, but a search goes on past it. */
    _Atomic uint64_t entries[ACTION_ENTRIES + ACTION_PROBES];
    /* A bit for each page of code whose actions are in the table. A thread that enters a function
     * in any other page sends REQUEST_MODULE_FIND, since its module was never announced. Pages that
     * lie a multiple of 64 GiB apart share a bit; the manager then finds the module when it first
     * decodes a call of it. */
    _Atomic uint64_t known_pages[ACTION_PAGES / 64];
};

/* The size of the block of shared memory that holds a table. */
#define ACTION_TABLE_BYTES block_size(sizeof(struct action_table))

/* Where a search starts. Functions that are close together get entries that are close together, so
 * a program touches few pages of the table. */
static inline uint32_t action_home(uint64_t function)
{
    return (uint32_t)(function >> 4) % ACTION_ENTRIES;
}

static inline uint32_t action_page(uint64_t address)
{
    return (uint32_t)(address >> ACTION_PAGE_BITS) % ACTION_PAGES;
}

/* Ask this before asking for the function's action. The acquire pairs with the release in
 * mark_pages (manager/filter/actions.c). */
static inline bool action_is_known(const struct action_table *table, uint64_t function)
{
    const uint32_t page = action_page(function);

    return atomic_load_explicit(&table->known_pages[page / 64], memory_order_acquire) >> page % 64 &
           1;
}

/* A quicker test than action_of. It is true for nearly every function that has no action, and never
 * for one that has. */
static inline bool action_is_surely_none(const struct action_table *table, uint64_t function)
{
    return atomic_load_explicit(&table->entries[action_home(function)], memory_order_relaxed) == 0;
}

/* Returns the function's action, or 0 if it has none. */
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
