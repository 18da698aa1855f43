#include "manager/sched/off_cpu_log.h"

enum {
    MAX_INTERVALS = 1 << 18, /* of all threads; past that, each may keep FEW_INTERVALS */
    MAX_THREAD_INTERVALS = 1 << 16,
    FEW_INTERVALS = 64,
    BACKLOG_INTERVALS = 1 << 12, /* of one thread */
    MAX_EXITED = 1 << 13,
    BACKLOG_EXITS = 1 << 10,
};

/* A time off the CPU. It is all blocked or all preempted, unless neighbours were merged into it. */
struct interval {
    uint64_t start, end;
    uint64_t blocked_ns, preempted_ns;
};

struct thread {
    GArray *intervals; /* NULL while there are none */
    guint first;       /* those before it have been taken */
    uint64_t followed_since, exited;
    uint64_t off_since; /* 0 while it runs */
    bool is_followed, is_blocked;
};

struct off_cpu_log {
    GHashTable *threads; /* by the kernel's id, so threads that held it in turn share an entry */
    uint32_t exited[MAX_EXITED]; /* a ring of ids */
    uint64_t exits, intervals;
    bool keeps_latest, has_backlog;
};

static void thread_free(void *pointer)
{
    struct thread *thread = pointer;

    g_clear_pointer(&thread->intervals, g_array_unref);
    g_free(thread);
}

struct off_cpu_log *off_cpu_log_new(bool keeps_latest)
{
    struct off_cpu_log *log = g_new0(struct off_cpu_log, 1);

    log->threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free);
    log->keeps_latest = keeps_latest;
    return log;
}

void off_cpu_log_free(struct off_cpu_log *log)
{
    g_hash_table_unref(log->threads);
    g_free(log);
}

static struct thread *find_thread(const struct off_cpu_log *log, uint32_t tid)
{
    return g_hash_table_lookup(log->threads, GUINT_TO_POINTER(tid));
}

static struct thread *follow_thread(struct off_cpu_log *log, uint32_t tid, uint64_t time)
{
    struct thread *thread = find_thread(log, tid);

    if (!thread) {
        thread = g_new0(struct thread, 1);
        thread->followed_since = time;
        g_hash_table_insert(log->threads, GUINT_TO_POINTER(tid), thread);
    }
    thread->is_followed = true;
    thread->exited = UINT64_MAX;
    return thread;
}

static guint count_of(const struct thread *thread)
{
    return thread->intervals ? thread->intervals->len - thread->first : 0;
}

static struct interval *interval_at(const struct thread *thread, guint index)
{
    return &g_array_index(thread->intervals, struct interval, thread->first + index);
}

/* Moves the intervals to an array that fits them. Of the first `count`, it merges neighbours that
 * lie within `span_ns`. */
static void compact(struct off_cpu_log *log, struct thread *thread, guint count, uint64_t span_ns)
{
    GArray *kept = g_array_new(false, false, sizeof(struct interval));
    struct interval *last = NULL;

    for (guint i = 0; i < count_of(thread); i++) {
        const struct interval *next = interval_at(thread, i);
        if (last && i < count && next->end - last->start <= span_ns) {
            last->end = next->end;
            last->blocked_ns += next->blocked_ns;
            last->preempted_ns += next->preempted_ns;
            log->intervals--;
        } else {
            g_array_append_vals(kept, next, 1);
            last = &g_array_index(kept, struct interval, kept->len - 1);
        }
    }
    g_array_unref(thread->intervals);
    thread->intervals = kept;
    thread->first = 0;
}

/* Leaves about half of them. Any two neighbours that remain span more than the limit. */
static void merge_intervals(struct off_cpu_log *log, struct thread *thread)
{
    const guint count = count_of(thread);
    const uint64_t span_ns = interval_at(thread, count - 1)->end - interval_at(thread, 0)->start;

    if (log->keeps_latest)
        compact(log, thread, count / 2, UINT64_MAX);
    else
        compact(log, thread, count, span_ns / (count / 4));
}

static struct interval open_interval(const struct thread *thread, uint64_t end)
{
    const uint64_t ns = end - thread->off_since;

    return (struct interval){thread->off_since, end, thread->is_blocked ? ns : 0,
                             thread->is_blocked ? 0 : ns};
}

static void end_interval(struct off_cpu_log *log, struct thread *thread, uint64_t time)
{
    if (thread->off_since && time > thread->off_since) {
        const struct interval interval = open_interval(thread, time);
        if (!thread->intervals)
            thread->intervals = g_array_new(false, false, sizeof interval);
        g_array_append_val(thread->intervals, interval);
        const bool is_full = ++log->intervals > MAX_INTERVALS;
        log->has_backlog |= is_full || count_of(thread) % BACKLOG_INTERVALS == 0;
        if (count_of(thread) >= (is_full ? FEW_INTERVALS : MAX_THREAD_INTERVALS))
            merge_intervals(log, thread);
    }
    thread->off_since = 0;
}

