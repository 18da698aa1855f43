#include "manager/perf/perf_follower.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/fatal_calls.h"
#include "manager/util/locked.h"
#include "manager/util/procfs.h"
#include "manager/util/timebase.h"

enum {
    /* A program that has ended by then does not pay for the kernel's setting up of perf. */
    OPENING_DELAY_MS = 8,
    /* A thread that is yet to be attached may start another while we go through the list. */
    MAX_LISTINGS = 4,
    FOLLOWED_BYTES = (1 << TID_BITS) / 8,
};

struct perf_follower {
    const struct perf_source *source;
    void *context;
    GThread *thread; /* NULL until there is someone to follow */
    int doorbell;
    atomic_bool is_active, was_refused, is_opening, is_over;
    bool lacks_privilege; /* only its thread uses this */

    /* Apart from the next lock, so that the main thread does not wait while records are read. */
    GMutex orders_lock;
    GQueue pending_pids;
    bool wants_stop;

    GMutex lock;              /* also held for each call of the source but `describe` */
    struct perf_rings *rings; /* NULL until they are open */
    uint8_t *followed;        /* a bit for each thread id */
};

struct perf_follower *perf_follower_new(const struct perf_source *source, void *context)
{
    struct perf_follower *follower = g_new0(struct perf_follower, 1);

    follower->source = source;
    follower->context = context;
    return follower;
}

void perf_follower_free(struct perf_follower *follower)
{
    follower->is_over = true;
    if (follower->thread) {
        eventfd_write(follower->doorbell, 1);
        g_thread_join(follower->thread);
        close(follower->doorbell);
    }
    g_clear_pointer(&follower->rings, perf_rings_close);
    g_queue_clear(&follower->pending_pids);
    g_free(follower->followed);
    g_free(follower);
}

/* Returns whether it was followed before. */
static bool set_followed(struct perf_follower *follower, uint32_t tid, bool is_followed)
{
    uint8_t *byte = &follower->followed[(tid & TID_MASK) / 8];
    const uint8_t bit = (uint8_t)(1 << (tid & 7));
    const bool was_followed = *byte & bit;

    *byte = is_followed ? *byte | bit : *byte & (uint8_t)~bit;
    return was_followed;
}

static void deliver(void *argument, const struct perf_record *record)
{
    struct perf_follower *follower = argument;
    const uint32_t type = record->header->type;

    if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT)
        set_followed(follower, ((const struct perf_task *)(record->header + 1))->tid,
                     type == PERF_RECORD_FORK);
    follower->source->on_record(follower->context, record);
}

/* The lock must be held. */
static void read_rings(struct perf_follower *follower)
{
    if (!follower->rings || follower->is_over)
        return;
    const uint64_t lost = perf_rings_read(follower->rings, deliver, follower);
    if (lost > 0)
        follower->source->on_lost(follower->context, lost);
}

static const char *advice_on(int error)
{
    g_autofree char *status = procfs_read(getpid(), "status");

    if ((error == EPERM || error == ENOSYS) && MAY_CALL(perf_event_open) &&
        procfs_status_number(status, "Seccomp") > 0)
        return " (a seccomp filter may forbid it)";
    return error == ENOMEM ? " (raise ulimit -l)" : error == EMFILE ? " (raise ulimit -Hn)" : "";
}

/* The lock must be held. */
static void explain_refusal(struct perf_follower *follower, int error, bool affects_all)
{
    g_autofree char *cause = g_strdup_printf(
        "perf_event_open: %s%s",
        MAY_CALL(perf_event_open) ? g_strerror(error) : "a seccomp filter forbids it",
        advice_on(error));

    if (!follower->is_over)
        follower->source->on_refusal(follower->context, error, cause, affects_all);
}

static bool claim_thread(struct perf_follower *follower, pid_t tid)
{
    LOCKED(&follower->lock);

    read_rings(follower);
    return !follower->is_over && !set_followed(follower, (uint32_t)tid, true);
}

static int open_events(struct perf_follower *follower, pid_t tid)
{
    struct perf_event_attr event = {0};

    follower->source->describe(follower->context, &event, perf_rings_size(follower->rings),
                               !follower->lacks_privilege);
    return perf_rings_attach(follower->rings, &event, tid);
}

static void attach_thread(struct perf_follower *follower, pid_t pid, pid_t tid)
{
    const uint64_t time = clock_ns(CLOCK_MONOTONIC);
    int error = open_events(follower, tid);

    if (error == EACCES && !follower->lacks_privilege) {
        follower->lacks_privilege = true;
        error = open_events(follower, tid);
    }
    LOCKED(&follower->lock);
    if (error == ESRCH)
        set_followed(follower, (uint32_t)tid, false);
    else if (error)
        explain_refusal(follower, error, false);
    else if (follower->source->on_attach && !follower->is_over)
        follower->source->on_attach(follower->context, pid, tid, time);
}

