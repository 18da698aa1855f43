#include "manager/observe/observer.h"

#include <sys/wait.h>

#include "manager/cpu/cpu_samples.h"
#include "manager/observe/missed_threads.h"
#include "manager/observe/observed_process.h"
#include "manager/observe/poll_pace.h"
#include "manager/sched/scheduling.h"
#include "manager/util/procfs.h"
#include "protocol/categories.h"
#include "support/format_number.h"

enum {
    /* A round is done in parts, since traced processes may be waiting for the main thread. */
    PART_NS = 2 * NS_PER_MS,
    PAUSE_FOR_EACH_NS_WORKED = 9,
};

struct target {
    struct process_info *info;
    GHashTable *thread_ids;
    struct observed_process *process; /* NULL while nothing is recorded */
};

struct observer {
    struct observer_host host;
    struct wait_finder *finder; /* NULL until needed */
    GHashTable *targets;        /* by pid */
    GHashTable *left_out;       /* the pids of children that were there before */
    GQueue due;                 /* the pids that this round has yet to finish */
    bool is_recording, is_finished, has_listed_next;
    uint32_t categories;
    guint timer;
    uint64_t rounds, round_began_ns, all_rounds_ns;
};

static void target_free(void *pointer)
{
    struct target *target = pointer;

    process_info_unref(target->info);
    g_hash_table_unref(target->thread_ids);
    g_free(target);
}

struct observer *observer_new(const struct observer_host *host)
{
    const struct observer observer = {*host, NULL,
                                      g_hash_table_new_full(NULL, NULL, NULL, target_free),
                                      g_hash_table_new(NULL, NULL)};

    return g_memdup2(&observer, sizeof observer);
}

void observer_free(struct observer *observer)
{
    observer_stop(observer);
    g_hash_table_unref(observer->targets);
    g_hash_table_unref(observer->left_out);
    g_clear_pointer(&observer->finder, wait_finder_free);
    g_free(observer);
}

static struct target *target_of(const struct observer *observer, pid_t pid)
{
    return g_hash_table_lookup(observer->targets, GINT_TO_POINTER(pid));
}

static void add_new_process(struct observer *observer, pid_t pid)
{
    struct process_info *info = process_info_new(++*observer->host.last_provider_id);

    info->os_pid = (uint32_t)pid;
    info->pid = trace_ids_take(recording_ids(observer->host.recording), info->os_pid);
    observer_add(observer, info);
    process_info_unref(info);
}

/* One that has ended stays among its parent's children until it is waited for. */
static void consider_child(struct observer *observer, pid_t pid)
{
    if (target_of(observer, pid) ||
        g_hash_table_contains(observer->host.traced, GINT_TO_POINTER(pid)) ||
        g_hash_table_contains(observer->left_out, GINT_TO_POINTER(pid)))
        return;
    g_auto(GStrv) fields = procfs_stat(pid, pid);
    if (fields && *fields[STAT_STATE] != 'Z' && *fields[STAT_STATE] != 'X')
        add_new_process(observer, pid);
}

static void begin_round(struct observer *observer)
{
    g_autoptr(GList) pids = g_hash_table_get_keys(observer->targets);
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);

    for (const GList *next = pids; next; next = next->next)
        g_queue_push_tail(&observer->due, next->data);
    if (observer->round_began_ns) {
        observer->all_rounds_ns += now - observer->round_began_ns;
        observer->rounds++;
    }
    observer->round_began_ns = now;
}

static void take_step(struct observer *observer)
{
    const struct target *target =
        target_of(observer, GPOINTER_TO_INT(g_queue_peek_head(&observer->due)));
    const bool follows_children =
        recording_settings(observer->host.recording)->children != CHILDREN_OFF;
    g_autoptr(GArray) children = g_array_new(false, false, sizeof(pid_t));

    if (target && !observer->has_listed_next)
        observed_process_begin_round(target->process);
    observer->has_listed_next =
        target && observed_process_poll_thread(target->process, follows_children ? children : NULL);
    if (!observer->has_listed_next)
        g_queue_pop_head(&observer->due);
    for (guint i = 0; i < children->len; i++)
        consider_child(observer, g_array_index(children, pid_t, i));
}

static gboolean on_timer(void *context)
{
    struct observer *observer = context;
    const uint64_t began = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t worked = 0;

    if (observer->due.length == 0)
        begin_round(observer);
    for (; observer->due.length > 0 && worked < PART_NS;
         worked = clock_ns(CLOCK_THREAD_CPUTIME_ID) - began)
        take_step(observer);

    observer->timer =
        g_hash_table_size(observer->targets) > 0
            ? g_timeout_add(poll_pause_ms(worked * PAUSE_FOR_EACH_NS_WORKED), on_timer, observer)
            : 0;
    if (!observer->timer)
        observer->round_began_ns = 0;
    return G_SOURCE_REMOVE;
}

