#include "manager/state/process_threads.h"

#include <string.h>

#include "manager/util/locked.h"

struct known_thread {
    uint32_t serial;
    uint32_t trace_id; /* 0 until it has had a track */
    bool is_counted, was_renamed;
    char name[THREAD_NAME_BYTES];
};

struct process_threads {
    struct process_info *process;
    struct trace_ids *ids;
    GMutex lock;
    GHashTable *by_os_tid; /* of struct known_thread: the latest to have each id */
};

struct process_threads *process_threads_new(struct process_info *process, struct trace_ids *ids)
{
    struct process_threads *threads = g_new0(struct process_threads, 1);

    threads->process = process;
    threads->ids = ids;
    threads->by_os_tid = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return threads;
}

void process_threads_free(struct process_threads *threads)
{
    g_hash_table_unref(threads->by_os_tid);
    g_free(threads);
}

static void reset_thread(void *os_tid, void *thread, void *unused)
{
    (void)os_tid, (void)unused;
    ((struct known_thread *)thread)->is_counted = false;
}

void process_threads_reset(struct process_threads *threads)
{
    LOCKED(&threads->lock);
    g_hash_table_foreach(threads->by_os_tid, reset_thread, NULL);
}

static struct known_thread *latest_with(const struct process_threads *threads, uint32_t os_tid)
{
    return g_hash_table_lookup(threads->by_os_tid, GUINT_TO_POINTER(os_tid));
}

/* Buffers are read in any order. Returns NULL if a later thread has the id already. */
static struct known_thread *find_or_add(struct process_threads *threads, uint32_t os_tid,
                                        uint32_t serial)
{
    struct known_thread *thread = latest_with(threads, os_tid);

    if (thread && (int32_t)(thread->serial - serial) >= 0)
        return thread->serial == serial ? thread : NULL;
    thread = g_new0(struct known_thread, 1);
    thread->serial = serial;
    g_hash_table_insert(threads->by_os_tid, GUINT_TO_POINTER(os_tid), thread);
    return thread;
}

struct track *process_threads_new_track(struct process_threads *threads, uint32_t os_tid,
                                        uint32_t serial)
{
    LOCKED(&threads->lock);
    struct known_thread superseded = {0}, *thread = find_or_add(threads, os_tid, serial);

    thread = thread ? thread : &superseded;
    if (!thread->trace_id)
        thread->trace_id = os_tid == threads->process->os_pid
                               ? (uint32_t)threads->process->pid
                               : trace_ids_take(threads->ids, os_tid);
    struct track *track = track_new(threads->process, thread->trace_id);
    track->os_tid = os_tid;
    track->thread_serial = serial;
    track->is_continuation = thread->is_counted;
    thread->is_counted = true;
    return track;
}

void process_threads_forget(struct process_threads *threads, uint32_t os_tid, uint32_t serial)
{
    LOCKED(&threads->lock);
    const struct known_thread *thread = latest_with(threads, os_tid);

    if (thread && thread->serial == serial)
        g_hash_table_remove(threads->by_os_tid, GUINT_TO_POINTER(os_tid));
}

uint64_t process_threads_trace_id(struct process_threads *threads, uint32_t os_tid)
{
    LOCKED(&threads->lock);
    const struct known_thread *thread = latest_with(threads, os_tid);

    return thread && thread->trace_id ? thread->trace_id : os_tid;
}

void process_threads_rename(struct process_threads *threads, uint32_t os_tid, uint32_t serial,
                            const char name[THREAD_NAME_BYTES])
{
    LOCKED(&threads->lock);
    struct known_thread *thread = find_or_add(threads, os_tid, serial);

    if (!thread)
        return;
    thread->was_renamed = true;
    memcpy(thread->name, name, sizeof thread->name);
}

void process_threads_name_track(struct process_threads *threads, struct track *track)
{
    LOCKED(&threads->lock);
    const struct known_thread *thread = latest_with(threads, track->os_tid);

    if (thread && thread->serial == track->thread_serial && thread->was_renamed &&
        !track->has_last_name)
        track_set_name(track, thread->name);
}
