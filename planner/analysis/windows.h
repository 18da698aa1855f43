/* Chooses which instructions of a function move to its stubs.
 *
 * A window is a run of moved instructions, whose first bytes are replaced by a jump to their copy.
 * Nothing may lead into a window but to its start. So if a branch does, that branch moves too, in a
 * window of its own. Calls never move, so every return address is as it is untraced.
 *
 * A window that is too short for a jump gets a hop: a short jump, to a full one nearby. That lies
 * in padding, or else in the second half of a host, which is a window that is made only for it. */
#ifndef PLANNER_ANALYSIS_WINDOWS_H
#define PLANNER_ANALYSIS_WINDOWS_H

#include "planner/analysis/sites.h"

struct hop {
    uint32_t from, to;
};

/* The choice is in the marks of the code map, and in these. */
struct windows {
    GArray *moved; /* of uint32_t: the instructions, in rising order; a host may be a neighbour's */
    GArray *hops;  /* of struct hop */
    bool redirects_first_call; /* in place of a window at the entry */
    GArray *changes;           /* private */
};

void windows_init(struct windows *windows);
void windows_clear(struct windows *windows);

/* Replaces the choice with one for these sites. Returns NULL, or why there is none; the marks are
 * then as they were. Hops use up the neighbours' padding, so allow them only after every function
 * has been tried without. */
const char *windows_choose(struct windows *windows, struct code_map *map, const struct sites *sites,
                           bool may_hop);

/* Returns NULL if the window that starts there has no hop. */
const struct hop *windows_hop_from(const struct windows *windows, uint32_t address);

#endif