static void follow_with_perf(const struct observer *observer, pid_t pid)
{
    struct recording *recording = observer->host.recording;
    const struct settings *settings = recording_settings(recording);

    if (observer->categories & category_bit(CATEGORY_SCHED))
        scheduling_follow(scheduling_of(recording), pid);
    if (!(observer->categories & category_bit(CATEGORY_CPU)) || settings->sample_hz == 0)
        return;
    cpu_samples_observe(cpu_samples_of(recording), pid);
    if (settings->sampler == SAMPLER_TIMER)
        recording_note(recording,
                       DIAGNOSTIC_WARNING
                       "programs without our library have no samples: they need " SETTING_PREFIX
                       "SAMPLER=perf",
                       0);
}

static void start_target(void *key, void *value, void *context)
{
    struct observer *observer = context;
    struct recording *recording = observer->host.recording;
    struct target *target = value;
    const char *obstacle = observed_process_obstacle(GPOINTER_TO_INT(key));

    if (!observer->finder)
        observer->finder = wait_finder_new(recording, true);
    target->process = observed_process_new(
        recording, observer->finder, target->info, target->thread_ids,
        obstacle ? observer->categories & category_bit(CATEGORY_HEAP) : observer->categories);
    if (obstacle) {
        g_autofree char *note =
            g_strdup_printf(DIAGNOSTIC_WARNING "%s has no samples, scheduling or waits: %s",
                            target->info->name, obstacle);
        recording_note(recording, note, 0);
    } else {
        follow_with_perf(observer, GPOINTER_TO_INT(key));
    }
    recording_mark_used(recording);
    if (!observer->timer)
        observer->timer = g_timeout_add(0, on_timer, observer);
}

void observer_add(struct observer *observer, struct process_info *process)
{
    void *key = GUINT_TO_POINTER(process->os_pid);

    if (observer->is_finished || g_hash_table_contains(observer->targets, key))
        return;
    struct target *target = g_new0(struct target, 1);
    target->info = process_info_ref(process);
    target->thread_ids = g_hash_table_new(NULL, NULL);
    process->is_observed = true;
    g_hash_table_insert(observer->targets, key, target);
    process_watch_add(observer->host.watch, (pid_t)process->os_pid);
    if (observer->is_recording)
        start_target(key, target, observer);
}

void observer_attach(struct observer *observer, pid_t pid)
{
    g_autoptr(GArray) children = procfs_children(pid, 0);

    for (guint i = 0; i < children->len; i++)
        g_hash_table_add(observer->left_out, GINT_TO_POINTER(g_array_index(children, pid_t, i)));
    add_new_process(observer, pid);
}

void observer_end_process(struct observer *observer, pid_t pid, int status)
{
    const struct target *target = target_of(observer, pid);
    const bool was_killed = status != STATUS_UNKNOWN && WIFSIGNALED(status);

    if (target && target->process)
        observed_process_end(target->process,
                             was_killed ? OBSERVATION_PROCESS_KILLED : OBSERVATION_PROCESS_LEFT);
    g_hash_table_remove(observer->targets, GINT_TO_POINTER(pid));
}

struct process_info *observer_hand_over(struct observer *observer, pid_t pid)
{
    const struct target *target = target_of(observer, pid);
    struct process_info *info = target ? process_info_ref(target->info) : NULL;

    observer_end_process(observer, pid, STATUS_UNKNOWN);
    return info;
}

void observer_start(struct observer *observer, uint32_t categories)
{
    observer->is_recording = true;
    observer->categories = categories;
    g_hash_table_foreach(observer->targets, start_target, observer);
}

static void stop_target(void *pid, void *value, void *unused)
{
    struct target *target = value;

    (void)pid, (void)unused;
    if (target->process)
        observed_process_end(g_steal_pointer(&target->process), OBSERVATION_STOPPED);
}

void observer_stop(struct observer *observer)
{
    g_hash_table_foreach(observer->targets, stop_target, NULL);
    g_clear_handle_id(&observer->timer, g_source_remove);
    g_queue_clear(&observer->due);
    observer->is_recording = observer->has_listed_next = false;
    observer->round_began_ns = 0;
}

static void reset_target(void *pid, void *target, void *unused)
{
    (void)pid, (void)unused;
    process_history_reset(((struct target *)target)->info->history);
}

void observer_reset(struct observer *observer)
{
    g_hash_table_foreach(observer->targets, reset_target, NULL);
    observer->rounds = observer->all_rounds_ns = 0;
}

void observer_finish(struct observer *observer)
{
    struct recording *recording = observer->host.recording;

    if (observer->is_finished)
        return;
    observer->is_finished = true;
    observer_stop(observer);
    missed_threads_add(recording, observer->host.last_provider_id);
    if (!observer->finder || !(observer->categories & POLLED_CATEGORIES))
        return;
    g_autofree char *note = g_strconcat(
        "the waits of processes without our library are estimates, from polling their threads",
        observer->rounds > 0 ? " every " : NULL,
        duration_text(observer->all_rounds_ns / MAX(observer->rounds, 1)).text, NULL);
    recording_note(recording, note, 0);
}

void observer_offer_unfinished(struct observer *observer, struct recent_rows *rows, uint64_t now)
{
    GHashTableIter targets;
    void *value;

    g_hash_table_iter_init(&targets, observer->targets);
    while (g_hash_table_iter_next(&targets, NULL, &value)) {
        const struct target *target = value;
        if (target->process)
            observed_process_offer_unfinished(target->process, rows, now);
    }
}
