#include "cli/cut/rewrite.h"

#include <inttypes.h>

#include "analysis/perfetto/perfetto_data.h"
#include "analysis/profile/profile_store.h"
#include "analysis/slices/async_walk.h"
#include "cli/cut/counter_thinner.h"
#include "cli/cut/switch_thinner.h"
#include "cli/term/messages.h"

enum { BATCH = 256 };

struct rewrite {
    struct cut_plan *plan;
    struct fxt_writer *writer;
    struct counter_thinner *counters;
    struct record_queue scheduling;
    GHashTable *open_pairs; /* begin offsets of borderline slices and asynchronous spans with one
                               event to come */
    bool began_timeline, wrote_profile;
    uint64_t unknown_records;
};

/* Ties that start together nest in the order of the file, so the first of them stay. Of a begin and
 * end pair, the event that comes first decides for both. */
static bool keeps_tie(struct rewrite *rewrite, const struct selected_slice *slice, bool is_pair)
{
    struct budget *budget = &rewrite->plan->budget;
    const uint64_t begin_offset = slice->begin_offset;
    if (slice->span.start != budget->ties_from)
        return slice->span.start < budget->ties_from;
    if (is_pair && g_hash_table_remove(rewrite->open_pairs, GSIZE_TO_POINTER(begin_offset)))
        return true;
    if (budget->spare == 0)
        return false;
    budget->spare--;
    if (is_pair)
        g_hash_table_add(rewrite->open_pairs, GSIZE_TO_POINTER(begin_offset));
    return true;
}

static inline bool keeps(struct rewrite *rewrite, const struct selected_slice *slice, bool is_pair)
{
    struct cut_plan *plan = rewrite->plan;
    uint64_t length = span_length(&slice->span);
    return length >= plan->budget.threshold ||
           flow_selection_needs_slice(&plan->flows, &slice->span) ||
           (length >= plan->budget.borderline && keeps_tie(rewrite, slice, is_pair));
}

static void write_slice_event(struct rewrite *rewrite, struct fxt_record event,
                              const struct selected_slice *slice)
{
    bool is_end = event.event.type == FXT_EVENT_END;
    if (!keeps(rewrite, slice, event.event.type != FXT_EVENT_COMPLETE))
        return;
    event.time = is_end ? slice->span.end : slice->span.start;
    event.event.end_time = slice->span.end;
    fxt_write(rewrite->writer, &event);
    rewrite->plan->budget.kept[BUDGET_SLICE] += !is_end;
}

static void begin_timeline(struct rewrite *rewrite)
{
    if (rewrite->began_timeline)
        return;
    rewrite->began_timeline = true;
    GArray *slices = rewrite->plan->early_slices.items;
    for (unsigned i = 0; i < slices->len; i++) {
        const struct early_slice *early = &g_array_index(slices, struct early_slice, i);
        write_slice_event(rewrite, *early->event, &early->slice);
    }
}

/* Takes a piece of the stored profile, or of what was made from it. */
static void rewrite_profile(struct rewrite *rewrite, const struct fxt_record *record)
{
    const struct profile *profile = rewrite->plan->profile;
    if (profile && !rewrite->wrote_profile) {
        profile_write(profile, rewrite->writer);
        perfetto_data_write(profile, rewrite->writer);
        rewrite->wrote_profile = true;
    } else if (!profile && !selection_is_partial(rewrite->plan->selection)) {
        fxt_write(rewrite->writer, record);
    }
}

static void rewrite_description(struct rewrite *rewrite, const struct fxt_record *record)
{
    /* An unknown record is dropped, because it may refer to table entries, which are renumbered. */
    if (record->kind == FXT_UNKNOWN)
        rewrite->unknown_records++;
    else if (profile_is_blob(record) || perfetto_data_is_blob(record))
        rewrite_profile(rewrite, record);
    else if (selection_has_record(rewrite->plan->selection, record))
        fxt_write(rewrite->writer, record);
}

/* The event that comes first takes the room for both. */
static bool keeps_async_span(struct rewrite *rewrite, const struct fxt_record *event,
                             const struct selected_slice *slice, bool has_end)
{
    struct budget *budget = &rewrite->plan->budget;
    if (g_hash_table_remove(rewrite->open_pairs, GSIZE_TO_POINTER(slice->begin_offset)))
        return true;
    if (budget->kept[BUDGET_OTHER] + has_end >= budget->quota[BUDGET_OTHER] ||
        !budget_admit(budget, event))
        return false;
    budget->kept[BUDGET_OTHER] += has_end;
    if (has_end)
        g_hash_table_add(rewrite->open_pairs, GSIZE_TO_POINTER(slice->begin_offset));
    return true;
}

static void rewrite_async_edge(struct rewrite *rewrite, struct fxt_record event, uint64_t offset)
{
    const struct pair *pair = pairs_find(rewrite->plan->pairs, offset);
    struct selected_slice slice;
    if (!pair || !cut_plan_selects_event(rewrite->plan, &event, offset, &slice) ||
        !keeps_async_span(rewrite, &event, &slice, pair->span.end < UINT64_MAX))
        return;
    event.time = event.event.type == FXT_EVENT_ASYNC_BEGIN ? slice.span.start : slice.span.end;
    fxt_write(rewrite->writer, &event);
}

