#include "manager/waits/poll_log.h"

#include "manager/util/locked.h"

/* The limit for each process. Polling one thread takes more than a minute to find so many. */
enum { MAX_ENDED_WAITS = 1 << 13 };

struct first_poll {
    uint32_t interval;
    uint64_t time;
};

struct thread {
    uint32_t tid;
    GSList *first_polls; /* the latest first; a ring is read only after all its intervals */
    uint64_t awaited_time, awaited_pid;
    uint64_t counted_ns[OFF_CPU_KINDS];
    GQueue waits; /* of struct entry, oldest first */
    bool has_ended;
};

struct entry {
    struct logged_wait logged;
    struct thread *thread;
    GList in_thread, in_ended; /* the second has no data while the wait goes on */
};

struct poll_log {
    GMutex lock;
    GHashTable *threads;
    GQueue ended;        /* of struct entry, in the order of their ends */
    _Atomic guint waits; /* so that decoding takes no lock while there are none */
};

static void thread_free(void *pointer)
{
    struct thread *thread = pointer;

    for (GList *link; (link = g_queue_pop_head_link(&thread->waits));)
        g_free(link->data);
    g_slist_free_full(thread->first_polls, g_free);
    g_free(thread);
}

static void *poll_log_new(struct process_state *process, struct process_state *parent)
{
    (void)process, (void)parent;
    struct poll_log *log = g_new0(struct poll_log, 1);

    log->threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free);
    return log;
}

static void poll_log_free(void *state)
{
    struct poll_log *log = state;

    g_hash_table_unref(log->threads);
    g_free(log);
}

static struct poll_log *log_of(const struct process_state *process)
{
    return process->families[FAMILY_POLLED_WAITS];
}

static struct thread *find_thread(const struct poll_log *log, uint32_t tid)
{
    return g_hash_table_lookup(log->threads, GUINT_TO_POINTER(tid));
}

static struct thread *find_or_add_thread(struct poll_log *log, uint32_t tid)
{
    struct thread *thread = find_thread(log, tid);

    if (!thread)
        g_hash_table_insert(log->threads, GUINT_TO_POINTER(tid), thread = g_new0(struct thread, 1));
    thread->tid = tid;
    thread->has_ended = false;
    return thread;
}

static void forget_if_done(struct poll_log *log, const struct thread *thread)
{
    if (thread->has_ended && thread->waits.length == 0)
        g_hash_table_remove(log->threads, GUINT_TO_POINTER(thread->tid));
}

static void remove_entry(struct poll_log *log, struct entry *entry)
{
    g_queue_unlink(&entry->thread->waits, &entry->in_thread);
    if (entry->in_ended.data)
        g_queue_unlink(&log->ended, &entry->in_ended);
    log->waits--;
    forget_if_done(log, entry->thread);
    g_free(entry);
}

void poll_log_add_thread(struct process_state *process, uint32_t tid, uint32_t interval,
                         uint64_t time)
{
    struct poll_log *log = log_of(process);
    LOCKED(&log->lock);
    struct thread *thread = find_or_add_thread(log, tid);
    const struct first_poll poll = {interval, time};

    thread->first_polls = g_slist_prepend(thread->first_polls, g_memdup2(&poll, sizeof poll));
}

void poll_log_end_thread(struct process_state *process, uint32_t tid)
{
    struct poll_log *log = log_of(process);
    LOCKED(&log->lock);
    struct thread *thread = find_thread(log, tid);

    if (thread) {
        thread->has_ended = true;
        forget_if_done(log, thread);
    }
}

uint64_t poll_log_first_poll(struct process_state *process, uint32_t tid, uint32_t interval)
{
    struct poll_log *log = log_of(process);
    LOCKED(&log->lock);
    const struct thread *thread = find_thread(log, tid);

    for (const GSList *link = thread ? thread->first_polls : NULL; link; link = link->next) {
        const struct first_poll *poll = link->data;
        if (poll->interval <= interval)
            return poll->interval == interval ? poll->time : 0;
    }
    return 0;
}

