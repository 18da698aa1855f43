#include "cli/cut/budget.h"

#include "base/hash.h"

enum { ASSURED_PER_THOUSAND = 100 };

enum budget_kind budget_kind_of(const struct fxt_record *record)
{
    if (record->kind == FXT_LOG || record->kind == FXT_BACKTRACE)
        return BUDGET_OTHER;
    if (record->kind != FXT_EVENT)
        return BUDGET_SCHEDULING;
    enum fxt_event_type type = record->event.type;
    if (type >= FXT_EVENT_BEGIN && type <= FXT_EVENT_COMPLETE)
        return BUDGET_SLICE;
    if (type >= FXT_EVENT_FLOW_BEGIN)
        return BUDGET_FLOW;
    return type == FXT_EVENT_COUNTER ? BUDGET_COUNTER : BUDGET_OTHER;
}

static void set_threshold(struct budget *budget)
{
    const uint64_t quota = budget->quota[BUDGET_SLICE];
    struct duration_cutoff cutoff = {.kept = budget->demand[BUDGET_SLICE]};
    duration_cutoff_raise(&cutoff, budget->durations, quota);
    budget->threshold = duration_cutoff_ns(&cutoff, DURATION_BITS);
    budget->borderline = duration_cutoff_ties_ns(&cutoff, DURATION_BITS);
    budget->spare = cutoff.bucket > 0 ? quota - cutoff.kept : 0;
}

static uint64_t grant(struct budget *budget, enum budget_kind kind, uint64_t wanted, uint64_t limit)
{
    uint64_t amount = MIN(wanted - budget->quota[kind], limit);
    budget->quota[kind] += amount;
    return amount;
}

uint64_t budget_share_out(struct budget *budget, uint64_t total)
{
    const uint64_t assured = budget_share(total, ASSURED_PER_THOUSAND);
    uint64_t wanted[BUDGET_KINDS], counted = 0, left = total;
    for (unsigned bucket = 0; bucket < DURATION_BUCKETS; bucket++)
        budget->demand[BUDGET_SLICE] += budget->durations[bucket];
    for (int kind = 0; kind < BUDGET_KINDS; kind++)
        counted += wanted[kind] = budget->demand[kind];
    /* Where slices are thinned, a flow also pays for the short ones around it. */
    if (counted > total && wanted[BUDGET_FLOW] > 0)
        wanted[BUDGET_FLOW] = MAX(wanted[BUDGET_FLOW], assured);

    for (enum budget_kind kind = 0; kind < BUDGET_SLICE; kind++)
        left -= grant(budget, kind, wanted[kind], assured);
    left -= grant(budget, BUDGET_SLICE, wanted[BUDGET_SLICE], left);
    for (enum budget_kind kind = 0; kind < BUDGET_SLICE; kind++)
        left -= grant(budget, kind, wanted[kind], left / (BUDGET_SLICE - kind));
    for (enum budget_kind kind = 0; kind < BUDGET_SLICE; kind++)
        left -= grant(budget, kind, wanted[kind], left);
    set_threshold(budget);
    return counted;
}

void budget_settle_flows(struct budget *budget, uint64_t cost)
{
    budget->quota[BUDGET_SLICE] += budget->quota[BUDGET_FLOW] - cost;
    set_threshold(budget);
}

/* The events of one asynchronous operation stay or go together. */
static bool is_chosen(struct budget *budget, const struct fxt_record *record)
{
    uint64_t quota = budget->quota[BUDGET_OTHER], demand = budget->demand[BUDGET_OTHER];
    if (record->kind == FXT_EVENT && fxt_event_has_id(record->event.type))
        return hash_32(record->event.id) < 0x1p32 * (double)quota / (double)demand;
    budget->credit += quota;
    if (budget->credit < demand)
        return false;
    budget->credit -= demand;
    return true;
}

bool budget_admit(struct budget *budget, const struct fxt_record *record)
{
    enum budget_kind kind = budget_kind_of(record);
    if (budget->kept[kind] == budget->quota[kind] ||
        (kind == BUDGET_OTHER && !is_chosen(budget, record)))
        return false;
    budget->kept[kind]++;
    return true;
}
