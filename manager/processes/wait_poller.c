#include "manager/processes/wait_poller.h"

#include <unistd.h>

#include "manager/drain/idle_thread.h"
#include "manager/observe/poll_pace.h"
#include "manager/processes/polled_thread.h"
#include "manager/util/procfs.h"
#include "manager/waits/poll_log.h"

enum { PAUSE_FOR_EACH_NS_WORKED = 49, PART_NS = NS_PER_MS, CIRCULAR_SLOWDOWN = 5 };

/* A provider's threads in one interval. */
struct polled_process {
    uint32_t interval;
    GHashTable *threads; /* by `tid` */
    uint64_t listed_ns;  /* when they were last brought up to date, or else followed */
    bool was_listed;
    bool has_new_code;
};

struct due_thread {
    pid_t pid;
    uint32_t tid;
};

struct wait_poller {
    struct recording *recording;
    struct poll_context context; /* its finder is NULL until needed */
    GArray *due;                 /* of struct due_thread: the rest of this round */
    guint timer;
    bool needs_permission;
};

struct wait_poller *wait_poller_new(struct recording *recording, GHashTable *providers)
{
    const struct wait_poller poller = {recording,
                                       {NULL, providers},
                                       g_array_new(false, false, sizeof(struct due_thread)),
                                       .needs_permission = procfs_yama_scope() == 1};

    return g_memdup2(&poller, sizeof poller);
}

void wait_poller_free(struct wait_poller *poller)
{
    g_clear_handle_id(&poller->timer, g_source_remove);
    g_clear_pointer(&poller->context.finder, wait_finder_free);
    g_array_unref(poller->due);
    g_free(poller);
}

static void polled_process_free(struct polled_process *process)
{
    g_hash_table_unref(process->threads);
    g_free(process);
}

/* Between an exec and the new image's start, the buffers are no longer its threads'. */
static bool is_polled(const struct provider *provider)
{
    return provider && provider->polled && provider->state == PROVIDER_RUNNING &&
           !provider->awaited && provider->config.categories & POLLED_CATEGORIES;
}

static struct polled_thread *thread_of(const struct polled_process *process, uint32_t tid)
{
    return g_hash_table_lookup(process->threads, GUINT_TO_POINTER(tid));
}

static struct polled_thread *add_thread(struct polled_process *process, uint32_t tid, pid_t os_tid)
{
    const struct polled_thread model = {tid,
                                        os_tid,
                                        .was_there = !process->was_listed,
                                        .polled_ns = process->listed_ns,
                                        .switches = -1,
                                        .next_look = UINT64_MAX};
    struct polled_thread *thread = g_memdup2(&model, sizeof model);

    g_hash_table_insert(process->threads, GUINT_TO_POINTER(tid), thread);
    return thread;
}

/* Returns whether one is new whose id we do not know. */
static bool add_buffered_threads(const struct provider *provider)
{
    bool lacks_id = false;

    for (guint i = 0; i < provider->buffers->len; i++) {
        struct thread_buffer *buffer = provider_buffer(provider, i)->memory;
        const uint32_t tid = buffer->writer.tid, serial = buffer->writer.thread_serial;
        struct polled_thread *thread = thread_of(provider->polled, tid);
        if (tid == 0 || (thread && thread->buffer && (int32_t)(thread->serial - serial) >= 0))
            continue;
        if (!thread || thread->buffer)
            thread = add_thread(provider->polled, tid, provider->is_nested ? 0 : (pid_t)tid);
        thread->buffer = buffer;
        thread->serial = serial;
        lacks_id |= !thread->os_tid;
    }
    return lacks_id;
}

/* A process that joins late may have threads that run no hook from then on. */
static void add_listed_threads(const struct provider *provider)
{
    g_autoptr(GArray) os_tids = procfs_threads(provider->pid);

    for (guint i = 0; i < os_tids->len; i++) {
        const pid_t os_tid = g_array_index(os_tids, pid_t, i);
        const uint32_t tid =
            polled_thread_id(provider, provider->is_nested ? procfs_own_pid(os_tid) : os_tid);
        struct polled_thread *thread = thread_of(provider->polled, tid);
        if (!thread && provider->is_late) {
            g_autofree char *name = procfs_read_thread(provider->pid, os_tid, "comm");
            thread = add_thread(provider->polled, tid, os_tid);
            g_strlcpy(thread->name, name ? g_strchomp(name) : "", sizeof thread->name);
        }
        if (thread)
            thread->os_tid = os_tid;
    }
}

static gboolean forget_if_replaced(void *tid, void *value, void *process)
{
    const struct polled_thread *thread = value;

    (void)tid;
    if (!thread->buffer || (thread->buffer->writer.tid == thread->tid &&
                            thread->buffer->writer.thread_serial == thread->serial))
        return false;
    poll_log_end_thread(process, thread->tid);
    return true;
}

static void list_threads(struct wait_poller *poller, const struct provider *provider)
{
    struct polled_process *process = provider->polled;
    GHashTableIter threads;
    void *value;

    g_hash_table_foreach_remove(process->threads, forget_if_replaced, provider->process);
    if (add_buffered_threads(provider) || (provider->is_late && !process->was_listed))
        add_listed_threads(provider);
    process->was_listed = true;
    process->listed_ns = clock_ns(CLOCK_MONOTONIC);
    for (g_hash_table_iter_init(&threads, process->threads);
         g_hash_table_iter_next(&threads, NULL, &value);) {
        const struct polled_thread *thread = value;
        if (thread->os_tid && !thread->is_gone)
            g_array_append_vals(poller->due, &(struct due_thread){provider->pid, thread->tid}, 1);
    }
}

