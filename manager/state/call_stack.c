#include "manager/state/call_stack.h"

#include "manager/modules/imports.h"
#include "manager/state/process_modules.h"
#include "manager/state/valued_calls.h"
#include "manager/values/open_values.h"
#include "support/patterns.h"

enum { FIRST_FRAMES = 16, MAX_UNKNOWN_FRAMES = 1 << 17 };

static void flush_kept(struct call_stack *stack)
{
    struct call *batch = stack->shard->kept;

    if (stack->next_kept > batch)
        recording_keep_calls(stack->process->recording, stack->track, batch,
                             (size_t)(stack->next_kept - batch));
    stack->next_kept = batch;
}

static uint64_t shortest_to_keep(const struct call_stack *stack)
{
    return MAX(timeline_threshold(stack->timeline), stack->min_duration_ns);
}

void call_stack_attach(struct call_stack *stack, struct track *track)
{
    struct profile_shard *shard = stack->shard;

    track->frames->node = &shard->root;
    for (struct frame *frame = track->frames + 1; frame <= track->top; frame++) {
        if (track->shard != shard)
            frame->node = shard_node(shard, frame[-1].node,
                                     shard_function_stats(shard, frame->node->stats->function));
        frame->node->stats->open_calls++;
    }
    track->shard = shard;
    stack->timeline = recording_timeline(stack->process->recording);
    stack->values = recording_family(stack->process->recording, FAMILY_VALUES);
    stack->track = track;
    stack->outermost_before = shard->root.children_ns;
    stack->guess = &track->top->node->first_callee;
    stack->next_kept = shard->kept;
}

void call_stack_detach(struct call_stack *stack)
{
    struct track *track = stack->track;
    struct diagnostics *diagnostics = recording_diagnostics(stack->process->recording);

    flush_kept(stack);
    for (struct frame *frame = track->frames + 1; frame <= track->top; frame++)
        frame->node->stats->open_calls--;
    track->total_ns += stack->shard->root.children_ns - stack->outermost_before;
    if (stack->too_deep_to_show)
        diagnostics_add(
            diagnostics,
            "the timeline stops at a depth of 240 calls; the profile counts the deeper ones", 0);
    if (stack->too_deep_to_count)
        diagnostics_add(diagnostics, "calls were not counted: they lay more than 2 million deep",
                        stack->too_deep_to_count);
    stack->too_deep_to_show = stack->too_deep_to_count = 0;
    stack->track = NULL;
}

static struct function_stats *stats_at(struct call_stack *stack, uint64_t address)
{
    const uint64_t key = address | stack->shard->map_tag;
    struct address_entry *entry = shard_address_entry(stack->shard, key);
    struct symbol_registry *symbols = recording_symbols(stack->process->recording);
    struct mapping mapping;

    if (entry->key == key && entry->stats)
        return entry->stats;
    struct function *function =
        process_find_mapping(stack->process, address, stack->ticks, &mapping)
            ? function_in_process(symbols, stack->process->space, &mapping, address)
            : symbols->unknown;
    *entry = (struct address_entry){key, shard_function_stats(stack->shard, function)};
    return entry->stats;
}

/* Finds the node of a call that was not guessed. */
static inline struct node *find_node(struct call_stack *stack, struct node *parent, uint64_t key)
{
    struct path_entry *path = shard_path_entry(stack->shard, parent, key);

    if (G_UNLIKELY(path->key != key || path->parent != parent))
        *path = (struct path_entry){
            key, parent, shard_node(stack->shard, parent, stats_at(stack, key & SLOT_VALUE_MASK))};
    path->node->key = key;
    path->node->parent = parent;
    return path->node;
}

/* Frames above the top are kept zeroed in `ref`, `inherited` and `unusual`. */
static bool make_room_for_frame(struct track *track)
{
    const size_t depth = track_depth(track);

    if (track->top < track->last_frame)
        return true;
    if (depth >= MAX_STACK_DEPTH)
        return false;
    const size_t room = MAX(2 * depth, FIRST_FRAMES);
    track->frames = g_renew(struct frame, track->frames, room + 1);
    track->top = &track->frames[depth];
    track->last_frame = &track->frames[room];
    memset(track->top + 1, 0, (room - depth) * sizeof(struct frame));
    return true;
}

static inline void open_frame(struct frame *frame, struct node *node, uint64_t address,
                              uint64_t time, uint64_t calls)
{
    frame->address = address;
    frame->node = node;
    frame->start = time;
    frame->calls_before = calls;
    node->stats->open_calls++;
}

static inline void count_time(struct function_stats *stats, struct node *node, struct node *parent,
                              uint64_t duration, uint64_t nested_calls)
{
    node->total_ns += duration;
    parent->children_ns += duration;
    if (--stats->open_calls == 0) {
        stats->total_ns += duration;
        stats->outermost_calls++;
        stats->nested_calls += nested_calls;
    }
}

