/* A profile seen as one weighted tree: what `tree` prints and `flame` draws. */
#ifndef ANALYSIS_VIEWS_CALL_TREE_H
#define ANALYSIS_VIEWS_CALL_TREE_H

#include "analysis/profile/profile.h"

#define CALL_TREE_FOLDED_NAME "(folded paths)"

/* Parents come before their children. The root is node 0 and holds the sums. It is no node's child
 * or sibling, so 0 also means none. Names and functions are borrowed from the profile. */
struct call_tree_node {
    const char *name;
    const char *label; /* the name, and its file if another function has the same */
    const struct profile_function *function; /* NULL if the node is not a function's */
    uint32_t parent, depth;
    uint32_t first_child, next_sibling; /* from the largest total down */
    uint64_t count;                     /* calls, samples, waits or blocks */
    uint64_t self_count;                /* those that make up `self` */
    uint64_t total, self;               /* corrected nanoseconds, or bytes */
    uint64_t raw_total, raw_self;       /* nanoseconds as measured; only in trees of calls */
};

enum call_tree_weight {
    WEIGHT_CONTENTION,
    WEIGHT_IO,
    WEIGHT_OTHER_WAITS,
    WEIGHT_BYTES_ALLOCATED,
    WEIGHT_ALLOCATIONS,
    WEIGHT_BYTES_AT_PEAK,
    WEIGHT_BYTES_LEAKED,
    WEIGHT_BYTES_MAPPED, /* anonymous ones */
};

/* The next three return an array of nodes, which the caller frees before the profile. `chosen` has
 * a flag for each function of the profile. */

/* Builds the tree from the threads' outermost calls down or, unless `chosen` is NULL, from the
 * chosen functions down. */
GArray *call_tree_of_calls(const struct profile *profile, const bool *chosen);

/* Builds the inverted tree, of at most `depth` levels: the chosen functions, their callers as their
 * children, and so on. Each node has the calls and time of the chosen function that came by its
 * path. */
GArray *call_tree_of_callers(const struct profile *profile, const bool *chosen, unsigned depth);

/* Builds the tree of the stacks that waited or allocated. A stack that waited ends in the object
 * that it waited for. */
GArray *call_tree_of_stacks(const struct profile *profile, enum call_tree_weight weight);

/* These two are to samples what the first two are to calls. `chosen` has a flag for each frame. */
GArray *call_tree_of_samples(const struct profile *profile, const bool *chosen);
GArray *call_tree_of_sampled_callers(const struct profile *profile, const bool *chosen,
                                     unsigned depth);

/* Returns a new tree of at most `depth` levels, in which each stack starts at its innermost
 * frame. */
GArray *call_tree_bottom_up(const GArray *tree, unsigned depth);

static inline struct call_tree_node *call_tree_node(const GArray *tree, uint32_t index)
{
    return &g_array_index(tree, struct call_tree_node, index);
}

/* The next node in depth-first order, or 0 after the last. */
uint32_t call_tree_next(const GArray *tree, uint32_t index, bool skip_children);

/* Makes each total the sum of the `self` values at and below its node. */
void call_tree_add_up(GArray *tree);

#endif
