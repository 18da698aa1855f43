#include "manager/processes/statistics.h"

#include "manager/drain/buffer_reader.h"
#include "manager/shm/ring_buffer.h"

struct statistics statistics_of(const struct provider *provider)
{
    struct statistics statistics = {
        .id = provider->process->provider_id,
        .pid = provider->pid,
        .mode = (enum buffering_mode)provider->orders.mode,
        .lanes = provider->streams->len,
    };
    uint32_t deepest = 0;

    g_strlcpy(statistics.name, provider->process->name, sizeof statistics.name);
    for (guint i = 0; i < provider->streams->len; i++) {
        const struct stream *stream = provider->streams->pdata[i];
        struct lane *lane = stream->lane;
        const struct lane_progress progress = lane_progress(lane, stream->half_slots);
        const uint32_t depth = lane->depth;
        statistics.lanes_recording += fifo_latest(&lane->status).request == FIFO_STARTED;
        statistics.wrap_count += progress.wrap_count;
        statistics.records_dropped += lane->dropped_events;
        statistics.bytes_written += progress.slots * sizeof(struct slot);
        deepest = MAX(deepest, depth);
    }
    statistics.durable_percent = 100.0 * MIN(deepest, SHADOW_FRAMES) / SHADOW_FRAMES;
    return statistics;
}