/* Returns whether there is any process to poll. */
static bool begin_round(struct wait_poller *poller)
{
    GHashTableIter providers;
    bool has_any = false;
    void *value;

    g_array_set_size(poller->due, 0);
    for (g_hash_table_iter_init(&providers, poller->context.providers);
         g_hash_table_iter_next(&providers, NULL, &value);) {
        const struct provider *provider = value;
        has_any |= provider->polled && provider->config.categories & POLLED_CATEGORIES;
        if (is_polled(provider))
            list_threads(poller, provider);
    }
    return has_any;
}

static void poll_next(struct wait_poller *poller, bool only_if_new)
{
    const struct due_thread due =
        g_array_index(poller->due, struct due_thread, poller->due->len - 1);
    const struct provider *provider =
        g_hash_table_lookup(poller->context.providers, GINT_TO_POINTER(due.pid));
    struct polled_thread *thread =
        is_polled(provider) ? thread_of(provider->polled, due.tid) : NULL;

    g_array_set_size(poller->due, poller->due->len - 1);
    if (!thread || (only_if_new && thread->was_polled))
        return;
    if (!poller->context.finder)
        poller->context.finder = wait_finder_new(poller->recording, false);
    if (provider->polled->has_new_code)
        wait_finder_forget_code(poller->context.finder, provider->pid);
    provider->polled->has_new_code = false;
    polled_thread_poll(thread, provider, &poller->context);
}

/* A flight recorder runs for weeks, and its manager is to be nearly idle. */
static guint pause_ms(const struct wait_poller *poller, uint64_t worked_ns)
{
    const bool is_circular = recording_settings(poller->recording)->mode == MODE_CIRCULAR;

    return poll_pause_ms(worked_ns * PAUSE_FOR_EACH_NS_WORKED) *
           (is_circular ? CIRCULAR_SLOWDOWN : 1);
}

static gboolean on_timer(void *context)
{
    struct wait_poller *poller = context;
    const uint64_t began = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t worked = 0;

    poller->timer = 0;
    if (poller->due->len == 0 && !begin_round(poller))
        return G_SOURCE_REMOVE;
    for (; poller->due->len > 0 && worked < PART_NS;
         worked = clock_ns(CLOCK_THREAD_CPUTIME_ID) - began)
        poll_next(poller, false);
    poller->timer = g_timeout_add(pause_ms(poller, worked), on_timer, poller);
    return G_SOURCE_REMOVE;
}

void wait_poller_follow(struct wait_poller *poller, struct provider *provider)
{
    const uint32_t interval = provider->config.interval;

    if (!(provider->config.categories & POLLED_CATEGORIES) ||
        (provider->polled && provider->polled->interval == interval))
        return;
    /* Threads that were there before the interval may be blocked already. */
    const bool is_urgent = provider->state == PROVIDER_RUNNING;
    const struct polled_process process = {interval,
                                           g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                           clock_ns(CLOCK_MONOTONIC), .has_new_code = true};
    g_clear_pointer(&provider->polled, polled_process_free);
    provider->polled = g_memdup2(&process, sizeof process);
    if (is_urgent)
        g_clear_handle_id(&poller->timer, g_source_remove);
    if (!poller->timer)
        poller->timer = g_timeout_add(is_urgent ? 0 : poll_pause_ms(0), on_timer, poller);
}

pid_t wait_poller_ptracer(const struct wait_poller *poller, const struct provider *provider)
{
    return poller->needs_permission && !provider->is_nested ? getpid() : 0;
}

void wait_poller_catch_up(struct wait_poller *poller)
{
    begin_round(poller);
    while (poller->due->len > 0)
        poll_next(poller, true);
}

void wait_poller_see_request(const struct provider *provider, uint32_t tid, enum request_kind kind)
{
    if (!provider->polled)
        return;
    struct polled_thread *thread =
        thread_of(provider->polled, polled_thread_id(provider, (pid_t)tid));

    if (thread)
        polled_thread_end_wait(thread, provider);
    provider->polled->has_new_code |= kind == REQUEST_MODULE_LOAD || kind == REQUEST_MODULE_UNLOAD;
}

void wait_poller_record_unbuffered_threads(const struct provider *provider)
{
    GHashTableIter threads;
    void *value;

    if (!provider->polled || !provider->is_late ||
        provider->polled->interval != recording_intervals(provider->process->recording)->latest)
        return;
    add_buffered_threads(provider);
    for (g_hash_table_iter_init(&threads, provider->polled->threads);
         g_hash_table_iter_next(&threads, NULL, &value);) {
        const struct polled_thread *thread = value;
        if (!thread->buffer && thread->was_polled)
            idle_thread_record_unbuffered(provider->process, thread->tid, thread->name,
                                          provider->ended_ns);
    }
}

void wait_poller_forget(struct wait_poller *poller, struct provider *provider)
{
    g_clear_pointer(&provider->polled, polled_process_free);
    if (poller->context.finder)
        wait_finder_forget_code(poller->context.finder, provider->pid);
}
