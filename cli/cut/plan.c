#include "cli/cut/plan.h"

#include "analysis/profile/profile_store.h"
#include "analysis/slices/async_walk.h"
#include "cli/cut/samples.h"
#include "cli/cut/ties.h"
#include "cli/term/messages.h"
#include "cli/term/progress.h"
#include "formats/util/packed_record.h"

enum { MAX_EARLY_SLICES = 1 << 18 };

static void free_early_slice(void *early)
{
    g_free(((struct early_slice *)early)->event);
}

struct cut_plan *cut_plan_new(struct selection *selection, const char *path)
{
    struct cut_plan *plan = g_new0(struct cut_plan, 1);
    plan->labels.selection = plan->selection = selection;
    plan->passes = passes_new(path, cli_progress);
    plan->pairs = pairs_new();
    plan->flows = flow_selection_new();
    plan->early_slices = spans_new(sizeof(struct early_slice));
    g_array_set_clear_func(plan->early_slices.items, free_early_slice);
    return plan;
}

void cut_plan_free(struct cut_plan *plan)
{
    passes_free(plan->passes);
    pairs_free(plan->pairs);
    profile_free(plan->profile);
    flow_selection_clear(&plan->flows);
    spans_clear(&plan->early_slices);
    g_free(plan);
}

bool cut_plan_read_again(struct cut_plan *plan, const char *activity, const struct pass *pass,
                         GError **error)
{
    pairs_rewind(plan->pairs);
    return passes_read_again(plan->passes, activity, pass, error) &&
           pairs_check(plan->pairs, error);
}

bool cut_plan_selects_range(const struct cut_plan *plan, const struct record_range *range)
{
    return range->earliest <= plan->selection->to && range->latest >= plan->selection->from;
}

bool cut_plan_selects_run(struct cut_plan *plan, const struct fxt_slice_run *run)
{
    struct selection *selection = plan->selection;
    struct span whole = {run->thread, run->earliest, run->latest};
    if (selection->functions && selection->shortest_call == 0 &&
        !spans_touch(&selection->calls, &whole))
        return false;
    return cut_plan_selects_range(
               plan, &(struct record_range){.earliest = run->earliest, .latest = run->latest}) &&
           selection_has_thread(selection, run->thread);
}

/* Fails for a slice that ends before it starts, and for an end without a begin. */
static bool find_span(struct cut_plan *plan, const struct fxt_record *event, uint64_t offset,
                      struct pair *found)
{
    if (event->event.type == FXT_EVENT_COMPLETE) {
        *found = (struct pair){.span = {event->thread, event->time, event->event.end_time},
                               .tag = selection_matches_event(plan->selection, event)};
        return event->time <= event->event.end_time;
    }
    const struct pair *pair = pairs_find(plan->pairs, offset);
    if (pair)
        *found = *pair;
    return pair != NULL;
}

bool cut_plan_selects_event(struct cut_plan *plan, const struct fxt_record *event, uint64_t offset,
                            struct selected_slice *slice)
{
    struct pair found;
    if (!find_span(plan, event, offset, &found) ||
        !selection_has_thread(plan->selection, found.span.thread))
        return false;
    *slice = (struct selected_slice){found.span, found.span.start < plan->selection->from,
                                     found.begin_offset};
    return selection_clip(plan->selection, &slice->span, found.tag);
}

/* Counting what is selected. */

static void set_aside(struct cut_plan *plan, const struct selected_slice *slice,
                      struct fxt_record *event)
{
    struct early_slice early = {{event->thread, event->time, slice->span.end}, *slice, event};
    if (plan->early_slices.items->len <= MAX_EARLY_SLICES)
        g_array_append_val(plan->early_slices.items, early);
    else
        g_free(event);
}

static void count_record(void *context, const struct fxt_record *record, uint64_t offset)
{
    struct cut_plan *plan = context;
    struct selected_slice slice;
    label_cache_see_record(&plan->labels, record);
    if (!fxt_is_on_timeline(record))
        return;
    enum budget_kind kind = budget_kind_of(record);
    if (is_async_edge(record)) {
        plan->budget.demand[kind] += !selection_is_partial(plan->selection) ||
                                     cut_plan_selects_event(plan, record, offset, &slice);
    } else if (kind != BUDGET_SLICE) {
        plan->budget.demand[kind] += selection_has_record(plan->selection, record);
    } else if (record->event.type != FXT_EVENT_END &&
               cut_plan_selects_event(plan, record, offset, &slice)) {
        budget_count_slice(&plan->budget, span_length(&slice.span));
        if (slice.starts_early)
            set_aside(plan, &slice, packed_record_copy(record));
    }
}

static void count_whole_run(struct budget *budget, struct fxt_slice_run run)
{
    for (size_t i = 0; i < run.count; i++)
        budget_count_slice(budget, fxt_run_end(&run, i) - fxt_run_start(&run, i));
}

static bool selects_whole_run(const struct selection *selection, const struct fxt_slice_run *run)
{
    return !selection->functions && run->earliest >= selection->from &&
           run->latest <= selection->to;
}

