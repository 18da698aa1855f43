#include "manager/call_stack.h"
#include "manager/unseen_modules.h"

enum { FIRST_FRAMES = 16, MAX_UNKNOWN_FRAMES = 1 << 17, BLOCK_SLOTS = 128 };

static void flush_kept(struct call_stack *stack)
{
    struct call *batch = stack->shard->kept;

    if (stack->next_kept > batch)
        recording_keep_calls(stack->recording, stack->track, batch,
                             (size_t)(stack->next_kept - batch));
    stack->next_kept = batch;
}

void call_stack_attach(struct call_stack *stack, struct track *track)
{
    struct shard *shard = stack->shard;

    track->frames->node = &shard->root;
    track->frames->tally = &shard->root_tally;
    for (struct frame *frame = track->frames + 1; frame <= track->top; frame++) {
        if (track->shard != shard) {
            frame->tally = shard_tally(shard, frame->tally->function);
            frame->node = shard_node(shard, frame[-1].node, frame->tally);
        }
        frame->tally->open_calls++;
    }
    track->shard = shard;
    stack->track = track;
    stack->outermost_before = shard->root.children_ns;
    stack->next_kept = shard->kept;
}

void call_stack_detach(struct call_stack *stack)
{
    struct track *track = stack->track;
    struct notes *notes = stack->recording->notes;

    flush_kept(stack);
    for (struct frame *frame = track->frames + 1; frame <= track->top; frame++)
        frame->tally->open_calls--;
    track->total_ns += stack->shard->root.children_ns - stack->outermost_before;
    if (stack->too_deep_to_show)
        notes_add(notes,
                  "the timeline stops at a depth of 240 calls; the profile counts the deeper ones",
                  0);
    if (stack->too_deep_to_count)
        notes_add(notes, "calls were not counted: they lay more than 2 million deep",
                  stack->too_deep_to_count);
    stack->too_deep_to_show = stack->too_deep_to_count = 0;
    stack->track = NULL;
}

static struct tally *tally_at(struct call_stack *stack, uint64_t address)
{
    const uint64_t key = address | stack->shard->era_tag;
    struct address_entry *entry = shard_address_entry(stack->shard, key);
    struct code *code = stack->recording->code;
    struct mapping mapping;

    if (entry->key == key && entry->tally)
        return entry->tally;
    struct function *function =
        unseen_modules_find(stack->space, code, (pid_t)stack->track->process->pid, address,
                            stack->ticks, &mapping)
            ? code_function(code, mapping.module, address - mapping.bias)
            : code->unknown;
    *entry = (struct address_entry){key, shard_tally(stack->shard, function)};
    return entry->tally;
}

static const struct path_entry *find_path(struct call_stack *stack, uint64_t address)
{
    const uint64_t key = address | stack->shard->era_tag;
    struct node *parent = stack->track->top->node;
    struct path_entry *path = shard_path_entry(stack->shard, parent, key);

    if (path->key != key || path->parent != parent) {
        struct tally *tally = tally_at(stack, address);
        *path = (struct path_entry){key, parent, shard_node(stack->shard, parent, tally), tally};
    }
    return path;
}

/* Frames above the top are kept zeroed in `pin`, `inherited` and `unusual`. */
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

static inline void open_frame(struct frame *frame, struct node *node, struct tally *tally,
                              uint64_t address, uint64_t time, uint64_t calls)
{
    frame->address = address;
    frame->node = node;
    frame->tally = tally;
    frame->start = time;
    frame->calls_before = calls;
    tally->open_calls++;
}

static inline void count_time(struct tally *tally, struct node *node, struct node *parent,
                              uint64_t duration, uint64_t nested_calls)
{
    node->total_ns += duration;
    parent->children_ns += duration;
    if (--tally->open_calls == 0) {
        tally->total_ns += duration;
        tally->outermost_calls++;
        tally->nested_calls += nested_calls;
    }
}

static inline struct call call_of(const struct frame *frame, uint64_t end, size_t depth,
                                  uint16_t flags)
{
    return (struct call){frame->start, end, frame->tally->function->id, (uint16_t)depth, flags};
}

static bool push(struct call_stack *stack, uint64_t address, uint64_t calls)
{
    struct track *track = stack->track;

    if (!make_room_for_frame(track))
        return false;
    const struct path_entry *path = find_path(stack, address);
    open_frame(++track->top, path->node, path->tally, address, track->time, track->calls += calls);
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

    if (frame->inherited) {
        flags |= CALL_INHERITED;
    } else {
        frame->node->calls++;
        tally_add_duration(frame->tally, duration, track);
    }
    count_time(frame->tally, frame->node, frame[-1].node, duration,
               track->calls - frame->calls_before);
    if (frame->pin) {
        frame->pin->call = call_of(frame, track->time, depth, flags);
        pin_unref(g_steal_pointer(&frame->pin));
    }
    if (depth > MAX_TIMELINE_DEPTH) {
        stack->too_deep_to_show++;
    } else if (duration >= timeline_threshold(stack->recording->timeline)) {
        if (stack->next_kept == stack->shard->kept + KEPT_BATCH)
            flush_kept(stack);
        *stack->next_kept++ = call_of(frame, track->time, depth, flags);
    }
    frame->inherited = frame->unusual = false;
    track->top--;
}

