#include "manager/observe/missed_threads.h"

#include "manager/cpu/cpu_samples.h"
#include "manager/observe/thread_time.h"

struct known {
    struct recording *recording;
    uint32_t *last_provider_id;
    GHashTable *processes, *tracks; /* by the kernel's ids; each holds references */
};

static void index_tracks(const struct known *known)
{
    g_autoptr(GPtrArray) tracks = thread_table_tracks(recording_threads(known->recording));

    /* Backwards, since the first have the latest image of each process. */
    for (guint i = tracks->len; i-- > 0;) {
        struct track *track = tracks->pdata[i];
        g_hash_table_insert(known->processes, GUINT_TO_POINTER(track->process->os_pid),
                            process_info_ref(track->process));
        g_hash_table_insert(known->tracks, GUINT_TO_POINTER(track->os_tid), track_ref(track));
    }
}

static struct process_info *add_process(const struct known *known, const struct logged_task *task)
{
    struct process_info *process = process_info_new(++*known->last_provider_id);

    process->os_pid = task->pid;
    process->pid = trace_ids_take(recording_ids(known->recording), task->pid);
    process->is_observed = true;
    g_strlcpy(process->name, task->name, sizeof process->name);
    g_hash_table_insert(known->processes, GUINT_TO_POINTER(task->pid), process);
    return process;
}

static void add_track(const struct known *known, struct process_info *process, uint64_t tid,
                      const struct logged_task *task)
{
    struct track *track = track_new(process, tid);

    track->os_tid = task->tid;
    track->began = MAX(task->began, recording_start_time(known->recording));
    track->time = MAX(task->ended ? task->ended : recording_now(known->recording), track->began);
    track_set_name(track, task->name);
    thread_time_split(known->recording, track, false);
    recording_end_track(known->recording, track);
    track_unref(track);
}

/* The last track of a thread gives it its name. A process that was polled between its fork and its
 * exec still has its parent's. */
static void rename_thread(const struct known *known, const struct track *track,
                          struct logged_task task)
{
    struct process_info *process = track->process;

    if (track_is_main_thread(track) && !recording_live(known->recording) &&
        g_str_has_prefix(process->name, track->name))
        g_strlcpy(process->name, task.name, sizeof process->name);
    task.began = task.ended = track->time;
    add_track(known, process, track->tid, &task);
}

/* A traced process tells us of its children. Any other of them is a failed spawn, or has been left
 * out on purpose. */
static bool deserves_row(const struct known *known, const struct logged_task *task)
{
    const struct process_info *parent =
        g_hash_table_lookup(known->processes, GUINT_TO_POINTER(task->parent_pid));

    return recording_settings(known->recording)->children != CHILDREN_OFF && parent &&
           parent->is_observed;
}

static void add_task(const struct known *known, const struct logged_task *task)
{
    struct trace_ids *ids = recording_ids(known->recording);
    const struct track *track = g_hash_table_lookup(known->tracks, GUINT_TO_POINTER(task->tid));
    struct process_info *process =
        g_hash_table_lookup(known->processes, GUINT_TO_POINTER(task->pid));

    if (track && track->process == process && process->is_observed && task->ended && *task->name &&
        strcmp(track->name, task->name) != 0)
        rename_thread(known, track, *task);
    if (trace_ids_is_taken(ids, task->tid))
        return;
    if (task->tid == task->pid && deserves_row(known, task)) {
        process = add_process(known, task);
        add_track(known, process, process->pid, task);
    } else if (process && process->is_observed) {
        add_track(known, process, trace_ids_take(ids, task->tid), task);
    }
}

void missed_threads_add(struct recording *recording, uint32_t *last_provider_id)
{
    g_autoptr(GArray) tasks = task_log_list(cpu_samples_tasks(cpu_samples_of(recording)));

    if (tasks->len == 0)
        return;
    g_autoptr(GHashTable) processes =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)process_info_unref);
    g_autoptr(GHashTable) tracks = g_hash_table_new_full(NULL, NULL, NULL, track_unref);
    const struct known known = {recording, last_provider_id, processes, tracks};

    index_tracks(&known);
    for (guint i = 0; i < tasks->len; i++)
        add_task(&known, &g_array_index(tasks, struct logged_task, i));
}
