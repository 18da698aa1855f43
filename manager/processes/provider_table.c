#include "manager/processes/provider_table.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/fatal_calls.h"
#include "manager/heap/process_memory.h"
#include "manager/processes/image.h"
#include "manager/processes/process_tree.h"
#include "manager/processes/provider_control.h"
#include "manager/processes/statistics.h"
#include "manager/sched/scheduling.h"
#include "manager/shm/ring_buffer.h"
#include "manager/util/procfs.h"

enum {
    /* If a limit on address space has made the arena small, it must still hold this many
     * buffers. */
    BUFFERS_IN_SMALL_ARENA = 256,
    SHARES_OF_ADDRESS_SPACE = 64,
    BACKLOG_CHECK_MS = 50,
    /* Dead processes leave the window, oldest first, once their rings number more than this. */
    MAX_DEPARTED_BUFFERS = 64,
    MAX_PAST_STATISTICS = 1000,
};

static void on_process_death(void *context, pid_t pid, int status)
{
    struct provider_table *providers = context;
    struct provider *provider = g_hash_table_lookup(providers->by_pid, GINT_TO_POINTER(pid));

    if (provider && provider->state != PROVIDER_ENDED && !provider->awaited)
        provider->process->info->was_killed = status == STATUS_UNKNOWN || WIFSIGNALED(status);
    if (provider)
        provider_table_remove(providers, provider,
                              process_tree_record_death(providers, provider, status));
    observer_end_process(providers->observer, pid, status);
    providers->on_death(providers->context, pid, status);
}

/* A busy thread fills half of the usual buffer in under two milliseconds, and a worker is often
 * held up for longer. Only streaming buffers that wait start small and grow, so only they can
 * afford to be larger. */
static uint64_t automatic_buffer_bytes(const struct arena *arena, const struct settings *settings)
{
    const uint64_t usual = 4 << 20, ample = 8 << 20;
    const bool grows = settings->mode == MODE_STREAMING && settings->overflow == OVERFLOW_WAIT;

    return grows && arena->size / MAX_BUFFERS > ample ? ample : usual;
}

static uint32_t subbuffer_slots_for(const struct arena *arena, const struct settings *settings,
                                    uint64_t wanted)
{
    const uint64_t asked = wanted == BUFFER_AUTO ? automatic_buffer_bytes(arena, settings) : wanted;
    const uint64_t bytes = MAX(MIN(asked, arena->size / BUFFERS_IN_SMALL_ARENA), MIN_BUFFER_BYTES);

    return (uint32_t)(bytes / 2 / sizeof(struct slot));
}

/* A thread may be switched out many times before it fills a sub-buffer. */
static gboolean drain_if_switches_pile_up(void *pointer)
{
    struct provider_table *providers = pointer;

    if (providers->unfinished > 0 && scheduling_take_backlog(scheduling_of(providers->recording)))
        provider_table_each_reader(providers, buffer_reader_request_drain);
    return G_SOURCE_CONTINUE;
}

struct provider_table *provider_table_new(struct recording *recording, struct arena *arena,
                                          death_handler *on_death, void *context)
{
    const struct settings *settings = recording_settings(recording);
    struct provider_table *providers = g_new(struct provider_table, 1);

    *providers = (struct provider_table){
        .recording = recording,
        .arena = arena,
        .workers = workers_new(arena_control(arena)),
        .watch = process_watch_new(on_process_death, providers),
        .config = {0, (uint32_t)settings->mode, (uint32_t)settings->overflow,
                   .heap_sample_bytes = (uint32_t)settings->heap_sample},
        .subbuffer_slots = subbuffer_slots_for(arena, settings, settings->buffer_bytes),
        .categories = settings->categories,
        .by_id = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)provider_free),
        .by_pid = g_hash_table_new(NULL, NULL),
        .on_death = on_death,
        .context = context,
    };
    if (settings->mode == MODE_STREAMING)
        providers->backlog_timer =
            g_timeout_add(BACKLOG_CHECK_MS, drain_if_switches_pile_up, providers);
    providers->poller = wait_poller_new(recording, providers->by_pid);
    providers->observer = observer_new(&(struct observer_host){
        recording, providers->watch, &providers->last_id, providers->by_pid});
    return providers;
}