static struct fxt_record *copy_event_of_run(const struct fxt_slice_run *run, size_t i)
{
    struct fxt_argument argument;
    struct fxt_record event = fxt_run_record(run, i, &argument);
    return packed_record_copy(&event);
}

static void count_run(void *context, const struct fxt_slice_run *run)
{
    struct cut_plan *plan = context;
    if (!cut_plan_selects_run(plan, run))
        return;
    if (selects_whole_run(plan->selection, run)) {
        count_whole_run(&plan->budget, *run);
        return;
    }
    for (size_t i = 0; i < run->count; i++) {
        struct selected_slice slice;
        if (!cut_plan_selects_event_of_run(plan, run, i, &slice))
            continue;
        budget_count_slice(&plan->budget, span_length(&slice.span));
        if (slice.starts_early)
            set_aside(plan, &slice, copy_event_of_run(run, i));
    }
}

static uint64_t first_to_count(void *plan, const struct record_range *range)
{
    return cut_plan_selects_range(plan, range) ? 0 : UINT64_MAX;
}

static bool count_again(struct cut_plan *plan, GError **error)
{
    memset(&plan->budget, 0, sizeof plan->budget);
    struct pass pass = {count_record, count_run, first_to_count, plan};
    if (!cut_plan_read_again(plan, "counting", &pass, error))
        return false;
    spans_sort(&plan->early_slices);
    if (plan->early_slices.items->len <= MAX_EARLY_SLICES)
        return true;
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                "more slices are under way at --from than the limit of %d", MAX_EARLY_SLICES);
    return false;
}

/* The first pass finds the threads and calls that the selection names. If everything is selected,
 * it counts the events as well. */

static void learn_pair(void *selection, const struct pair *pair)
{
    if (pair->tag)
        selection_learn_call(selection, &pair->span);
}

static void learn_record(void *context, const struct fxt_record *record, uint64_t offset)
{
    struct cut_plan *plan = context;
    struct pair found;
    label_cache_see_record(&plan->labels, record);
    selection_learn_record(plan->selection, record);
    profile_decoder_feed(plan->decoder, record);
    if (!selection_is_partial(plan->selection))
        count_record(plan, record, offset);
    if (record->kind != FXT_EVENT)
        return;
    enum fxt_event_type type = record->event.type;
    if (type >= FXT_EVENT_FLOW_BEGIN)
        flow_selection_note(&plan->flows, record, offset);
    else if (type == FXT_EVENT_BEGIN || type == FXT_EVENT_END || is_async_edge(record))
        pairs_note(plan->pairs, record, offset, selection_matches_event(plan->selection, record));
    else if (type == FXT_EVENT_COMPLETE && find_span(plan, record, offset, &found))
        learn_pair(plan->selection, &found);
}

static void learn_run(void *context, const struct fxt_slice_run *run)
{
    struct cut_plan *plan = context;
    if (!selection_is_partial(plan->selection))
        count_run(plan, run);
    for (size_t i = 0; plan->selection->functions && i < run->count; i++)
        if (label_cache_find(&plan->labels, run, i)->named)
            selection_learn_call(plan->selection, &(struct span){run->thread, fxt_run_start(run, i),
                                                                 fxt_run_end(run, i)});
}

/* Finding the slices around flow events. */

static void bind_slice(struct cut_plan *plan, const struct span *slice, bool is_selected)
{
    if (is_selected)
        flow_selection_bind(&plan->flows, slice, span_length(slice) < plan->budget.threshold);
    else
        flow_selection_exclude_ends(&plan->flows, slice);
}

static void bind_record(void *context, const struct fxt_record *record, uint64_t offset)
{
    struct cut_plan *plan = context;
    struct selected_slice slice = {0};
    label_cache_see_record(&plan->labels, record);
    if (record->kind != FXT_EVENT)
        return;
    if (record->event.type == FXT_EVENT_INSTANT) {
        flow_selection_bind(&plan->flows,
                            &(struct span){record->thread, record->time, record->time}, true);
    } else if (record->event.type == FXT_EVENT_BEGIN || record->event.type == FXT_EVENT_COMPLETE) {
        bool is_selected = cut_plan_selects_event(plan, record, offset, &slice);
        bind_slice(plan, &slice.span, is_selected);
    }
}

static void bind_run(void *context, const struct fxt_slice_run *run)
{
    struct cut_plan *plan = context;
    if (!flow_selection_needs_slice(&plan->flows,
                                    &(struct span){run->thread, run->earliest, run->latest}))
        return;
    for (size_t i = 0; i < run->count; i++) {
        struct selected_slice slice;
        bool is_selected = cut_plan_selects_event_of_run(plan, run, i, &slice);
        if (flow_selection_needs_slice(&plan->flows, &slice.span))
            bind_slice(plan, &slice.span, is_selected);
    }
}

static uint64_t first_to_bind(void *context, const struct record_range *range)
{
    struct cut_plan *plan = context;
    return flow_selection_overlaps(&plan->flows, range->earliest, range->latest) ? 0 : UINT64_MAX;
}

