/* Chooses among the slices that tie just under the budget's threshold: those that start first
 * stay. A parent never starts after its child, so what remains is a tree, whatever the order of the
 * file.
 *
 * A pass counts the ties' starts in a histogram. That leaves one bucket in doubt, which a further
 * pass can divide. */
#ifndef CLI_CUT_TIES_H
#define CLI_CUT_TIES_H

#include "cli/cut/budget.h"
#include "fxt/read/slice_run.h"

struct tie_search {
    struct budget *budget;
    unsigned last_bucket; /* ties that start later cannot stay */
    uint64_t counted;     /* up to and in that bucket */
    uint64_t counts[DURATION_BUCKETS];
};

/* Returns NULL if the ties need no further pass. Otherwise, tie_search_finish frees the result. */
struct tie_search *tie_search_new(struct budget *budget);

/* These take any selected slice, and a run whose slices are all selected whole. */
void tie_search_add(struct tie_search *search, uint64_t start, uint64_t length);
void tie_search_add_run(struct tie_search *search, struct fxt_slice_run run);

/* Whether slices between these times may still matter. */
bool tie_search_needs(const struct tie_search *search, uint64_t earliest, uint64_t latest);

/* Updates the budget with what the pass has found. */
void tie_search_finish(struct tie_search *search);

#endif
