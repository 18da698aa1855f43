#include "analysis/slices/profile_events.h"

#include <inttypes.h>

#include "analysis/profile/profile_builder.h"
#include "analysis/util/pair_index.h"

enum role { ROLE_NONE, ROLE_CALL, ROLE_WAIT };

struct label_use {
    enum role role;
    uint32_t function; /* of a call */
};

struct open_call {
    uint32_t function;
    uint32_t node;  /* PROFILE_NONE below a folded node */
    uint32_t frame; /* PROFILE_NONE until a wait needs the stack */
    uint64_t calls_before, children_ns;
    uint64_t calls; /* 0 if it is inherited, or else 1 */
};

/* A wait is added to the profile only after the walk, because its flow may begin on a thread that
 * has not been visited yet. */
struct pending_wait {
    uint32_t label, waiter;
    uint64_t start, wait_ns;
    uint64_t flow;
    bool has_flow;
};

struct flow_start {
    uint64_t time;
    uint32_t stack;
};

struct slice_profiler {
    const struct slice_set *set;
    struct profile *profile;
    struct profile_builder *builder;
    struct label_use *uses;
    uint32_t *activations; /* how often each function is on the stack now */
    GArray *calls, *waits;
    GHashTable *nodes, *edges; /* by their two indexes */
    GHashTable *flow_starts;   /* by flow id */
    struct pending_wait wait;  /* holds the last flow that ended in the current wait */
};

static bool is_ours(const struct slice_set *set)
{
    bool only_functions_and_io = true, has_functions = false;
    for (unsigned i = 0; i < set->labels->len; i++) {
        const struct slice_label *label = &g_array_index(set->labels, struct slice_label, i);
        if (label->source || label->object)
            return true;
        if (g_strcmp0(label->category, "function") == 0)
            has_functions = true;
        else if (g_strcmp0(label->category, "io") != 0 && g_strcmp0(label->category, "thread") != 0)
            only_functions_and_io = false;
    }
    return has_functions && only_functions_and_io; /* a program without debug information */
}

static uint32_t add_function(struct slice_profiler *profiler, const struct slice_label *label)
{
    uint32_t line;
    g_autofree char *file = slice_source_split(label->source, &line);
    struct profile_function function = {
        .symbol = {label->name, file, line, .module = PROFILE_NONE}};
    return profile_builder_add(profiler->builder, SCHEMA_FUNCTIONS, &function);
}

/* Decides which labels are calls and which are waits. Returns whether any is a wait. */
static bool assign_roles(struct slice_profiler *profiler)
{
    bool ours = is_ours(profiler->set), has_waits = false;
    for (unsigned i = 0; i < profiler->set->labels->len; i++) {
        const struct slice_label *label =
            &g_array_index(profiler->set->labels, struct slice_label, i);
        if (!ours || g_strcmp0(label->category, "function") == 0)
            profiler->uses[i] = (struct label_use){ROLE_CALL, add_function(profiler, label)};
        else if (label->object && label->wait >= WAIT_MARK_UNMARKED_JOIN)
            profiler->uses[i].role = ROLE_WAIT;
        has_waits |= profiler->uses[i].role == ROLE_WAIT;
    }
    return has_waits;
}

static struct open_call *open_call(const struct slice_profiler *profiler, unsigned depth)
{
    return &g_array_index(profiler->calls, struct open_call, depth);
}

static struct open_call *innermost(const struct slice_profiler *profiler)
{
    return profiler->calls->len ? open_call(profiler, profiler->calls->len - 1) : NULL;
}

static uint32_t node_below(struct slice_profiler *profiler, const struct open_call *caller,
                           uint32_t function)
{
    GArray *nodes = profiler->profile->nodes;
    uint32_t parent = caller ? caller->node : PROFILE_NONE;
    if (caller &&
        (parent == PROFILE_NONE || PROFILE_ROW(nodes, node, parent)->function == PROFILE_FOLDED))
        return PROFILE_NONE;
    struct profile_node row = {.parent = parent, .function = function};
    bool has_room = nodes->len < PROFILE_EVENTS_MAX_NODES;
    uint32_t node =
        pair_index_row(profiler->nodes, nodes, parent, function, has_room ? &row : NULL);
    if (node != PROFILE_NONE)
        return node;
    row.function = PROFILE_FOLDED;
    return pair_index_row(profiler->nodes, nodes, parent, PROFILE_FOLDED, &row);
}

