/* The instructions of one function at which a hook must be called. */
#ifndef PLANNER_ANALYSIS_SITES_H
#define PLANNER_ANALYSIS_SITES_H

#include "planner/analysis/code_map.h"
#include "planner/input/wanted_capture.h"

/* What a function is patched for. With only a detour, only the entry is a site. A capture without
 * calls is for a function that has the compiler's hooks. */
struct patch_purpose {
    bool records_calls, has_detour;
    uint32_t detour_id;
    const struct wanted_capture *capture; /* or NULL */
    bool captures_result;
};

enum { MAX_EXITS = 8192, MAX_BRANCHES_TO_MOVE = 32 };

struct exit_site {
    uint32_t address;
    enum stub_hook hook;
};

struct sites {
    const struct part *head;
    struct patch_purpose purpose;
    uint32_t entry; /* it comes after any landing pad, and runs once for each call */
    /* A call that follows the entry at once, and that can be redirected to record it; or 0. */
    uint32_t first_call;
    int32_t first_call_stack_bytes; /* as in struct hook_call */
    GArray *exits;                  /* of struct exit_site, by address */
    GArray *branches;               /* of struct reference: those within the function, by target */
};

void sites_init(struct sites *sites);
void sites_clear(struct sites *sites);

/* Replaces them with those of a function that has no problem. Returns NULL, or why it must be left
 * alone after all. */
const char *sites_find(struct sites *sites, const struct code_map *map, const struct part *head,
                       struct patch_purpose purpose);

/* Returns NULL if the instruction is no exit. */
const struct exit_site *sites_exit_at(const struct sites *sites, uint32_t address);

/* Sets `*count` to the number of the function's branches to an address, and returns the first. The
 * count stops once it is above MAX_BRANCHES_TO_MOVE. */
const struct reference *sites_branches_to(const struct sites *sites, uint32_t address,
                                          unsigned *count);

#endif
