#include "manager/state/decode_context.h"

#include "manager/calls/open_calls.h"
#include "protocol/backtrace.h"

void decoder_checkpoint_clear(struct decoder_checkpoint *checkpoint)
{
    g_clear_pointer(&checkpoint->ordered_events, g_array_unref);
    g_clear_pointer(&checkpoint->thread.stacks, g_array_unref);
    g_clear_pointer(&checkpoint->thread.targets, g_hash_table_unref);
    *checkpoint = (struct decoder_checkpoint){0};
}

void decoder_begin(struct decoder *decoder, struct process_state *process,
                   struct decoder_checkpoint *checkpoint)
{
    struct recording *recording = process->recording;

    checkpoint->shard = shard_pool_borrow(recording_shards(recording), checkpoint->shard);
    if (!checkpoint->ordered_events)
        checkpoint->ordered_events = g_array_new(false, false, sizeof(struct ordered_event));
    *decoder = (struct decoder){
        .process = process,
        .recording = recording,
        .handlers = recording_handlers(recording),
        .stacks = recording_stacks(recording),
        .quotas = recording_quotas(recording),
        .layouts = recording_value_layouts(recording),
        .stack = {process, checkpoint->shard,
                  .min_duration_ns = intervals_min_duration(recording_intervals(recording),
                                                            checkpoint->interval.number)},
        .thread = &checkpoint->thread,
        .latest_ticks = checkpoint->latest_ticks,
        .interval = checkpoint->interval,
        .ordered_events = checkpoint->ordered_events,
        .ordered_count = checkpoint->ordered_events->len,
    };
    checkpoint->thread.awaited_token = 0;
    if (checkpoint->track)
        call_stack_attach(&decoder->stack, checkpoint->track);
}

void decoder_end(struct decoder *decoder, struct decoder_checkpoint *checkpoint)
{
    if (decoder->sequencer == SEQUENCER_HELD)
        g_mutex_unlock(&decoder->process->sequencer.lock);
    checkpoint->track = decoder->stack.track;
    checkpoint->latest_ticks = decoder->latest_ticks;
    checkpoint->interval = decoder->interval;
    g_array_set_size(decoder->ordered_events, decoder->ordered_count);
    if (checkpoint->track)
        call_stack_detach(&decoder->stack);
    shard_pool_return(checkpoint->shard);
    if (decoder->damaged_slots > 0)
        recording_note(decoder->recording,
                       PROFILE_EVENTS_LOST
                       "lost: the program overwrote the buffers that they were in",
                       decoder->damaged_slots);
}

bool event_payload(struct decoder *decoder, const struct event *event, void *payload, size_t size)
{
    if (event->size != size) {
        decoder->damaged_slots++;
        return false;
    }
    memcpy(payload, event->payload, size);
    return true;
}

uint64_t event_began(const struct decoder *decoder, const struct event *event, uint64_t ticks)
{
    const struct track *track = decoder->stack.track;
    const uint64_t length =
        ticks < event->ticks ? time_piece_scale(&decoder->window, event->ticks - ticks) : 0;
    const uint64_t run_start = recording_start_time(decoder->recording);
    const uint64_t earliest = MAX(track->top->start + 1, run_start);

    return event->time - MIN(length, event->time - MIN(earliest, event->time));
}

static const struct stack *open_calls(struct decoder *decoder)
{
    return stack_of_open_calls(decoder->stacks, decoder->stack.track);
}

static const struct stack *intern(struct decoder *decoder, const struct stack *calls,
                                  const uint64_t *addresses, size_t count)
{
    const struct call_stack *stack = &decoder->stack;

    return stack_table_add_backtrace(decoder->stacks, calls,
                                     &(struct backtrace){addresses, count, decoder->process->space,
                                                         stack->ticks, stack->shard->generation_id,
                                                         recording_symbols(decoder->recording)});
}

static void numbered_stack_clear(void *pointer)
{
    g_free(((struct numbered_stack *)pointer)->addresses);
}

static void keep_numbered(struct thread_state *thread, unsigned number, struct numbered_stack stack)
{
    if (!thread->stacks) {
        thread->stacks = g_array_new(false, true, sizeof stack);
        g_array_set_clear_func(thread->stacks, numbered_stack_clear);
    }
    if (number >= thread->stacks->len)
        g_array_set_size(thread->stacks, number + 1);
    numbered_stack_clear(&g_array_index(thread->stacks, struct numbered_stack, number));
    g_array_index(thread->stacks, struct numbered_stack, number) = stack;
}

const struct stack *numbered_stack_rejoin(struct decoder *decoder, struct numbered_stack *numbered)
{
    const struct stack *calls = open_calls(decoder);

    if (calls != numbered->calls) {
        numbered->calls = calls;
        numbered->stack = intern(decoder, calls, numbered->addresses, numbered->count);
    }
    return numbered->stack;
}

const struct stack *event_stack(struct decoder *decoder, const void *backtrace, size_t size)
{
    const uint64_t *addresses = backtrace;
    const size_t count = size / sizeof *addresses;

    if (size == sizeof(stack_number))
        return numbered_stack(decoder, *(const stack_number *)backtrace);
    if (count == 0)
        return open_calls(decoder);

    const bool joins = addresses[count - 1] & (BACKTRACE_JOINS_CALLS | BACKTRACE_PASSES_CALLS);
    const unsigned number = (addresses[0] >> STACK_NUMBER_SHIFT) % STACK_NUMBERS;
    const struct stack *calls = joins ? open_calls(decoder) : NULL;
    const struct stack *stack = intern(decoder, calls, addresses, count);
    if (number > 0)
        keep_numbered(decoder->thread, number,
                      (struct numbered_stack){stack, calls,
                                              joins ? g_memdup2(addresses, size) : NULL, count});
    return stack;
}

struct ordered_event *decoder_add_ordered(struct decoder *decoder, const struct event *event)
{
    struct ordered_event *ordered = decoder_next_ordered(decoder);

    /* The latest stamp, not the event's own, so that one buffer's never go backwards. */
    *ordered = (struct ordered_event){decoder->latest_ticks, event->time};
    return ordered;
}

static void try_sequencer(struct decoder *decoder)
{
    struct process_state *process = decoder->process;

    decoder->sequencer = SEQUENCER_SHARED;
    if (!g_mutex_trylock(&process->sequencer.lock))
        return;
    if (process->readers->len > 1) {
        g_mutex_unlock(&process->sequencer.lock);
        return;
    }
    decoder->sequencer = SEQUENCER_HELD;
    sequencer_apply_until(&process->sequencer, process, UINT64_MAX);
}

bool decoder_take_sequencer(struct decoder *decoder)
{
    if (decoder->sequencer == SEQUENCER_UNTRIED)
        try_sequencer(decoder);
    if (decoder->sequencer != SEQUENCER_HELD)
        return false;
    for (guint i = 0; i < decoder->ordered_count; i++) {
        const struct ordered_event *ordered =
            &g_array_index(decoder->ordered_events, struct ordered_event, i);
        ordered->apply(decoder->process, ordered);
    }
    decoder->ordered_count = 0;
    return true;
}
