#include "cli/cut/selection.h"

#include "formats/events/function_table.h"
#include "formats/events/sched_event.h"
#include "fxt/keys.h"

enum { MAX_CALLS = 1 << 20 };

void selection_init(struct selection *selection)
{
    selection->thread_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    selection->process_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    selection->owners = g_hash_table_new(NULL, NULL);
    selection->selected_threads =
        g_hash_table_new_full(fxt_thread_hash, fxt_thread_equal, g_free, NULL);
    selection->calls = spans_new(sizeof(struct span));
}

void selection_clear(struct selection *selection)
{
    g_hash_table_destroy(selection->thread_names);
    g_hash_table_destroy(selection->process_names);
    g_hash_table_destroy(selection->owners);
    g_hash_table_destroy(selection->selected_threads);
    spans_clear(&selection->calls);
}

bool selection_is_partial(const struct selection *selection)
{
    return selection->from > 0 || selection->to < UINT64_MAX || selection->threads ||
           selection->processes || selection->functions;
}

static bool matches_function(const struct selection *selection, struct fxt_string name,
                             struct fxt_string source)
{
    g_autofree char *name_text = g_strndup(name.text, name.length);
    g_autofree char *source_text = source.length > 0 ? g_strndup(source.text, source.length) : NULL;
    return pattern_option_match_slice(selection->functions, name_text, source_text);
}

static bool is_source(struct fxt_string category, struct fxt_string argument_name)
{
    return fxt_string_is(category, CALL_CATEGORY) && fxt_string_is(argument_name, CALL_SOURCE);
}

bool selection_matches_event(const struct selection *selection, const struct fxt_record *event)
{
    if (!selection->functions)
        return false;
    struct fxt_string source = {0};
    for (unsigned i = 0; i < event->argument_count; i++) {
        const struct fxt_argument *argument = &event->arguments[i];
        if (argument->type == FXT_ARGUMENT_STRING && is_source(event->category, argument->name))
            source = argument->string;
    }
    return matches_function(selection, event->name, source);
}

bool selection_matches_template(const struct selection *selection,
                                const struct fxt_slice_template *slice)
{
    if (!selection->functions)
        return false;
    const bool has_source = is_source(slice->category, slice->argument_name);
    return matches_function(selection, slice->name,
                            has_source ? slice->argument_value : (struct fxt_string){0});
}

static void learn_owner(struct selection *selection, struct fxt_thread thread)
{
    g_hash_table_insert(selection->owners, GSIZE_TO_POINTER(thread.tid),
                        GSIZE_TO_POINTER(thread.pid));
}

static void learn_object(struct selection *selection, const struct fxt_record *record)
{
    bool is_thread = record->object.type == FXT_OBJECT_THREAD;
    if (!is_thread && record->object.type != FXT_OBJECT_PROCESS)
        return;
    g_hash_table_insert(is_thread ? selection->thread_names : selection->process_names,
                        GSIZE_TO_POINTER(record->object.koid),
                        g_utf8_make_valid(record->name.text, (gssize)record->name.length));
    for (unsigned i = 0; is_thread && i < record->argument_count; i++) {
        const struct fxt_argument *argument = &record->arguments[i];
        if (argument->type == FXT_ARGUMENT_KOID && fxt_string_is(argument->name, "process"))
            learn_owner(selection,
                        (struct fxt_thread){argument->unsigned_value, record->object.koid});
    }
}

void selection_learn_record(struct selection *selection, const struct fxt_record *record)
{
    if (!selection->threads && !selection->processes)
        return;
    if (record->kind == FXT_KERNEL_OBJECT)
        learn_object(selection, record);
    else if (record->kind == FXT_THREAD)
        learn_owner(selection, record->thread);
}

/* Sorts the calls, and drops those that are too short or inside another. */
static void compact_calls(struct selection *selection)
{
    struct spans *calls = &selection->calls;
    unsigned kept = 0;
    spans_sort(calls);
    for (unsigned i = 0; i < calls->items->len; i++) {
        const struct span *call = spans_at(calls, i);
        if (span_length(call) >= selection->shortest_call &&
            (kept == 0 || !span_holds(spans_at(calls, kept - 1), call)))
            *spans_at(calls, kept++) = *call;
    }
    g_array_set_size(calls->items, kept);
}

