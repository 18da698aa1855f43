#include "manager/output/recent_profile.h"

#include "manager/calls/recent_calls.h"
#include "manager/cpu/cpu_samples.h"
#include "manager/events/call_events.h"
#include "manager/events/fibers.h"
#include "manager/heap/heap_profile.h"
#include "manager/waits/blocking_events.h"
#include "manager/waits/io_profile.h"
#include "manager/waits/wait_profile.h"
#include "manager/waits/wakeups.h"

struct recent_profile {
    struct recent_calls *calls; /* both NULL until the first reading */
    struct recent_rows *rows;
    uint32_t resets; /* the recording's count, at the last reading */
    uint64_t read_ns;
};

struct recent_profile *recent_profile_new(void)
{
    return g_new0(struct recent_profile, 1);
}

static void forget(struct recent_profile *recent)
{
    g_clear_pointer(&recent->calls, recent_calls_free);
    g_clear_pointer(&recent->rows, recent_rows_free);
}

void recent_profile_free(struct recent_profile *recent)
{
    forget(recent);
    g_free(recent);
}

static void drain_provider(struct provider *provider, void *processes)
{
    provider_save_idle_threads(provider);
    provider_drain(provider);
    g_ptr_array_add(processes, provider->process);
}

/* The recording will count these calls from the start of the interval, but only once the thread has
 * woken. Without them, all of that time would fall into one reading. */
static void list_idle_calls(const struct recent_profile *recent, const struct provider *provider,
                            const struct buffer_reader *reader)
{
    const struct process_state *process = provider->process;
    const uint64_t start =
        intervals_find(recording_intervals(process->recording), provider->config.interval)->start;
    g_autoptr(GPtrArray) functions = buffer_reader_idle_functions(reader);

    if (functions && start >= process->granted_ns && start < recent->read_ns)
        recent_calls_list_idle(recent->calls, functions, recent->read_ns - start);
}

static void list_open_calls(struct provider *provider, void *context)
{
    const struct recent_profile *recent = context;

    for (guint i = 0; i < provider->buffers->len; i++) {
        const struct buffer_reader *reader = provider_buffer(provider, i)->reader;
        const struct track *track = buffer_reader_track(reader);
        if (track)
            recent_calls_list_track(recent->calls, track, track->blocking_calls > 0,
                                    reason_for_blocking(track), recent->read_ns);
        list_idle_calls(recent, provider, reader);
    }
    g_autoptr(GList) parked = fibers_parked(provider->process);
    for (const GList *next = parked; next; next = next->next)
        recent_calls_list_track(recent->calls, next->data, true, OFF_CPU_IDLE, recent->read_ns);
}

static struct shard_pool *read_calls(struct recent_profile *recent,
                                     struct provider_table *providers)
{
    workers_pause(providers->workers);
    provider_table_each_unread(providers, list_open_calls, recent);
    struct shard_pool *calls =
        recent_calls_read(recent->calls, recording_shards(providers->recording));
    workers_resume(providers->workers);
    return calls;
}

static void read_rows(struct recent_rows *rows, struct provider_table *providers,
                      const GPtrArray *processes, struct profile *profile)
{
    struct recording *recording = providers->recording;

    cpu_samples_offer(cpu_samples_of(recording), rows, profile);
    wait_profile_offer(wait_profile_of(recording), rows);
    io_profile_offer(recording, rows);
    heap_profile_offer(recording, processes, rows, &profile->run);
    for (guint i = 0; i < processes->len; i++)
        wakeups_offer_unfinished(processes->pdata[i], rows, profile->run.end_ns);
    observer_offer_unfinished(providers->observer, rows, profile->run.end_ns);
}

struct profile *recent_profile_read(struct recent_profile *recent, struct provider_table *providers)
{
    struct recording *recording = providers->recording;
    const uint64_t now = recording_now(recording);
    const bool is_first = !recent->rows;
    g_autoptr(GPtrArray) processes = g_ptr_array_new();
    struct profile *profile = profile_new();

    if (is_first || recent->resets != recording_resets(recording)) {
        forget(recent);
        recent->calls = recent_calls_new();
        recent->rows = recent_rows_new();
        recent->resets = recording_resets(recording);
    }
    recording_export_run(recording, profile);
    profile->run.start_ns = is_first ? now : recent->read_ns;
    profile->run.end_ns = recent->read_ns = now;

    provider_table_each_unread(providers, drain_provider, processes);
    struct shard_pool *calls = read_calls(recent, providers);
    read_rows(recent->rows, providers, processes, profile);
    if (is_first) {
        recent_rows_discard(recent->rows);
    } else {
        calls_export(recording, calls, profile);
        recent_rows_export(recent->rows, recording_symbols(recording), profile);
    }
    shard_pool_free(calls);
    diagnostics_export(recording_diagnostics(recording), profile);
    /* These come last, since other threads may have added some that the rows refer to. */
    symbol_registry_export(recording_symbols(recording), profile);
    return profile;
}