static uint32_t current_stack(struct slice_profiler *profiler)
{
    unsigned depth = profiler->calls->len;
    while (depth > 0 && open_call(profiler, depth - 1)->frame == PROFILE_NONE)
        depth--;
    uint32_t stack = depth ? open_call(profiler, depth - 1)->frame : PROFILE_NONE;
    for (; depth < profiler->calls->len; depth++) {
        struct open_call *call = open_call(profiler, depth);
        struct profile_frame frame = {
            .caller = stack,
            .symbol = PROFILE_ROW(profiler->profile->functions, function, call->function)->symbol};
        stack = call->frame = profile_builder_frame(profiler->builder, &frame);
    }
    return stack;
}

static void enter(void *context, const struct slice *slice)
{
    struct slice_profiler *profiler = context;
    const struct label_use *use = &profiler->uses[slice->label];
    if (use->role == ROLE_CALL) {
        const uint64_t calls =
            !g_array_index(profiler->set->labels, struct slice_label, slice->label).inherited;
        struct open_call call = {use->function,
                                 node_below(profiler, innermost(profiler), use->function),
                                 PROFILE_NONE,
                                 profiler->profile->run.calls_seen += calls,
                                 0,
                                 calls};
        g_array_append_val(profiler->calls, call);
        profiler->activations[use->function]++;
    } else if (use->role == ROLE_WAIT) {
        profiler->wait.has_flow = false;
    }
}

static void count_function(struct slice_profiler *profiler, const struct open_call *call,
                           uint64_t duration, uint64_t self_ns)
{
    struct profile_function *function =
        PROFILE_ROW(profiler->profile->functions, function, call->function);
    if (call->calls > 0) {
        function->min_ns = function->calls++ ? MIN(function->min_ns, duration) : duration;
        function->max_ns = MAX(function->max_ns, duration);
        histogram_add(&function->durations, histogram_bucket(duration), 1);
    } else {
        function->inherited_ns += duration;
    }
    function->self_ns += self_ns;
    if (--profiler->activations[call->function] == 0) {
        function->total_ns += duration;
        function->outermost_calls++;
        function->nested_calls += profiler->profile->run.calls_seen - call->calls_before;
    }
}

static void count_edge(struct slice_profiler *profiler, uint32_t caller, uint32_t callee,
                       uint64_t calls, uint64_t duration)
{
    GArray *edges = profiler->profile->edges;
    uint32_t index = pair_index_row(profiler->edges, edges, caller, callee,
                                    &(struct profile_edge){.caller = caller, .callee = callee});
    PROFILE_ROW(edges, edge, index)->calls += calls;
    PROFILE_ROW(edges, edge, index)->total_ns += duration;
}

static void leave_call(struct slice_profiler *profiler, const struct slice *slice)
{
    struct open_call call = *innermost(profiler);
    g_array_set_size(profiler->calls, profiler->calls->len - 1);
    struct open_call *caller = innermost(profiler);
    uint64_t duration = slice->end - slice->start;
    uint64_t self_ns = duration - MIN(duration, call.children_ns);

    count_function(profiler, &call, duration, self_ns);
    count_edge(profiler, caller ? caller->function : PROFILE_NONE, call.function, call.calls,
               duration);
    if (call.node != PROFILE_NONE) {
        struct profile_node *node = PROFILE_ROW(profiler->profile->nodes, node, call.node);
        bool folded = node->function == PROFILE_FOLDED;
        node->calls += folded ? 0 : call.calls;
        node->total_ns += duration;
        node->self_ns += folded ? duration : self_ns;
    }
    struct profile_thread *thread = PROFILE_ROW(profiler->profile->threads, thread, slice->thread);
    thread->calls += call.calls;
    *(caller ? &caller->children_ns : &thread->total_ns) += duration;
}

static void leave(void *context, const struct slice *slice)
{
    struct slice_profiler *profiler = context;
    enum role role = profiler->uses[slice->label].role;
    if (role == ROLE_CALL) {
        leave_call(profiler, slice);
    } else if (role == ROLE_WAIT) {
        profiler->wait.label = slice->label;
        profiler->wait.waiter = current_stack(profiler);
        profiler->wait.start = slice->start;
        profiler->wait.wait_ns = slice->end - slice->start;
        g_array_append_val(profiler->waits, profiler->wait);
    }
}