void poll_log_begin_wait(struct process_state *process, uint32_t tid,
                         const struct logged_wait *wait)
{
    struct poll_log *log = log_of(process);
    LOCKED(&log->lock);
    struct entry *entry = g_new(struct entry, 1);

    *entry = (struct entry){*wait, find_or_add_thread(log, tid), .in_thread.data = entry};
    g_queue_push_tail_link(&entry->thread->waits, &entry->in_thread);
    log->waits++;
}

static struct entry *open_entry(const struct poll_log *log, uint32_t tid)
{
    struct thread *thread = find_thread(log, tid);
    struct entry *entry = thread ? g_queue_peek_tail(&thread->waits) : NULL;

    return entry && entry->logged.end == STILL_WAITING ? entry : NULL;
}

void poll_log_confirm_wait(struct process_state *process, uint32_t tid, uint64_t time, pid_t owner)
{
    struct poll_log *log = log_of(process);
    LOCKED(&log->lock);
    struct entry *entry = open_entry(log, tid);

    if (!entry)
        return;
    entry->logged.last_seen = time;
    entry->logged.wait.owner = owner;
}

static void give_up_oldest(struct poll_log *log, struct recording *recording)
{
    struct entry *entry = g_queue_peek_head(&log->ended);
    const struct logged_wait *logged = &entry->logged;

    if (recording_settings(recording)->mode != MODE_CIRCULAR) {
        polled_wait_count(recording, &logged->wait, logged->end - logged->start);
        entry->thread->counted_ns[off_cpu_kind_of(logged->wait.awaits)] +=
            logged->end - logged->start;
    }
    remove_entry(log, entry);
}

void poll_log_end_wait(struct process_state *process, uint32_t tid, uint64_t end)
{
    struct poll_log *log = log_of(process);
    LOCKED(&log->lock);
    struct entry *entry = open_entry(log, tid);

    if (!entry)
        return;
    entry->logged.end = MAX(end, entry->logged.last_seen);
    entry->in_ended.data = entry;
    g_queue_push_tail_link(&log->ended, &entry->in_ended);
    if (log->ended.length > MAX_ENDED_WAITS)
        give_up_oldest(log, process->recording);
}

void poll_log_set_awaited(struct process_state *process, uint32_t tid, uint64_t time, uint64_t pid)
{
    struct poll_log *log = log_of(process);
    LOCKED(&log->lock);
    struct thread *thread = find_or_add_thread(log, tid);

    thread->awaited_time = time;
    thread->awaited_pid = pid;
}

uint64_t poll_log_awaited(struct process_state *process, uint32_t tid, uint64_t since)
{
    struct poll_log *log = log_of(process);
    LOCKED(&log->lock);
    const struct thread *thread = find_thread(log, tid);

    return thread && thread->awaited_time >= since ? thread->awaited_pid : 0;
}

static struct entry *oldest_entry(const struct poll_log *log, uint32_t tid)
{
    struct thread *thread = find_thread(log, tid);

    return thread ? g_queue_peek_head(&thread->waits) : NULL;
}

uint64_t poll_log_next_wait(struct process_state *process, uint32_t tid)
{
    struct poll_log *log = log_of(process);

    if (log->waits == 0)
        return UINT64_MAX;
    LOCKED(&log->lock);
    const struct entry *entry = oldest_entry(log, tid);
    return entry ? entry->logged.first_seen : UINT64_MAX;
}

bool poll_log_take_wait(struct process_state *process, uint32_t tid, uint64_t time,
                        struct logged_wait *wait)
{
    struct poll_log *log = log_of(process);

    if (log->waits == 0)
        return false;
    LOCKED(&log->lock);
    struct entry *entry = oldest_entry(log, tid);
    if (!entry || entry->logged.first_seen > time)
        return false;
    *wait = entry->logged;
    memcpy(wait->counted_ns, entry->thread->counted_ns, sizeof wait->counted_ns);
    memset(entry->thread->counted_ns, 0, sizeof wait->counted_ns);
    remove_entry(log, entry);
    return true;
}

const struct event_family POLLED_WAIT_FAMILY = {
    .process_create = poll_log_new,
    .process_destroy = poll_log_free,
};