static bool choose_flows(struct cut_plan *plan, GError **error)
{
    struct pass pass = {bind_record, bind_run, first_to_bind, plan};
    if (flow_selection_restrict(&plan->flows, plan->selection) &&
        !cut_plan_read_again(plan, "following flows", &pass, error))
        return false;
    budget_settle_flows(&plan->budget,
                        flow_selection_choose(&plan->flows, plan->budget.quota[BUDGET_FLOW]));
    if (plan->flows.halvings > 0)
        cli_warn("the trace has over %d flow events, so only a sample of its flows can stay",
                 MAX_FLOW_EVENTS);
    return true;
}

/* Choosing among the slices that tie at the threshold. */

/* Takes every record of a pass. Of a begin and end pair, it selects only the begin. */
static bool selects_slice_once(struct cut_plan *plan, const struct fxt_record *record,
                               uint64_t offset, struct selected_slice *slice)
{
    label_cache_see_record(&plan->labels, record);
    return record->kind == FXT_EVENT && budget_kind_of(record) == BUDGET_SLICE &&
           record->event.type != FXT_EVENT_END &&
           cut_plan_selects_event(plan, record, offset, slice);
}

static void see_tie_in_record(void *context, const struct fxt_record *record, uint64_t offset)
{
    struct cut_plan *plan = context;
    struct selected_slice slice;
    if (selects_slice_once(plan, record, offset, &slice))
        tie_search_add(plan->ties, slice.span.start, span_length(&slice.span));
}

static void see_ties_in_run(void *context, const struct fxt_slice_run *run)
{
    struct cut_plan *plan = context;
    if (!cut_plan_selects_run(plan, run) ||
        !tie_search_needs(plan->ties, run->earliest, run->latest))
        return;
    if (selects_whole_run(plan->selection, run)) {
        tie_search_add_run(plan->ties, *run);
        return;
    }
    for (size_t i = 0; i < run->count; i++) {
        struct selected_slice slice;
        if (cut_plan_selects_event_of_run(plan, run, i, &slice))
            tie_search_add(plan->ties, slice.span.start, span_length(&slice.span));
    }
}

static uint64_t first_with_ties(void *context, const struct record_range *range)
{
    const struct cut_plan *plan = context;
    /* A begin event before the selected time is moved up to it. */
    return tie_search_needs(plan->ties, range->earliest, MAX(range->latest, plan->selection->from))
               ? 0
               : UINT64_MAX;
}

static bool choose_ties(struct cut_plan *plan, GError **error)
{
    struct pass pass = {see_tie_in_record, see_ties_in_run, first_with_ties, plan};
    bool done = true;
    plan->budget.ties_from = passes_earliest_time(plan->passes);
    plan->budget.ties_to = UINT64_MAX;
    while (done && (plan->ties = tie_search_new(&plan->budget))) {
        done = cut_plan_read_again(plan, "filling the budget", &pass, error);
        tie_search_finish(plan->ties);
    }
    return done;
}

/* Sharing out the budget, with the samples. */

static void select_samples(struct cut_plan *plan)
{
    struct profile *whole = plan->profile;
    plan->profile = whole ? samples_select(whole, plan->selection) : NULL;
    profile_free(whole);
}

static void share_out(struct cut_plan *plan, uint64_t total)
{
    struct budget *budget = &plan->budget;
    budget->demand[BUDGET_SAMPLE] = plan->profile ? plan->profile->sample_points->len : 0;
    plan->events = budget_share_out(budget, total);
    budget->kept[BUDGET_SAMPLE] = budget->quota[BUDGET_SAMPLE];
    if (budget->kept[BUDGET_SAMPLE] < budget->demand[BUDGET_SAMPLE])
        samples_thin(plan->profile, budget->kept[BUDGET_SAMPLE]);
    else if (!selection_is_partial(plan->selection))
        g_clear_pointer(&plan->profile, profile_free);
}

bool cut_plan_make(struct cut_plan *plan, struct fxt_reader *reader, uint64_t budget,
                   GError **error)
{
    g_autoptr(GError) damage = NULL;
    struct pass pass = {.record = learn_record, .run = learn_run, .context = plan};
    plan->decoder = profile_decoder_new();
    if (!passes_read_first(plan->passes, reader, &pass, &damage))
        cli_warn("%s; keeping what comes before", damage->message);
    plan->profile = profile_decoder_finish(g_steal_pointer(&plan->decoder), NULL);
    pairs_match(plan->pairs, learn_pair, plan->selection);
    selection_resolve(plan->selection,
                      MIN(passes_earliest_time(plan->passes), samples_first_time(plan->profile)));
    bool partial = selection_is_partial(plan->selection);
    if (partial)
        select_samples(plan);
    if (!pairs_check(plan->pairs, error) ||
        ((partial || pairs_event_count(plan->pairs) > 0) && !count_again(plan, error)))
        return false;
    share_out(plan, budget);
    plan->keeps_flows = !partial && plan->events <= budget;
    return plan->keeps_flows || (choose_flows(plan, error) && choose_ties(plan, error));
}