static void flow(void *context, uint64_t id, uint64_t time, bool begins)
{
    struct slice_profiler *profiler = context;
    if (begins)
        g_hash_table_insert(profiler->flow_starts, GSIZE_TO_POINTER(id),
                            g_memdup2(&(struct flow_start){time, current_stack(profiler)},
                                      sizeof(struct flow_start)));
    else
        profiler->wait = (struct pending_wait){.flow = id, .has_flow = true};
}

static void add_waits(struct slice_profiler *profiler)
{
    for (unsigned i = 0; i < profiler->waits->len; i++) {
        const struct pending_wait *wait = &g_array_index(profiler->waits, struct pending_wait, i);
        const struct slice_label *label =
            &g_array_index(profiler->set->labels, struct slice_label, wait->label);
        const struct flow_start *cause =
            wait->has_flow
                ? g_hash_table_lookup(profiler->flow_starts, GSIZE_TO_POINTER(wait->flow))
                : NULL;
        if (label->wait == WAIT_MARK_UNMARKED_JOIN && cause && cause->time < wait->start)
            continue;
        struct profile_wait row = {
            .object = label->object,
            .function = label->name,
            .contention = label->wait == WAIT_MARK_CONTENTION,
            .waiter = wait->waiter,
            .holder = cause ? cause->stack : PROFILE_NONE,
            .waits = 1,
            .wait_ns = wait->wait_ns,
            .max_ns = wait->wait_ns,
        };
        profile_builder_add(profiler->builder, SCHEMA_WAITS, &row);
    }
}

static void add_threads(struct profile *profile, const struct slice_set *set)
{
    for (unsigned i = 0; i < set->threads->len; i++) {
        const struct slice_thread *thread = &g_array_index(set->threads, struct slice_thread, i);
        struct profile_thread row = {thread->id.pid, thread->id.tid,
                                     profile_intern(profile, thread->process),
                                     .name = profile_intern(profile, thread->name)};
        g_array_append_val(profile->threads, row);
    }
}

static void describe_run(struct profile *profile, const struct slice_set *set)
{
    struct profile_run *run = &profile->run;
    run->start_ns = set->start_ns;
    run->end_ns = set->end_ns;
    run->calls_kept = run->calls_seen;
    run->peak_heap_bytes = set->peak_heap_bytes;
    run->from_events = true;
    if (set->overflows)
        profile_add_note(profile, 0, "a producer's buffer filled up, so events are missing");
    if (set->unfinished)
        profile_add_note(profile, 0,
                         "slices that never end, counted up to the last event: %" PRIu64,
                         set->unfinished);
    if (set->stray_ends)
        profile_add_note(profile, set->stray_ends, "slices with an end but no beginning");
    if (set->overlapping)
        profile_add_note(profile, 0, "slices that outlast the one in which they start: %" PRIu64,
                         set->overlapping);
}

struct profile *profile_from_slices(struct slice_set *set, progress_handler *on_progress,
                                    GError **error)
{
    struct profile *profile = profile_new();
    struct slice_profiler profiler = {
        .set = set,
        .profile = profile,
        .builder = profile_builder_new(profile),
        .uses = g_new0(struct label_use, set->labels->len),
        .activations = g_new0(uint32_t, set->labels->len),
        .calls = g_array_new(FALSE, FALSE, sizeof(struct open_call)),
        .waits = g_array_new(FALSE, FALSE, sizeof(struct pending_wait)),
        .nodes = pair_index_new(),
        .edges = pair_index_new(),
        .flow_starts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    add_threads(profile, set);
    struct slice_visitor visitor = {enter, leave, assign_roles(&profiler) ? flow : NULL, &profiler};
    if (slice_set_walk(set, &visitor, on_progress, error)) {
        add_waits(&profiler);
        describe_run(profile, set);
    } else {
        g_clear_pointer(&profile, profile_free);
    }

    profile_builder_free(profiler.builder);
    g_free(profiler.uses);
    g_free(profiler.activations);
    g_array_unref(profiler.calls);
    g_array_unref(profiler.waits);
    g_hash_table_unref(profiler.nodes);
    g_hash_table_unref(profiler.edges);
    g_hash_table_unref(profiler.flow_starts);
    return profile;
}