/* Nothing says whether a thread has events still to be decoded, so the latest to exit are kept. */
static void add_exit(struct off_cpu_log *log, uint32_t tid)
{
    uint32_t *place = &log->exited[log->exits++ % MAX_EXITED];
    const struct thread *oldest = *place == tid ? NULL : find_thread(log, *place);

    if (oldest && oldest->exited != UINT64_MAX) {
        log->intervals -= count_of(oldest);
        g_hash_table_remove(log->threads, GUINT_TO_POINTER(*place));
    }
    *place = tid;
    log->has_backlog |= log->exits % BACKLOG_EXITS == 0;
}

/* No exit will be seen now, so each thread counts as exited until it is followed again. */
static void stop_following(struct off_cpu_log *log, uint64_t time)
{
    g_autoptr(GList) tids = g_hash_table_get_keys(log->threads);

    for (const GList *tid = tids; tid; tid = tid->next) {
        struct thread *thread = find_thread(log, GPOINTER_TO_UINT(tid->data));
        if (thread && thread->is_followed)
            off_cpu_log_add(log,
                            thread_switch(time, (struct fxt_thread){0, GPOINTER_TO_UINT(tid->data)},
                                          0, SWITCH_EXITED));
    }
}

void off_cpu_log_add(struct off_cpu_log *log, struct thread_switch entry)
{
    if (entry.kind == SWITCH_STOPPED_LOOKING)
        stop_following(log, entry.time);
    if (entry.kind > SWITCH_EXITED)
        return;
    struct thread *thread = follow_thread(log, entry.tid, entry.time);

    if (entry.kind == SWITCH_IN || entry.kind == SWITCH_EXITED) {
        end_interval(log, thread, entry.time);
    } else {
        thread->off_since = entry.time;
        thread->is_blocked = entry.kind != SWITCH_PREEMPTED;
    }
    if (entry.kind == SWITCH_EXITED) {
        thread->exited = entry.time;
        thread->is_followed = false;
        add_exit(log, entry.tid);
    }
}

void off_cpu_log_found(struct off_cpu_log *log, uint32_t tid, uint64_t time, bool is_blocked)
{
    struct thread *thread = find_thread(log, tid);

    if (thread && (thread->is_followed || thread->exited > time))
        return;
    thread = follow_thread(log, tid, time);
    thread->off_since = is_blocked ? time : 0;
    thread->is_blocked = is_blocked;
}

bool off_cpu_log_is_empty(const struct off_cpu_log *log)
{
    return g_hash_table_size(log->threads) == 0;
}

bool off_cpu_log_take_backlog(struct off_cpu_log *log)
{
    const bool had_backlog = log->has_backlog;

    log->has_backlog = false;
    return had_backlog;
}

struct blocked_span off_cpu_log_find_block(const struct off_cpu_log *log, uint32_t tid,
                                           uint64_t time)
{
    const struct thread *thread = find_thread(log, tid);

    for (guint i = 0; thread && i < count_of(thread); i++) {
        const struct interval *interval = interval_at(thread, i);
        if (interval->end < time)
            continue;
        if (interval->start > time || interval->blocked_ns != interval->end - interval->start)
            return (struct blocked_span){0};
        return (struct blocked_span){interval->start, interval->end};
    }
    if (thread && thread->off_since && thread->off_since <= time && thread->is_blocked)
        return (struct blocked_span){thread->off_since, UINT64_MAX};
    return (struct blocked_span){0};
}

/* Cuts off and returns the part before `time`. The sums are divided in proportion. */
static struct interval cut_before(struct interval *rest, uint64_t time)
{
    struct interval part = *rest;

    part.end = CLAMP(time, rest->start, rest->end);
    if (part.end < rest->end) {
        const unsigned __int128 ns = part.end - part.start;
        part.blocked_ns = (uint64_t)(ns * rest->blocked_ns / (rest->end - rest->start));
        part.preempted_ns = (uint64_t)(ns * rest->preempted_ns / (rest->end - rest->start));
    }
    *rest = (struct interval){part.end, rest->end, rest->blocked_ns - part.blocked_ns,
                              rest->preempted_ns - part.preempted_ns};
    return part;
}

static void take_part(struct off_cpu_time *sum, struct interval *interval, uint64_t from,
                      uint64_t to)
{
    cut_before(interval, from);
    const struct interval part = cut_before(interval, to);
    sum->blocked_ns += part.blocked_ns;
    sum->preempted_ns += part.preempted_ns;
}

struct off_cpu_time off_cpu_log_take(struct off_cpu_log *log, uint32_t tid, uint64_t from,
                                     uint64_t to)
{
    struct thread *thread = find_thread(log, tid);

    if (!thread)
        return (struct off_cpu_time){0, 0, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    struct off_cpu_time sum = {0, 0, UINT64_MAX, thread->followed_since, thread->exited};
    for (; count_of(thread) > 0; thread->first++, log->intervals--) {
        struct interval *interval = interval_at(thread, 0);
        take_part(&sum, interval, from, to);
        if (interval->end > to) {
            sum.next = interval->start;
            if (thread->first > count_of(thread) + FEW_INTERVALS)
                compact(log, thread, 0, 0);
            return sum;
        }
    }
    g_clear_pointer(&thread->intervals, g_array_unref);
    thread->first = 0;
    if (thread->off_since && thread->off_since < to) {
        struct interval interval = open_interval(thread, to);
        take_part(&sum, &interval, from, to);
        thread->off_since = to;
    }
    sum.next = thread->off_since ? thread->off_since : UINT64_MAX;
    return sum;
}