static inline struct call call_of(const struct frame *frame, uint64_t end, size_t depth,
                                  uint16_t flags)
{
    return (struct call){frame->start, end, frame->node->stats->function->id, (uint16_t)depth,
                         flags};
}

/* Whether the call may have values. */
static inline bool has_values(const struct frame *frame)
{
    return atomic_load_explicit(&frame->node->stats->function->has_values, memory_order_relaxed);
}

static bool push(struct call_stack *stack, uint64_t address, uint64_t calls)
{
    struct track *track = stack->track;

    if (!make_room_for_frame(track))
        return false;
    struct node *node = find_node(stack, track->top->node, address | stack->shard->map_tag);
    open_frame(++track->top, node, address, track->time, track->calls += calls);
    stack->guess = &node->first_callee;
    return true;
}

void call_stack_enter(struct call_stack *stack, uint64_t address)
{
    if (!push(stack, address, 1)) {
        stack->track->calls_past_last_frame++;
        stack->too_deep_to_count++;
    }
}

static void pop(struct call_stack *stack, uint16_t flags)
{
    struct track *track = stack->track;
    struct frame *frame = track->top;
    const size_t depth = track_depth(track);
    const uint64_t duration = track->time - frame->start;
    bool is_kept = depth <= MAX_TIMELINE_DEPTH && duration >= shortest_to_keep(stack);

    if (frame->inherited) {
        flags |= CALL_INHERITED;
        frame->node->stats->inherited_ns += duration;
    } else {
        frame->node->calls++;
        function_stats_add_duration(frame->node->stats, duration, track);
    }
    count_time(frame->node->stats, frame->node, frame[-1].node, duration,
               track->calls - frame->calls_before);
    const struct call call = call_of(frame, track->time, depth, flags);
    if (has_values(frame) && open_values_of_innermost(track)) {
        if (recording_live(stack->process->recording))
            flush_kept(stack);
        is_kept &= !valued_call_end(stack->process->recording, track, &call, is_kept);
    }
    if (frame->ref) {
        frame->ref->call = call;
        frame->ref->is_below_minimum = duration < stack->min_duration_ns;
        call_ref_release(g_steal_pointer(&frame->ref));
    }
    if (stack->next_kept == stack->shard->kept + KEPT_BATCH)
        flush_kept(stack);
    stack->too_deep_to_show += depth > MAX_TIMELINE_DEPTH;
    if (is_kept)
        *stack->next_kept++ = call;
    frame->inherited = frame->unusual = false;
    stack->guess = &frame->node->successor;
    track->top--;
}

/* gcc leaves out the exit hook where one coroutine jumps to the next. Nothing shows when that was,
 * so this only warns, if at least `fewest` coroutines are still open above `depth`. */
static void check_open_coroutines(struct call_stack *stack, size_t depth, unsigned fewest)
{
    for (size_t i = track_depth(stack->track); i > depth; i--) {
        const char *name = stack->track->frames[i].node->stats->function->symbol.name;
        if (g_str_has_suffix(name, COROUTINE_RESUME) && --fewest == 0) {
            recording_note(stack->process->recording,
                           DIAGNOSTIC_WARNING
                           "coroutines called no exit hook, as after gcc's symmetric transfer, so "
                           "their times and callees are wrong; record with --exclude '*[resume]'",
                           0);
            return;
        }
    }
}

void call_stack_unwind_to(struct call_stack *stack, uint64_t depth, uint16_t call_flags)
{
    enum { IMPLAUSIBLE_NESTING = 64 };
    struct track *track = stack->track;

    if (call_flags & CALL_UNFINISHED)
        check_open_coroutines(stack, depth, IMPLAUSIBLE_NESTING);

    track->calls_past_last_frame =
        depth > MAX_STACK_DEPTH ? MIN(track->calls_past_last_frame, depth - MAX_STACK_DEPTH) : 0;
    while (track_depth(track) > depth)
        pop(stack, call_flags);
}

/* As in the provider's shadow stack: an exit ends the innermost call of its function, and with it
 * any above that an unseen jump skipped. One that matches no call is ignored. */
void call_stack_exit(struct call_stack *stack, uint64_t address)
{
    struct track *track = stack->track;

    if (track->calls_past_last_frame > 0) {
        track->calls_past_last_frame--;
        return;
    }
    for (size_t depth = track_depth(track); depth > 0; depth--) {
        if (track->frames[depth].address == address || track->frames[depth].address == 0) {
            if (track->frames[depth].address)
                check_open_coroutines(stack, depth, 1);
            call_stack_unwind_to(stack, depth - 1, 0);
            return;
        }
    }
}

size_t call_stack_become(struct call_stack *stack, const uint64_t *addresses, size_t count,
                         uint64_t depth)
{
    struct track *track = stack->track;
    size_t same = 0;

    while (
        same < MIN(depth, track_depth(track)) &&
        (same >= count || track->frames[same + 1].address == (addresses[same] & SLOT_VALUE_MASK)))
        same++;
    call_stack_unwind_to(stack, same, CALL_UNFINISHED);
    for (size_t next = same; next < MIN(depth, MAX_UNKNOWN_FRAMES); next++) {
        track->time++;
        push(stack, next < count ? addresses[next] & SLOT_VALUE_MASK : 0, 0);
        track->top->inherited = track->top->unusual = true;
    }
    return same;
}