static void release_rings(void *id, void *value, void *unused)
{
    const struct provider *provider = value;

    (void)id, (void)unused;
    for (guint i = 0; i < provider->buffers->len; i++) {
        const struct granted_buffer *buffer = provider_buffer(provider, i);
        ring_release(buffer->memory, buffer->subbuffer_slots);
    }
}

static void stop_polling(void *id, void *provider, void *poller)
{
    (void)id;
    wait_poller_forget(poller, provider);
}

void provider_table_free(struct provider_table *providers)
{
    g_clear_handle_id(&providers->backlog_timer, g_source_remove);
    provider_table_end_all(providers);
    provider_table_drop_ended(providers);
    if (arena_control(providers->arena)->closed == SESSION_IS_CLOSED)
        g_hash_table_foreach(providers->by_id, release_rings, NULL);
    g_queue_clear_full(&providers->past_statistics, g_free);
    g_free(providers->more_categories);
    observer_free(providers->observer);
    g_hash_table_foreach(providers->by_id, stop_polling, providers->poller);
    wait_poller_free(providers->poller);
    workers_free(providers->workers);
    process_watch_free(providers->watch);
    g_hash_table_unref(providers->by_pid);
    g_hash_table_unref(providers->by_id);
    g_free(providers);
}

struct provider *provider_table_find(const struct provider_table *providers, uint32_t id)
{
    return g_hash_table_lookup(providers->by_id, GUINT_TO_POINTER(id));
}

/* Under a limit on address space, each buffer is smaller than the last, so that together they leave
 * the program nearly all of it. */
static void fit_buffers_to_limit(struct provider *provider)
{
    struct rlimit limit;

    if (!provider->pid || call_is_fatal(CALL_TO_MANAGE_LIMITS) ||
        prlimit(provider->pid, RLIMIT_AS, NULL, &limit) < 0)
        return;
    const uint64_t share = limit.rlim_cur / SHARES_OF_ADDRESS_SPACE / (provider->buffers->len + 1);
    while (thread_buffer_size(provider->subbuffer_slots) > share &&
           provider->subbuffer_slots * sizeof(struct slot) >= MIN_BUFFER_BYTES)
        provider->subbuffer_slots /= 2;
}

bool provider_table_grant_buffer(struct provider_table *providers, struct provider *provider,
                                 struct buffer_grant *grant)
{
    fit_buffers_to_limit(provider);
    struct buffer_reader *reader = workers_take_reader(providers->workers);
    struct thread_buffer *buffer =
        reader ? arena_allocate(providers->arena, thread_buffer_size(provider->subbuffer_slots))
               : NULL;

    if (!buffer) {
        if (reader)
            workers_return_reader(providers->workers, reader);
        recording_note(providers->recording,
                       PROFILE_THREADS_LOST "there was no room for more buffers", 1);
        return false;
    }
    provider_add_buffer(provider, buffer, reader);
    *grant = (struct buffer_grant){buffer_reader_id(reader), provider->subbuffer_slots,
                                   arena_offset(providers->arena, buffer)};
    return true;
}

static struct provider *make_provider(struct provider_table *providers,
                                      const struct provider *parent,
                                      const struct provider_spec *spec,
                                      struct provider_grant *grant)
{
    struct provider *provider =
        provider_new(providers->recording, providers->arena, ++providers->last_id, parent);

