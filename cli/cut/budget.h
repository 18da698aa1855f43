/* Shares out a number of events among the kinds, by the policy of support/budget_policy.h. Each
 * kind other than slices is sure of a tenth. */
#ifndef CLI_CUT_BUDGET_H
#define CLI_CUT_BUDGET_H

#include <glib.h>

#include "fxt/record.h"
#include "support/budget_policy.h"

enum budget_kind {
    BUDGET_FLOW,
    BUDGET_COUNTER,
    BUDGET_SCHEDULING,
    BUDGET_OTHER,
    BUDGET_SAMPLE,
    BUDGET_SLICE,
    BUDGET_KINDS
};

/* Durations are counted exactly up to 2 microseconds, and to a part in 1,024 above. */
enum { DURATION_BITS = 10, DURATION_BUCKETS = LOG_BUCKETS(DURATION_BITS) };

struct budget {
    uint64_t demand[BUDGET_KINDS]; /* the selected events of each kind */
    uint64_t durations[DURATION_BUCKETS];

    uint64_t quota[BUDGET_KINDS], kept[BUDGET_KINDS];
    uint64_t threshold;  /* slices this long stay */
    uint64_t borderline; /* shorter ones from this length up are ties; see ties.h */
    uint64_t ties_from;  /* ties that start before this stay */
    uint64_t ties_to;    /* those that start after this go */
    uint64_t spare;      /* how many of those in between may stay */
    uint64_t credit;     /* spreads the other events that stay evenly */
};

enum budget_kind budget_kind_of(const struct fxt_record *record);

static inline void budget_count_slice(struct budget *budget, uint64_t duration)
{
    if (G_LIKELY(duration < 2 << DURATION_BITS))
        budget->durations[duration]++;
    else
        budget->durations[log_bucket(duration, DURATION_BITS)]++;
}

/* Sets the quotas and the threshold, once all events have been counted. Returns their number. */
uint64_t budget_share_out(struct budget *budget, uint64_t total);

/* Lets slices have what flows turned out not to need. */
void budget_settle_flows(struct budget *budget, uint64_t cost);

/* Decides whether the record stays, and counts it if so. It must be neither a slice nor a flow. */
bool budget_admit(struct budget *budget, const struct fxt_record *record);

#endif