void call_stack_add_stall(struct call_stack *stack, uint64_t ns)
{
    struct track *track = stack->track;
    const uint64_t stall = ++stack->shard->delays;

    if (track_depth(track) == 0)
        return;
    ns = MIN(ns, track->time - track->top->start);
    track->stall_ns += ns;
    track->top->node->stall_ns += ns;
    for (struct frame *frame = track->frames + 1; frame <= track->top; frame++) {
        if (frame->node->stats->last_delay != stall)
            frame->node->stats->stall_total_ns += ns;
        frame->node->stats->last_delay = stall;
    }
}

void call_stack_add_off_cpu(struct call_stack *stack, enum off_cpu_kind kind, uint64_t ns)
{
    /* Only muting needs the totals, and a tiny function has no more calls than this above it. */
    enum { MAX_CALLERS = 256 };
    const struct track *track = stack->track;
    const uint64_t delay = ++stack->shard->delays;

    track->top->node->stats->off_cpu_ns[kind] += ns;
    if (kind != OFF_CPU_RUNNABLE)
        return;
    for (size_t i = 0; i < MIN(track_depth(track), MAX_CALLERS); i++) {
        struct function_stats *stats = (track->top - i)->node->stats;
        if (stats->last_delay != delay)
            stats->runnable_total_ns += ns;
        stats->last_delay = delay;
    }
}

/* The rest is where nearly all of the manager's time goes. It is bound by instructions and by cache
 * misses, not by branches: passes without branches have measured slower. */

#define IS_EXIT slot_word(EVENT_EXIT - EVENT_ENTER, 0)

enum { PREFETCH_SLOTS = 128 };

const struct slot *call_stack_run(struct call_stack *stack, const struct time_piece *window,
                                  uint8_t generation, const struct slot *slot,
                                  const struct slot *end)
{
    struct track *const track = stack->track;
    const struct time_piece piece = *window;
    const uint64_t enter_tag = slot_word(EVENT_ENTER, 0) | (uint64_t)generation
                                                               << SLOT_GENERATION_SHIFT;
    const uint64_t map_tag = stack->shard->map_tag;
    const uint64_t threshold = shortest_to_keep(stack);
    struct frame *top = track->top;
    struct node *node = top->node, **guess = stack->guess;
    uint64_t time = track->time, calls = track->calls;

    if (track->calls_past_last_frame > 0)
        return slot;
    for (; slot < end; slot++) {
        __builtin_prefetch(slot + PREFETCH_SLOTS, 0, 0);
        /* Pairs with the release in slot_commit. */
        const uint64_t word = atomic_load_explicit(&slot->word, memory_order_acquire) - enter_tag;
        const uint64_t ticks =
            atomic_load_explicit(&slot->data, memory_order_relaxed) - piece.first;
        if (G_UNLIKELY(ticks >= piece.span))
            break;
        const uint64_t now = next_time(time, time_piece_at(&piece, ticks));

        if (word <= SLOT_VALUE_MASK) {
            struct node *callee = *guess;
            if (G_UNLIKELY(top == track->last_frame))
                break;
            if (G_UNLIKELY(callee->key != (word | map_tag) || callee->parent != node))
                *guess = callee = find_node(stack, node, word | map_tag);
            node = callee;
            guess = &node->first_callee;
            open_frame(++top, node, word, time = now, ++calls);
            continue;
        }
        struct function_stats *const stats = node->stats;
        const uint64_t duration = now - top->start;
        if (G_UNLIKELY(word - IS_EXIT != top->address || top->unusual ||
                       duration - stats->min_ns >= stats->ordinary_span))
            break;
        if (G_UNLIKELY(duration >= threshold)) {
            const size_t depth = (size_t)(top - track->frames);
            if (G_UNLIKELY(stack->next_kept == stack->shard->kept + KEPT_BATCH) ||
                G_UNLIKELY(has_values(top) && duration >= value_store_threshold(stack->values)))
                break;
            if (G_LIKELY(depth <= MAX_TIMELINE_DEPTH))
                *stack->next_kept++ = call_of(top, now, depth, 0);
            else
                stack->too_deep_to_show++;
        }
        struct node *const parent = top[-1].node; /* by now, `top` is not the sentinel */
        stats->durations.counts[histogram_bucket(duration) - stats->durations.first]++;
        count_time(stats, node, parent, duration, calls - top->calls_before);
        node->calls++;
        guess = &node->successor;
        node = parent;
        top--;
        time = now;
    }
    stack->guess = guess;
    track->top = top;
    track->time = time;
    track->calls = calls;
    return slot;
}
