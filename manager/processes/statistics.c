#include "manager/processes/statistics.h"

#include "manager/shm/ring_buffer.h"

struct statistics statistics_of(const struct provider *provider)
{
    struct statistics statistics = {
        .id = provider->id,
        .pid = provider->pid,
        .mode = (enum buffering_mode)provider->config.mode,
        .buffers = provider->buffers->len,
    };
    uint32_t deepest = 0;

    g_strlcpy(statistics.name, provider->process->info->name, sizeof statistics.name);
    for (guint i = 0; i < provider->buffers->len; i++) {
        const struct granted_buffer *granted = provider_buffer(provider, i);
        struct thread_buffer *buffer = granted->memory;
        const struct buffer_progress progress = buffer_progress(buffer, granted->subbuffer_slots);
        const uint32_t depth = buffer->depth;
        statistics.buffers_recording += fifo_latest(&buffer->status).request == FIFO_STARTED;
        statistics.wrap_count += progress.wrap_count;
        statistics.records_dropped += buffer->dropped_events;
        statistics.bytes_written += progress.slots * sizeof(struct slot);
        deepest = MAX(deepest, depth);
    }
    statistics.durable_percent = 100.0 * MIN(deepest, SHADOW_FRAMES) / (double)SHADOW_FRAMES;
    return statistics;
}
