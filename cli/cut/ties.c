#include "cli/cut/ties.h"

/* Less unused room than this is not worth a pass. */
enum { NEGLIGIBLE_PER_THOUSAND = 1 };

struct tie_search *tie_search_new(struct budget *budget)
{
    if (budget->ties_from == budget->ties_to)
        return NULL;
    if (budget->spare <= budget_share(budget->quota[BUDGET_SLICE], NEGLIGIBLE_PER_THOUSAND)) {
        budget->spare = 0;
        return NULL;
    }
    struct tie_search *search = g_new0(struct tie_search, 1);
    search->budget = budget;
    search->last_bucket = log_bucket(budget->ties_to - budget->ties_from, DURATION_BITS);
    return search;
}

void tie_search_add(struct tie_search *search, uint64_t start, uint64_t length)
{
    const struct budget *budget = search->budget;
    if (length < budget->borderline || length >= budget->threshold || start < budget->ties_from ||
        start > budget->ties_to)
        return;
    const unsigned bucket = log_bucket(start - budget->ties_from, DURATION_BITS);
    if (bucket > search->last_bucket)
        return;
    search->counts[bucket]++;
    search->counted++;
    while (search->counted - search->counts[search->last_bucket] > budget->spare)
        search->counted -= search->counts[search->last_bucket--];
}

void tie_search_add_run(struct tie_search *search, struct fxt_slice_run run)
{
    const uint64_t shortest = search->budget->borderline;
    const uint64_t span = search->budget->threshold - shortest;
    for (size_t i = 0; i < run.count; i++) {
        const uint64_t start = fxt_run_start(&run, i), length = fxt_run_end(&run, i) - start;
        if (length - shortest < span)
            tie_search_add(search, start, length);
    }
}

static uint64_t last_start(const struct tie_search *search)
{
    const struct budget *budget = search->budget;
    /* Past the last bucket the floor wraps to zero, which still gives the right end. */
    const uint64_t offset = log_bucket_floor(search->last_bucket + 1, DURATION_BITS) - 1;
    return budget->ties_from + MIN(offset, budget->ties_to - budget->ties_from);
}

bool tie_search_needs(const struct tie_search *search, uint64_t earliest, uint64_t latest)
{
    return latest >= search->budget->ties_from && earliest <= last_start(search);
}

void tie_search_finish(struct tie_search *search)
{
    struct budget *budget = search->budget;
    budget->spare -= search->counted - search->counts[search->last_bucket];
    budget->ties_to = last_start(search);
    budget->ties_from += log_bucket_floor(search->last_bucket, DURATION_BITS);
    g_free(search);
}