void call_stack_unwind_to(struct call_stack *stack, uint64_t depth, uint16_t call_flags)
{
    struct track *track = stack->track;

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
    const uint64_t stall = ++stack->shard->stalls;

    if (track_depth(track) == 0)
        return;
    ns = MIN(ns, track->time - track->top->start);
    track->stall_ns += ns;
    track->top->node->stall_ns += ns;
    for (struct frame *frame = track->frames + 1; frame <= track->top; frame++) {
        if (frame->tally->last_stall != stall)
            frame->tally->stall_total_ns += ns;
        frame->tally->last_stall = stall;
    }
}

/* The rest is where nearly all of the manager's time goes. A load that is fed by a recent store
 * waits until the addresses of all stores before it are known, and the stack is full of such loads.
 * So the work is arranged for every store to have its address early: times are worked out in a pass
 * of their own, and each histogram is updated one call late. */

struct timed_call {
    uint64_t word; /* the address, and IS_EXIT */
    uint64_t time;
};

#define IS_EXIT slot_word(EVENT_EXIT - EVENT_ENTER, 0)

/* Takes entries and exits of the lap and the window, up to `count`; returns how many. */
static size_t time_calls(const struct slot *slots, size_t count, const struct time_piece *window,
                         uint8_t lap, uint64_t time, struct timed_call *calls)
{
    const struct time_piece piece = *window;
    const uint64_t enter_tag = slot_word(EVENT_ENTER, 0) | (uint64_t)lap << SLOT_LAP_SHIFT;
    size_t i = 0;

    for (; i < count; i++) {
        const uint64_t word =
            atomic_load_explicit(&slots[i].word, memory_order_acquire) - enter_tag;
        const uint64_t ticks =
            atomic_load_explicit(&slots[i].data, memory_order_relaxed) - piece.first;
        if (G_UNLIKELY(word & ~(IS_EXIT | SLOT_VALUE_MASK) || ticks >= piece.span))
            break;
        time = next_time(time, piece.first_ns + time_piece_scale(&piece, ticks));
        calls[i] = (struct timed_call){word, time};
    }
    return i;
}

/* Counts calls for as long as they are ordinary, and returns the first event that it did not take.
 * The shard's batch must have room for all of them. */
static const struct timed_call *count_ordinary_calls(struct call_stack *stack,
                                                     const struct timed_call *event,
                                                     const struct timed_call *end,
                                                     const struct slot *upcoming)
{
    struct track *const track = stack->track;
    struct shard *const shard = stack->shard;
    const uint64_t threshold = timeline_threshold(stack->recording->timeline);
    struct frame *top = track->top;
    struct node *node = top->node;
    uint64_t calls = track->calls, nothing = 0, *late_bucket = &nothing;

    for (; event < end; event++) {
        const uint64_t word = event->word, time = event->time;
        __builtin_prefetch(upcoming++);
        if (word < IS_EXIT) {
            const uint64_t key = word | shard->era_tag;
            const struct path_entry *path = shard_path_entry(shard, node, key);
            if (G_UNLIKELY(path->key != key || path->parent != node || top == track->last_frame))
                break;
            node = path->node;
            open_frame(++top, node, path->tally, word, time, ++calls);
            continue;
        }
        struct tally *const tally = top->tally;
        const uint64_t duration = time - top->start;
        if (G_UNLIKELY(word - IS_EXIT != top->address || top->unusual ||
                       duration - tally->min_ns >= tally->ordinary_span))
            break;
        if (G_UNLIKELY(duration >= threshold)) {
            const size_t depth = (size_t)(top - track->frames);
            if (G_UNLIKELY(depth > MAX_TIMELINE_DEPTH))
                break;
            *stack->next_kept++ = call_of(top, time, depth, 0);
        }
        struct node *const parent = top[-1].node; /* only now is `top` known not to be the base */
        uint64_t *const bucket =
            &tally->durations.counts[histogram_bucket(duration) - tally->durations.first];
        count_time(tally, node, parent, duration, calls - top->calls_before);
        node->calls++;
        ++*late_bucket;
        late_bucket = bucket;
        node = parent;
        top--;
    }
    ++*late_bucket;
    track->top = top;
    track->calls = calls;
    return event;
}

static void count_calls(struct call_stack *stack, const struct timed_call *events, size_t count,
                        const struct slot *upcoming)
{
    struct track *track = stack->track;

    for (const struct timed_call *event = events, *end = events + count; event < end; event++) {
        if (stack->next_kept + count > stack->shard->kept + KEPT_BATCH)
            flush_kept(stack);
        if (track->calls_past_last_frame == 0 &&
            (event = count_ordinary_calls(stack, event, end, upcoming)) == end)
            break;
        track->time = event->time;
        (event->word < IS_EXIT ? call_stack_enter : call_stack_exit)(stack,
                                                                     event->word & SLOT_VALUE_MASK);
    }
    track->time = events[count - 1].time;
}

const struct slot *call_stack_run(struct call_stack *stack, const struct time_piece *window,
                                  uint8_t lap, const struct slot *slot, const struct slot *end)
{
    struct timed_call events[BLOCK_SLOTS];

    for (size_t count = BLOCK_SLOTS; count == BLOCK_SLOTS;) {
        count = time_calls(slot, MIN((size_t)(end - slot), BLOCK_SLOTS), window, lap,
                           stack->track->time, events);
        if (count > 0)
            count_calls(stack, events, count, slot + BLOCK_SLOTS);
        slot += count;
    }
    return slot;
}