/* Perfetto ties a flow event to an instant as it does to a slice. */
static bool stays_for_flow(struct cut_plan *plan, const struct fxt_record *record, uint64_t offset)
{
    if (budget_kind_of(record) == BUDGET_FLOW)
        return plan->keeps_flows || flow_selection_keeps_event(&plan->flows, offset);
    return !plan->keeps_flows && record->kind == FXT_EVENT &&
           record->event.type == FXT_EVENT_INSTANT &&
           flow_selection_needs_slice(&plan->flows,
                                      &(struct span){record->thread, record->time, record->time});
}

static void rewrite_other_event(struct rewrite *rewrite, const struct fxt_record *record,
                                uint64_t offset)
{
    struct cut_plan *plan = rewrite->plan;
    enum budget_kind kind = budget_kind_of(record);
    if (stays_for_flow(plan, record, offset)) {
        plan->budget.kept[BUDGET_FLOW]++;
        fxt_write(rewrite->writer, record);
    } else if (is_async_edge(record)) {
        rewrite_async_edge(rewrite, *record, offset);
    } else if (kind == BUDGET_FLOW || !selection_has_record(plan->selection, record)) {
        return;
    } else if (kind == BUDGET_COUNTER) {
        counter_thinner_add(rewrite->counters, record);
    } else if (kind == BUDGET_SCHEDULING) {
        switch_thinner_add(&rewrite->scheduling, plan->selection, record);
    } else if (budget_admit(&plan->budget, record)) {
        fxt_write(rewrite->writer, record);
    }
}

static void rewrite_record(void *context, const struct fxt_record *record, uint64_t offset)
{
    struct rewrite *rewrite = context;
    struct selected_slice slice;
    label_cache_see_record(&rewrite->plan->labels, record);
    if (!fxt_is_on_timeline(record)) {
        rewrite_description(rewrite, record);
        return;
    }
    begin_timeline(rewrite);
    if (budget_kind_of(record) != BUDGET_SLICE)
        rewrite_other_event(rewrite, record, offset);
    else if (cut_plan_selects_event(rewrite->plan, record, offset, &slice) &&
             (!slice.starts_early || record->event.type == FXT_EVENT_END))
        write_slice_event(rewrite, *record, &slice);
}

/* Finds the slices of a batch that last at least `shortest`, and returns their number. It has no
 * branch, because durations are unpredictable. */
static size_t find_long_enough(const struct fxt_slice_run *run, size_t from, uint64_t shortest,
                               uint8_t found[BATCH])
{
    const size_t stride = run->stride, size = MIN(BATCH, run->count - from);
    const uint64_t *times = run->words + from * stride + 1;
    size_t count = 0;
    for (size_t i = 0; i < size; i++, times += stride) {
        found[count] = (uint8_t)i;
        count += times[stride - 2] - times[0] >= shortest;
    }
    return count;
}

static void rewrite_slice_of_run(struct rewrite *rewrite, const struct fxt_slice_run *run, size_t i)
{
    struct cut_plan *plan = rewrite->plan;
    struct selected_slice slice;
    if (!cut_plan_selects_event_of_run(plan, run, i, &slice) || slice.starts_early ||
        !keeps(rewrite, &slice, false))
        return;
    fxt_write_slice(rewrite->writer, run->thread, &label_cache_find(&plan->labels, run, i)->slice,
                    slice.span.start, slice.span.end);
    plan->budget.kept[BUDGET_SLICE]++;
}

static void rewrite_run(void *context, const struct fxt_slice_run *run)
{
    struct rewrite *rewrite = context;
    struct cut_plan *plan = rewrite->plan;
    begin_timeline(rewrite);
    if (!cut_plan_selects_run(plan, run))
        return;
    struct span whole = {run->thread, run->earliest, run->latest};
    uint64_t shortest =
        flow_selection_needs_slice(&plan->flows, &whole) ? 0 : plan->budget.borderline;
    uint8_t found[BATCH] = {0};
    for (size_t from = 0; from < run->count; from += BATCH) {
        size_t count = find_long_enough(run, from, shortest, found);
        for (size_t i = 0; i < count; i++)
            rewrite_slice_of_run(rewrite, run, from + found[i]);
    }
}

static uint64_t first_to_rewrite(void *context, const struct record_range *range)
{
    const struct rewrite *rewrite = context;
    return cut_plan_selects_range(rewrite->plan, range) ? 0 : UINT64_MAX;
}

bool rewrite_trace(struct cut_plan *plan, struct fxt_writer *writer, GError **error)
{
    g_autoptr(GHashTable) open_pairs = g_hash_table_new(NULL, NULL);
    struct rewrite rewrite = {.plan = plan,
                              .writer = writer,
                              .counters = counter_thinner_new(&plan->budget, writer),
                              .open_pairs = open_pairs};
    struct pass pass = {rewrite_record, rewrite_run, first_to_rewrite, &rewrite};
    bool done = cut_plan_read_again(plan, "writing", &pass, error);
    counter_thinner_finish(rewrite.counters);
    done = done && switch_thinner_finish(&rewrite.scheduling, &plan->budget, writer, error);
    record_queue_clear(&rewrite.scheduling);
    if (rewrite.unknown_records > 0)
        cli_warn("records of unknown types were left out: %" PRIu64, rewrite.unknown_records);
    return done;
}