    if (!parent) {
        provider->config = providers->config;
        provider->spec = spec;
        provider->subbuffer_slots =
            spec && spec->buffer_bytes
                ? subbuffer_slots_for(providers->arena, recording_settings(providers->recording),
                                      spec->buffer_bytes)
                : providers->subbuffer_slots;
        provider_control_set_config(providers, provider);
    }
    *grant = (struct provider_grant){.id = provider->id};
    if (!provider_table_grant_buffer(providers, provider, &grant->first_buffer)) {
        provider_free(provider);
        return NULL;
    }
    g_hash_table_insert(providers->by_id, GUINT_TO_POINTER(grant->id), provider);
    providers->unfinished++;
    return provider;
}

struct provider *provider_table_grant(struct provider_table *providers,
                                      const struct provider *parent, struct provider_grant *grant)
{
    return make_provider(providers, parent, NULL, grant);
}

/* A process gets its first buffer before it can send its name, so the name is read from its command
 * line. */
static const struct provider_spec *find_spec(const GArray *specs, pid_t pid)
{
    g_auto(GStrv) command = specs && specs->len > 0 ? procfs_command(pid) : NULL;

    if (!command || !*command)
        return NULL;
    g_autofree char *name = g_path_get_basename(*command);
    for (guint i = 0; i < specs->len; i++)
        if (strcmp(g_array_index(specs, struct provider_spec, i).name, name) == 0)
            return &g_array_index(specs, struct provider_spec, i);
    return NULL;
}

struct provider *provider_table_admit(struct provider_table *providers, pid_t pid,
                                      struct provider_grant *grant)
{
    struct provider *provider =
        make_provider(providers, NULL, find_spec(providers->specs, pid), grant);

    if (provider)
        provider->process->main_stack_top = procfs_stack_top(pid);
    return provider;
}

void provider_table_assign_pid(struct provider_table *providers, struct provider *provider,
                               pid_t pid)
{
    process_tree_take_over_pid(providers, provider, pid);
    provider->pid = pid;
    g_hash_table_insert(providers->by_pid, GINT_TO_POINTER(pid), provider);
    process_watch_add(providers->watch, pid);
    provider_control_follow_threads(providers, provider);
}

/* Returns NULL for a normal or unknown end. */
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

static void record_provider(struct provider_table *providers, struct provider *provider)
{
    if (provider->is_recorded)
        return;
    const uint64_t now = provider->ended_ns;
    const int status = provider->end_status;
    g_autofree char *cause = provider->awaited ? g_strdup_printf("exec %s", provider->awaited->name)
                                               : describe_end(status);

    provider->is_recorded = true;
    if (status != STATUS_UNKNOWN && WIFSIGNALED(status)) {
        g_autofree char *note = g_strdup_printf("%s was %s", provider->process->info->name, cause);
        recording_note(providers->recording, note, 0);
    }
    for (guint i = 0; i < provider->buffers->len; i++)
        buffer_reader_finish(provider_buffer(provider, i)->reader, now, i == 0 ? cause : NULL);
    wait_poller_record_unbuffered_threads(provider);
    process_state_end(provider->process,
                      &(struct process_end){now, provider->was_replaced, provider->goes_on});
}

void provider_table_end(struct provider_table *providers, struct provider *provider, int status)
{
    if (provider->state == PROVIDER_ENDED)
        return;
    provider_save_idle_threads(provider);
    /* Its pid may belong to another process from now on. */
    resident_set_leaving(memory_of(provider->process)->resident, true);
    actions_close(provider->process->actions);
    provider->state = PROVIDER_ENDED;
    provider->ended_ns =
        provider->awaited ? provider->awaited->since_ns : recording_now(providers->recording);
    provider->end_status = status;
    providers->unfinished--;
    if (provider->config.mode != MODE_CIRCULAR)
        record_provider(providers, provider);
}

static GList *list_all(const struct provider_table *providers)
{
    return g_list_concat(g_list_copy(providers->departed.head),
                         g_hash_table_get_values(providers->by_id));
}