/* Returns whether it found any that were not followed yet. */
static bool attach_threads(struct perf_follower *follower, pid_t pid)
{
    g_autoptr(GArray) tids = procfs_threads(pid);
    bool found = false;

    for (guint i = 0; i < tids->len; i++) {
        if (claim_thread(follower, g_array_index(tids, pid_t, i))) {
            attach_thread(follower, pid, g_array_index(tids, pid_t, i));
            found = true;
        }
    }
    return found;
}

/* Returns the next process to follow, or 0. */
static pid_t take_orders(struct perf_follower *follower, bool *wants_stop)
{
    LOCKED(&follower->orders_lock);

    *wants_stop = follower->wants_stop;
    follower->wants_stop = false;
    return GPOINTER_TO_INT(g_queue_pop_head(&follower->pending_pids));
}

static pid_t catch_up(struct perf_follower *follower)
{
    LOCKED(&follower->lock);
    bool wants_stop;
    const pid_t pid = take_orders(follower, &wants_stop);

    if (wants_stop)
        perf_rings_detach(follower->rings, true);
    read_rings(follower);
    if (wants_stop)
        memset(follower->followed, 0, FOLLOWED_BYTES);
    if (wants_stop && follower->source->on_stop && !follower->is_over)
        follower->source->on_stop(follower->context);
    return pid;
}

static bool open_rings(struct perf_follower *follower)
{
    const gint64 opening_time = g_get_monotonic_time() + OPENING_DELAY_MS * 1000;
    eventfd_t doorbell_count;

    for (gint64 left; !follower->is_over && (left = opening_time - g_get_monotonic_time()) > 0;)
        if (poll(&(struct pollfd){follower->doorbell, POLLIN}, 1, (int)(left / 1000) + 1) > 0)
            eventfd_read(follower->doorbell, &doorbell_count);

    /* In this order, so that whoever ends the recording either prevents the call or sees it. */
    follower->is_opening = true;
    struct perf_rings *rings =
        follower->is_over ? NULL : perf_rings_open(follower->source->ring_sizes);
    const int error = errno;
    follower->is_opening = false;

    LOCKED(&follower->lock);
    follower->rings = rings;
    follower->followed = g_malloc0(FOLLOWED_BYTES);
    follower->was_refused = !rings;
    if (!rings)
        explain_refusal(follower, error, true);
    return rings;
}

static void *follow(void *argument)
{
    struct perf_follower *follower = argument;
    eventfd_t doorbell_count;

    if (!open_rings(follower))
        return NULL;
    while (!follower->is_over) {
        const pid_t pid = catch_up(follower);
        for (int i = 0; pid && i < MAX_LISTINGS && attach_threads(follower, pid); i++)
            continue;
        if (pid)
            continue;
        perf_rings_detach(follower->rings, false);
        perf_rings_wait(follower->rings, follower->doorbell);
        eventfd_read(follower->doorbell, &doorbell_count);
    }
    return NULL;
}

void perf_follower_add(struct perf_follower *follower, pid_t pid)
{
    LOCKED(&follower->orders_lock);

    if (follower->was_refused)
        return;
    g_queue_push_tail(&follower->pending_pids, GINT_TO_POINTER(pid));
    if (follower->thread)
        eventfd_write(follower->doorbell, 1);
    else if ((follower->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) >= 0)
        follower->thread =
            g_thread_new(permitted_thread_name(follower->source->thread_name), follow, follower);
    follower->is_active = follower->thread;
}

void perf_follower_stop(struct perf_follower *follower)
{
    LOCKED(&follower->orders_lock);

    g_queue_clear(&follower->pending_pids);
    follower->wants_stop = follower->thread;
    if (follower->thread)
        eventfd_write(follower->doorbell, 1);
}

void perf_follower_read(struct perf_follower *follower)
{
    LOCKED(&follower->lock);

    read_rings(follower);
}

bool perf_follower_is_active(const struct perf_follower *follower)
{
    return follower->is_active && !follower->was_refused;
}

bool perf_follower_delays_exit(const struct perf_follower *follower)
{
    return follower->is_opening;
}

void perf_follower_before_fork(struct perf_follower *follower)
{
    g_mutex_lock(&follower->lock);
    read_rings(follower);
}

void perf_follower_after_fork(struct perf_follower *follower, bool is_copy)
{
    if (is_copy)
        follower->rings = NULL; /* the kernel does not copy their memory */
    g_mutex_unlock(&follower->lock);
}

bool perf_follower_finish(struct perf_follower *follower)
{
    LOCKED(&follower->lock);

    read_rings(follower);
    follower->is_over = true;
    return !follower->rings || perf_rings_cover_all_cpus(follower->rings);
}
