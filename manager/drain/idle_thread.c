#include "manager/drain/idle_thread.h"

#include "manager/drain/decoder.h"
#include "protocol/categories.h"

struct idle_thread {
    uint32_t depth;
    struct context_payload context;
};

static bool has_seen(struct thread_buffer *buffer, const struct thread_config *config)
{
    return fifo_latest(&buffer->status).data64 == config->interval;
}

struct idle_thread *idle_thread_capture(struct thread_buffer *buffer, const struct actions *actions,
                                        const struct thread_config *config)
{
    if (!(config->categories & category_bit(CATEGORY_FUNCTION)) || has_seen(buffer, config))
        return NULL;
    struct idle_thread idle = {actions_idle_depth(actions, buffer),
                               {buffer->writer.tid, buffer->writer.thread_serial,
                                .interval = config->interval, .resumes = true}};
    memcpy(idle.context.name, buffer->writer.name, THREAD_NAME_BYTES);
    for (size_t i = 0; i < MIN(idle.depth, MAX_CONTEXT_FRAMES); i++)
        idle.context.functions[i] = buffer->shadow[i].function;
    /* A thread that has woken meanwhile writes its own context. */
    if (idle.depth == 0 || idle.context.tid == 0 || has_seen(buffer, config))
        return NULL;
    return g_memdup2(&idle, sizeof idle);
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