void provider_table_end_all(struct provider_table *providers)
{
    g_autoptr(GList) all = list_all(providers);

    if (atomic_load(&arena_control(providers->arena)->life) == MANAGER_ABANDONED)
        recording_note(providers->recording,
                       "session was cut short: the manager was stopped, and the program went on",
                       1);
    for (const GList *next = all; next; next = next->next) {
        struct provider *provider = next->data;
        provider->goes_on |= provider->state != PROVIDER_ENDED;
        provider_table_end(providers, provider, STATUS_UNKNOWN);
    }
    if (providers->config.mode == MODE_CIRCULAR)
        recording_stop_clock(providers->recording, recording_end_time(providers->recording));
    for (const GList *next = all; next; next = next->next)
        record_provider(providers, next->data);
    observer_finish(providers->observer);
}

static void give_up_buffers(struct provider *provider)
{
    for (guint i = 0; !provider->is_recorded && i < provider->buffers->len; i++)
        buffer_reader_abandon(provider_buffer(provider, i)->reader);
    provider->is_recorded = true;
}

static void release(struct provider_table *providers, struct provider *provider)
{
    give_up_buffers(provider);
    wait_poller_forget(providers->poller, provider);
    for (guint i = 0; i < provider->buffers->len; i++) {
        const struct granted_buffer *buffer = provider_buffer(provider, i);
        arena_release(providers->arena, buffer->memory,
                      thread_buffer_size(buffer->subbuffer_slots));
        workers_return_reader(providers->workers, buffer->reader);
    }
    provider_free(provider);
}

static guint count_departed_buffers(const struct provider_table *providers)
{
    guint buffers = 0;

    for (const GList *next = providers->departed.head; next; next = next->next)
        buffers += ((struct provider *)next->data)->buffers->len;
    return buffers;
}

static void keep_in_window(struct provider_table *providers, struct provider *provider)
{
    g_queue_push_tail(&providers->departed, provider);
    while (providers->departed.length > 1 &&
           count_departed_buffers(providers) > MAX_DEPARTED_BUFFERS) {
        release(providers, g_queue_pop_head(&providers->departed));
        recording_note(providers->recording,
                       "of the processes that have ended, only the latest are in the window", 0);
    }
}

static void keep_statistics(struct provider_table *providers, const struct provider *provider)
{
    const struct statistics statistics = statistics_of(provider);

    g_queue_push_tail(&providers->past_statistics, g_memdup2(&statistics, sizeof statistics));
    if (providers->past_statistics.length > MAX_PAST_STATISTICS)
        g_free(g_queue_pop_head(&providers->past_statistics));
}

void provider_table_remove(struct provider_table *providers, struct provider *provider, int status)
{
    provider_table_end(providers, provider, status);
    keep_statistics(providers, provider);
    g_hash_table_remove(providers->by_pid, GINT_TO_POINTER(provider->pid));
    g_hash_table_steal(providers->by_id, GUINT_TO_POINTER(provider->id));
    if (provider->is_recorded)
        release(providers, provider);
    else
        keep_in_window(providers, provider);
}

void provider_table_drop_ended(struct provider_table *providers)
{
    g_autoptr(GList) present = g_hash_table_get_values(providers->by_id);

    while (providers->departed.length > 0)
        release(providers, g_queue_pop_head(&providers->departed));
    for (const GList *next = present; next; next = next->next)
        if (((struct provider *)next->data)->state == PROVIDER_ENDED)
            give_up_buffers(next->data);
}

void provider_table_each_unread(struct provider_table *providers, provider_visitor *visit,
                                void *context)
{
    g_autoptr(GList) all = list_all(providers);

    for (const GList *next = all; next; next = next->next)
        if (!((struct provider *)next->data)->is_recorded)
            visit(next->data, context);
}

void provider_table_each_reader(struct provider_table *providers,
                                void (*visit)(struct buffer_reader *reader))
{
    g_autoptr(GList) all = list_all(providers);

    for (const GList *next = all; next; next = next->next) {
        const struct provider *provider = next->data;
        for (guint i = 0; !provider->is_recorded && i < provider->buffers->len; i++)
            visit(provider_buffer(provider, i)->reader);
    }
}
