#include "manager/processes/ring_sampler.h"

#include "manager/shm/ring_buffer.h"
#include "manager/state/call_stack.h"

/* A sample takes about a millisecond. They come quickly only while they find something to mute. */
enum { SAMPLE_SLOTS = 1 << 16, SHORTEST_PAUSE_MS = 4, LONGEST_PAUSE_MS = 256 };

struct ring_sampler {
    struct provider_table *providers;
    struct shard_pool *shards; /* not part of the profile */
    uint64_t watched_ns;
    guint timer, pause_ms;
    guint turn;   /* among the rings that have moved on */
    guint chosen; /* how many functions were muted after the last sample */
};

/* Their true lengths are not known, so they must not count as short. */
static void forget_open_calls(struct call_stack *stack)
{
    for (struct frame *frame = stack->track->top; frame > stack->track->frames; frame--)
        frame->inherited = frame->unusual = true;
    call_stack_unwind_to(stack, 0, CALL_UNFINISHED);
}

/* The thread may be overwriting the sub-buffer as we read. The generation reveals that, except in
 * one event's time, which cannot sway a choice. A call that the sample cuts off counts for as long
 * as the sample shows it. */
static void count_calls(struct call_stack *stack, const struct slot *subbuffer, uint32_t count)
{
    struct timebase *timebase = recording_timebase(stack->process->recording);
    const struct map_generation map_generation =
        address_space_generation(stack->process->space, stack->ticks);
    const uint8_t generation = slot_generation(subbuffer->word);
    uint64_t origin = 0;
    struct time_piece rate;

    if (!timebase_find(timebase, stack->ticks, &rate))
        return;
    shard_set_map_generation(stack->shard, map_generation.id);
    for (const struct slot *slot = subbuffer + 1; slot < subbuffer + count; slot++) {
        const uint64_t word = slot->word, ticks = slot->data;
        const unsigned kind = slot_kind(word) % EVENT_HAS_PAYLOAD;
        if (slot_generation(word) != generation)
            break;
        if (kind == EVENT_JUMP || kind == EVENT_SUSPEND || kind == EVENT_CONTEXT)
            forget_open_calls(stack);
        if ((kind != EVENT_ENTER && kind != EVENT_EXIT) || ticks < map_generation.first ||
            ticks > stack->ticks)
            continue;
        origin = origin ? origin : ticks;
        stack->track->time =
            next_time(stack->track->time, time_piece_scale(&rate, MAX(ticks, origin) - origin));
        (kind == EVENT_ENTER ? call_stack_enter : call_stack_exit)(stack, word & SLOT_VALUE_MASK);
    }
    call_stack_unwind_to(stack, 0, CALL_UNFINISHED);
}

struct ring {
    struct process_state *process;
    struct granted_buffer *buffer;
};

static void sample(struct ring_sampler *sampler, struct ring ring)
{
    struct granted_buffer *buffer = ring.buffer;
    struct recording *recording = ring.process->recording;
    struct track *track = track_new(ring.process->info, 0);
    struct call_stack stack = {ring.process, shard_pool_borrow(sampler->shards, NULL),
                               timebase_ticks_now(recording_timebase(recording)),
                               .min_duration_ns = UINT64_MAX};

    buffer->sampled_wrap_count =
        buffer_progress(buffer->memory, buffer->subbuffer_slots).wrap_count;
    const uint32_t older_subbuffer =
        subbuffer_start(buffer->subbuffer_slots, buffer->sampled_wrap_count - 1);
    call_stack_attach(&stack, track);
    count_calls(&stack, &buffer->memory->slots[older_subbuffer],
                MIN(buffer->subbuffer_slots, SAMPLE_SLOTS));
    stack.too_deep_to_show = 0;
    call_stack_detach(&stack);
    sampler->watched_ns += track->time;
    muting_update(recording_filters(recording)->muting, stack.shard, 0, sampler->watched_ns);
    actions_follow_muting(ring.process->actions);
    shard_pool_return(stack.shard);
    track_unref(track);
}

static void add_rings_that_wrapped(struct provider *provider, void *rings)
{
    for (guint i = 0; provider->state != PROVIDER_ENDED && i < provider->buffers->len; i++) {
        struct granted_buffer *buffer = provider_buffer(provider, i);
        if (buffer_progress(buffer->memory, buffer->subbuffer_slots).wrap_count !=
            buffer->sampled_wrap_count)
            g_array_append_vals(rings, &(struct ring){provider->process, buffer}, 1);
    }
}

static gboolean on_timer(void *pointer)
{
    struct ring_sampler *sampler = pointer;
    struct muting *muting = recording_filters(sampler->providers->recording)->muting;
    g_autoptr(GArray) rings = g_array_new(false, false, sizeof(struct ring));

    provider_table_each_unread(sampler->providers, add_rings_that_wrapped, rings);
    if (rings->len > 0)
        sample(sampler, g_array_index(rings, struct ring, sampler->turn++ % rings->len));
    sampler->pause_ms = MIN(sampler->pause_ms + sampler->pause_ms / 2, LONGEST_PAUSE_MS);
    for (; muting_chosen(muting, sampler->chosen); sampler->chosen++)
        sampler->pause_ms = SHORTEST_PAUSE_MS;
    sampler->timer = g_timeout_add(sampler->pause_ms, on_timer, sampler);
    return G_SOURCE_REMOVE;
}

struct ring_sampler *ring_sampler_new(struct provider_table *providers)
{
    struct ring_sampler *sampler = g_new(struct ring_sampler, 1);

    *sampler = (struct ring_sampler){providers, shard_pool_new(), .pause_ms = SHORTEST_PAUSE_MS};
    sampler->timer = g_timeout_add(sampler->pause_ms, on_timer, sampler);
    return sampler;
}

void ring_sampler_free(struct ring_sampler *sampler)
{
    g_source_remove(sampler->timer);
    shard_pool_free(sampler->shards);
    g_free(sampler);
}