static unsigned count_calls_of_at_least(const struct spans *calls, uint64_t length)
{
    unsigned count = 0;
    for (unsigned i = 0; i < calls->items->len; i++)
        count += span_length(spans_at(calls, i)) >= length;
    return count;
}

static void make_room_for_calls(struct selection *selection)
{
    struct spans *calls = &selection->calls;
    compact_calls(selection);
    if (calls->items->len <= MAX_CALLS)
        return;
    uint64_t *shortest = &selection->shortest_call;
    while (count_calls_of_at_least(calls, *shortest) > MAX_CALLS && *shortest < UINT64_MAX / 2)
        *shortest += *shortest / 4 + 1;
    compact_calls(selection);
    g_array_set_size(calls->items, MIN(calls->items->len, MAX_CALLS));
}

void selection_learn_call(struct selection *selection, const struct span *call)
{
    struct spans *calls = &selection->calls;
    unsigned count = calls->items->len;
    if (span_length(call) < selection->shortest_call ||
        (count > 0 && span_holds(spans_at(calls, count - 1), call)))
        return;
    while (count > 0 && span_holds(call, spans_at(calls, count - 1)))
        count--;
    g_array_set_size(calls->items, count + 1);
    *spans_at(calls, count) = *call;
    if (count == 2 * MAX_CALLS - 1)
        make_room_for_calls(selection);
}

static uint64_t add_saturating(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

void selection_resolve(struct selection *selection, uint64_t first_time)
{
    compact_calls(selection);
    if (selection->absolute)
        return;
    if (selection->from > 0)
        selection->from = add_saturating(selection->from, first_time);
    selection->to = add_saturating(selection->to, first_time);
}

static bool is_listed(struct pattern_option *option, GHashTable *names, uint64_t id)
{
    if (!option)
        return true;
    const char *name = g_hash_table_lookup(names, GSIZE_TO_POINTER(id));
    return (name && pattern_option_match_name(option, name)) || pattern_option_match_id(option, id);
}

static bool has_process(const struct selection *selection, uint64_t pid)
{
    return is_listed(selection->processes, selection->process_names, pid);
}

bool selection_has_thread(struct selection *selection, struct fxt_thread thread)
{
    if (!selection->threads && !selection->processes)
        return true;
    void *selected;
    if (!g_hash_table_lookup_extended(selection->selected_threads, &thread, NULL, &selected)) {
        selected =
            GINT_TO_POINTER(has_process(selection, thread.pid) &&
                            is_listed(selection->threads, selection->thread_names, thread.tid));
        g_hash_table_insert(selection->selected_threads, g_memdup2(&thread, sizeof thread),
                            selected);
    }
    return selected != NULL;
}

bool selection_has_tid(struct selection *selection, struct fxt_thread thread)
{
    if (thread.pid == 0)
        thread.pid =
            GPOINTER_TO_SIZE(g_hash_table_lookup(selection->owners, GSIZE_TO_POINTER(thread.tid)));
    return selection_has_thread(selection, thread);
}

static bool has_description(struct selection *selection, const struct fxt_record *record)
{
    if (record->kind == FXT_KERNEL_OBJECT && record->object.type == FXT_OBJECT_THREAD)
        return selection_has_tid(selection, (struct fxt_thread){.tid = record->object.koid});
    if (record->kind == FXT_KERNEL_OBJECT && record->object.type == FXT_OBJECT_PROCESS)
        return has_process(selection, record->object.koid);
    return record->kind == FXT_THREAD || record->thread.pid == 0 ||
           has_process(selection, record->thread.pid);
}

bool selection_has_record(struct selection *selection, const struct fxt_record *record)
{
    if (!fxt_is_on_timeline(record))
        return has_description(selection, record);
    if (record->time < selection->from || record->time > selection->to)
        return false;
    /* Some of a thread's switches without the others would show states that it was never in. */
    if (is_scheduling(record) && selection->functions)
        return false;
    if (is_switch(record))
        return (selection_has_tid(selection, record->context_switch.outgoing) ||
                selection_has_tid(selection, record->context_switch.incoming));
    struct span moment = {record->thread, record->time, record->time};
    return selection_has_tid(selection, record->thread) &&
           selection_clip(selection, &moment, false);
}
