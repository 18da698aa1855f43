#include "manager/providers.h"

#include <string.h>
#include <sys/wait.h>

#include "manager/fibers.h"
#include "protocol/categories.h"

enum {
    FORK_PATIENCE_SECONDS = 5,
    /* In an arena that a limit on address space has made small, a lane takes at most this share. */
    LANES_IN_SMALL_ARENA = 256,
};

static void on_process_death(void *context, pid_t pid, int status)
{
    struct providers *providers = context;
    struct provider *provider = g_hash_table_lookup(providers->by_pid, GINT_TO_POINTER(pid));

    if (provider)
        providers_remove(providers, provider, status);
    providers->on_death(providers->context, pid, status);
}

struct providers *providers_new(struct recording *recording, struct arena *arena,
                                const struct settings *settings, death_handler *on_death,
                                void *context)
{
    struct providers *providers = g_new(struct providers, 1);
    const uint64_t buffer =
        MAX(MIN(settings->buffer_bytes, arena->size / LANES_IN_SMALL_ARENA), MIN_BUFFER_BYTES);

    *providers = (struct providers){
        .recording = recording,
        .arena = arena,
        .workers = workers_new(arena_control(arena)),
        .watch = process_watch_new(on_process_death, providers),
        .orders = {category_list_bits(settings->categories), (uint32_t)settings->mode,
                   (uint32_t)settings->overflow,
                   .heap_sample_bytes = (uint32_t)settings->heap_sample},
        .half_slots = (uint32_t)(buffer / 2 / sizeof(struct slot)),
        .by_id = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)provider_free),
        .by_pid = g_hash_table_new(NULL, NULL),
        .on_death = on_death,
        .context = context,
    };
    return providers;
}

void providers_free(struct providers *providers)
{
    providers_end_all(providers);
    workers_free(providers->workers);
    process_watch_free(providers->watch);
    g_hash_table_unref(providers->by_pid);
    g_hash_table_unref(providers->by_id);
    g_free(providers);
}

struct provider *providers_find(const struct providers *providers, uint32_t id)
{
    return g_hash_table_lookup(providers->by_id, GUINT_TO_POINTER(id));
}

bool providers_grant_lane(struct providers *providers, struct provider *provider,
                          struct lane_grant *grant)
{
    struct stream *stream = workers_take_stream(providers->workers);
    struct lane *lane =
        stream ? arena_allocate(providers->arena, lane_size(provider->half_slots)) : NULL;

    if (!lane) {
        if (stream)
            workers_return_stream(providers->workers, stream);
        notes_add(providers->recording->notes,
                  "threads were not traced: there was no room for more buffers", 1);
        return false;
    }
    actions_show(provider->actions, lane);
    stream_open(stream, provider, lane);
    *grant =
        (struct lane_grant){stream->id, provider->half_slots, arena_offset(providers->arena, lane)};
    return true;
}

struct provider *providers_grant(struct providers *providers, const struct provider *parent,
                                 struct provider_grant *grant)
{
    struct provider *provider = provider_new(providers->recording, ++providers->last_id, parent);

    if (!parent) {
        provider->orders = providers->orders;
        provider->half_slots = providers->half_slots;
    }
    provider->actions =
        actions_new(providers->recording, providers->arena, parent ? parent->actions : NULL);
    *grant = (struct provider_grant){.id = provider->process->provider_id};
    if (!providers_grant_lane(providers, provider, &grant->first_lane)) {
        provider_free(provider);
        return NULL;
    }
    heaps_start(provider, parent);
    g_hash_table_insert(providers->by_id, GUINT_TO_POINTER(grant->id), provider);
    providers->unfinished++;
    return provider;
}

void providers_assign_pid(struct providers *providers, struct provider *provider, pid_t pid)
{
    struct provider *former = g_hash_table_lookup(providers->by_pid, GINT_TO_POINTER(pid));

    if (former) {
        heaps_note_exec(former);
        providers_remove(providers, former, STATUS_UNKNOWN);
    }
    provider->pid = pid;
    provider->process->pid = (uint64_t)pid;
    g_hash_table_insert(providers->by_pid, GINT_TO_POINTER(pid), provider);
    process_watch_add(providers->watch, pid);
}

/* NULL for an end that is nothing to remark on. */
static char *describe_end(int status)
{
    if (status == STATUS_UNKNOWN || status == 0)
        return NULL;
    if (!WIFSIGNALED(status))
        return g_strdup_printf("exited with status %d", WEXITSTATUS(status));
    const char *name = sigabbrev_np(WTERMSIG(status));
    return name ? g_strdup_printf("killed by SIG%s", name)
                : g_strdup_printf("killed by signal %d", WTERMSIG(status));
}

void providers_end(struct providers *providers, struct provider *provider, int status)
{
    if (provider->state == PROVIDER_ENDED)
        return;
    const uint64_t now = timebase_now(providers->recording->timebase);
    g_autofree char *cause = describe_end(status);

    provider->state = PROVIDER_ENDED;
    providers->unfinished--;
    if (cause && WIFSIGNALED(status)) {
        g_autofree char *note = g_strdup_printf("%s was %s", provider->process->name, cause);
        notes_add(providers->recording->notes, note, 0);
    }
    for (guint i = 0; i < provider->streams->len; i++)
        stream_finish(provider->streams->pdata[i], now, i == 0 ? cause : NULL);
    fibers_end_all(provider, now);
    heaps_end(provider, now, status != STATUS_UNKNOWN);
    provider->process->mappings = address_space_mappings(provider->space);
    if (provider->process->name[0])
        recording_end_process(providers->recording, provider->process);
}

void providers_end_all(struct providers *providers)
{
    g_autoptr(GList) all = g_hash_table_get_values(providers->by_id);

    for (const GList *next = all; next; next = next->next)
        providers_end(providers, next->data, STATUS_UNKNOWN);
}

void providers_remove(struct providers *providers, struct provider *provider, int status)
{
    providers_end(providers, provider, status);
    for (guint i = 0; i < provider->streams->len; i++) {
        struct stream *stream = provider->streams->pdata[i];
        arena_release(providers->arena, stream->lane, lane_size(stream->half_slots));
        workers_return_stream(providers->workers, stream);
    }
    g_hash_table_remove(providers->by_pid, GINT_TO_POINTER(provider->pid));
    g_hash_table_remove(providers->by_id, GUINT_TO_POINTER(provider->process->provider_id));
}

void providers_expire(struct providers *providers)
{
    if (g_hash_table_size(providers->by_id) == g_hash_table_size(providers->by_pid))
        return;
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);
    g_autoptr(GList) all = g_hash_table_get_values(providers->by_id);

    for (const GList *next = all; next; next = next->next) {
        struct provider *provider = next->data;
        if (provider->pid == 0 &&
            now - provider->granted_ns > FORK_PATIENCE_SECONDS * NS_PER_SECOND)
            providers_remove(providers, provider, STATUS_UNKNOWN);
    }
}

void providers_each_stream(struct providers *providers, GFunc visit, void *context)
{
    GHashTableIter all;
    void *value;

    for (g_hash_table_iter_init(&all, providers->by_id);
         g_hash_table_iter_next(&all, NULL, &value);) {
        struct provider *provider = value;
        if (provider->state != PROVIDER_ENDED)
            g_ptr_array_foreach(provider->streams, visit, context);
    }
}
