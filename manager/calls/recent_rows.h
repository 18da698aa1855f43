/* Finds the rows of a profile whose sums have changed since they were last offered, and by how
 * much. Offering a row takes no lock and looks up no name, so a family may do it under its own
 * lock. For the main thread. */
#ifndef MANAGER_CALLS_RECENT_ROWS_H
#define MANAGER_CALLS_RECENT_ROWS_H

#include "analysis/profile/schema.h"
#include "manager/calls/stack_table.h"

struct recent_rows;

struct recent_rows *recent_rows_new(void);
void recent_rows_free(struct recent_rows *recent);

/* The stacks for a row's references to frames, in the order of its fields. */
struct row_stacks {
    const struct stack *first, *second;
};

/* Takes a row of samples, waits, I/O or allocations with its sums since the start. `key` is
 * compared by address, and must stand for the same row each time. The row's strings and stacks must
 * live until the next call of recent_rows_export or recent_rows_discard. */
void recent_rows_offer(struct recent_rows *recent, enum schema_table_id table, const void *key,
                       const void *row, struct row_stacks stacks);

/* The same for a wait that has lasted from `start` to `now`, and goes on. A brief one is left out,
 * since it is counted when it ends. */
void recent_rows_offer_unfinished(struct recent_rows *recent, struct profile_stuck row,
                                  const struct stack *stack, uint64_t start, uint64_t now);

/* Adds the changes to the profile, and forgets them. A sum that has fallen is stored modulo 2 to
 * the 64. */
void recent_rows_export(struct recent_rows *recent, struct symbol_registry *symbols,
                        struct profile *profile);

/* Only forgets them. */
void recent_rows_discard(struct recent_rows *recent);

#endif
