#include "manager/drain/idle_thread.h"

#include "manager/drain/decoder.h"
#include "manager/events/track_end.h"
#include "manager/modules/imports.h"
#include "manager/waits/poll_log.h"

struct idle_thread {
    uint32_t depth;
    struct context_payload context;
};

static bool has_seen(struct thread_buffer *buffer, const struct thread_config *config)
{
    return fifo_latest(&buffer->status).data64 == config->interval;
}

struct idle_thread *idle_thread_capture(struct thread_buffer *buffer, struct process_state *process,
                                        const struct thread_config *config)
{
    if (config->categories == 0 || has_seen(buffer, config))
        return NULL;
    const bool has_calls = config->categories & category_bit(CATEGORY_FUNCTION);
    struct idle_thread idle = {has_calls ? actions_idle_depth(process->actions, buffer) : 0,
                               {buffer->writer.tid, buffer->writer.thread_serial,
                                .interval = config->interval, .resumes = true}};
    memcpy(idle.context.name, buffer->writer.name, THREAD_NAME_BYTES);
    for (size_t i = 0; i < MIN(idle.depth, MAX_CONTEXT_FRAMES); i++)
        idle.context.functions[i] = buffer->shadow[i].function;
    if (idle.depth == 0 && !poll_log_first_poll(process, idle.context.tid, config->interval))
        return NULL;
    /* A thread that has woken meanwhile writes its own context. */
    if (idle.context.tid == 0 || has_seen(buffer, config))
        return NULL;
    return g_memdup2(&idle, sizeof idle);
}

uint32_t idle_thread_interval(const struct idle_thread *idle)
{
    return idle->context.interval;
}

GPtrArray *idle_thread_functions(const struct idle_thread *idle, struct process_state *process)
{
    struct symbol_registry *symbols = recording_symbols(process->recording);
    const uint64_t ticks = timebase_ticks_now(recording_timebase(process->recording));
    GPtrArray *functions = g_ptr_array_new();
    struct mapping mapping;

    for (size_t i = 0; i < MIN(idle->depth, MAX_CONTEXT_FRAMES); i++) {
        const uint64_t address = idle->context.functions[i] & SLOT_VALUE_MASK;
        g_ptr_array_add(functions,
                        address_space_find(process->space, address, ticks, &mapping)
                            ? function_in_process(symbols, process->space, &mapping, address)
                            : symbols->unknown);
    }
    return functions;
}

void idle_thread_dispatch(const struct idle_thread *idle, struct decoder *decoder)
{
    if (idle->context.interval <= decoder->interval.number)
        return;
    struct event event = {
        .kind = EVENT_CONTEXT,
        .value = idle->depth,
        .ticks = timebase_ticks_now(recording_timebase(decoder->recording)),
        .payload = &idle->context,
        .size = offsetof(struct context_payload, functions) +
                MIN(idle->depth, MAX_CONTEXT_FRAMES) * sizeof *idle->context.functions,
    };
    decoder_dispatch(decoder, &event);
}

void idle_thread_record_unbuffered(struct process_state *process, uint32_t tid, const char *name,
                                   uint64_t time)
{
    struct idle_thread idle = {
        0, {tid, .interval = recording_intervals(process->recording)->latest, .resumes = true}};
    struct decoder_checkpoint checkpoint = {0};
    struct decoder decoder;

    g_strlcpy(idle.context.name, name, sizeof idle.context.name);
    decoder_begin(&decoder, process, &checkpoint);
    idle_thread_dispatch(&idle, &decoder);
    end_attached_track(&decoder, time);
    decoder_end(&decoder, &checkpoint);
    decoder_checkpoint_clear(&checkpoint);
}
