/* Shares out a number of events. Among slices the longest stay, so what remains is still a tree.
 * Each other kind of event is sure of a tenth, so that calls cannot push it out. */
#ifndef CLI_CUT_BUDGET_H
#define CLI_CUT_BUDGET_H

#include <glib.h>

#include "fxt/record.h"

enum budget_kind {
    BUDGET_FLOW,
    BUDGET_COUNTER,
    BUDGET_SCHEDULING,
    BUDGET_OTHER,
    BUDGET_SLICE,
    BUDGET_KINDS
};

/* Durations are counted exactly up to 2 microseconds, and to a part in 1,024 above. */
enum { DURATION_BITS = 10, DURATION_BUCKETS = (65 - DURATION_BITS) << DURATION_BITS };

struct budget {
    uint64_t demand[BUDGET_KINDS];
    uint64_t durations[DURATION_BUCKETS];

    uint64_t quota[BUDGET_KINDS], kept[BUDGET_KINDS];
    uint64_t threshold;         /* slices this long stay */
    uint64_t borderline, spare; /* and so do `spare` of those from this length up */
    uint64_t credit;            /* spreads the other events that stay evenly */
};

enum budget_kind budget_kind_of(const struct fxt_record *record);

static inline void budget_count_slice(struct budget *budget, uint64_t duration)
{
    if (G_LIKELY(duration < 2 << DURATION_BITS)) {
        budget->durations[duration]++;
        return;
    }
    unsigned shift = 63 - DURATION_BITS - (unsigned)__builtin_clzll(duration);
    budget->durations[(shift << DURATION_BITS) + (duration >> shift)]++;
}

/* After counting: sets the quotas and the threshold. Returns the number of events counted. */
uint64_t budget_share_out(struct budget *budget, uint64_t total);

/* Lets slices have what flows turned out not to need. */
void budget_settle_flows(struct budget *budget, uint64_t cost);

/* Whether the next event of a kind other than slices and flows stays, which is then counted. */
bool budget_admit(struct budget *budget, const struct fxt_record *record);

/* Spreads ids evenly over 32 bits, to choose among them. */
static inline uint32_t scatter_id(uint64_t id)
{
    return (uint32_t)(id * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

#endif
