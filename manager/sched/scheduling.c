#include "manager/sched/scheduling.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/fatal_calls.h"
#include "manager/sched/perf_events.h"
#include "manager/state/coverage.h"
#include "manager/util/locked.h"
#include "manager/util/procfs.h"
#include "manager/util/timebase.h"

enum {
    SHARE_PER_THOUSAND = 80,
    MAX_SWITCHES = 4 << 20,
    /* A program that has ended by then does not pay for the kernel's setting up of perf. */
    OPENING_DELAY_MS = 8,
    /* A thread that is yet to be attached may start another while we go through the list. */
    MAX_LISTINGS = 4,
    SHORTEST_STALL_NS = 20000,
};

struct scheduling {
    struct diagnostics *diagnostics;
    GThread *thread; /* NULL until there is someone to follow */
    int doorbell;
    atomic_bool is_opening, is_over;

    GMutex lock;
    struct perf_events *rings; /* NULL until they are open */
    struct switch_log log;
    GQueue pending_pids; /* pids */
    GArray *exits;       /* the thread ids that ended in the records being read */
    uint8_t *followed;   /* a bit for each thread id */
    bool wants_stop;
};

static void *scheduling_new(struct recording *recording)
{
    const struct settings *settings = recording_settings(recording);
    struct scheduling *scheduling = g_new0(struct scheduling, 1);

    scheduling->diagnostics = recording_diagnostics(recording);
    scheduling->exits = g_array_new(false, false, sizeof(pid_t));
    switch_log_init(&scheduling->log,
                    MIN(settings->budget / 1000 * SHARE_PER_THOUSAND, MAX_SWITCHES),
                    settings->mode == MODE_CIRCULAR, recording_ids(recording));
    return scheduling;
}

static void scheduling_free(void *state)
{
    struct scheduling *scheduling = state;

    scheduling->is_over = true;
    if (scheduling->thread) {
        eventfd_write(scheduling->doorbell, 1);
        g_thread_join(scheduling->thread);
        close(scheduling->doorbell);
    }
    g_clear_pointer(&scheduling->rings, perf_events_close);
    switch_log_clear(&scheduling->log);
    g_queue_clear(&scheduling->pending_pids);
    g_array_unref(scheduling->exits);
    g_free(scheduling->followed);
    g_free(scheduling);
}

/* Returns whether it was followed before. */
static bool set_followed(struct scheduling *scheduling, pid_t tid, bool is_followed)
{
    uint8_t *byte = &scheduling->followed[(tid & TID_MASK) / 8];
    const uint8_t bit = (uint8_t)(1 << (tid & 7));
    const bool was_followed = *byte & bit;

    *byte = is_followed ? *byte | bit : *byte & (uint8_t)~bit;
    return was_followed;
}

static void on_new_thread(void *scheduling, pid_t tid)
{
    set_followed(scheduling, tid, true);
}

static void on_switch(void *context, struct thread_switch entry)
{
    struct scheduling *scheduling = context;

    if (entry.kind == SWITCH_EXITED)
        g_array_append_vals(scheduling->exits, &(pid_t){(pid_t)entry.tid}, 1);
    switch_log_add(&scheduling->log, entry);
}

/* The lock must be held. Exits are applied last, since a thread's start may be in a ring that is
 * read later. */
static void read_rings(struct scheduling *scheduling)
{
    if (!scheduling->rings || scheduling->is_over)
        return;
    const uint64_t lost = perf_events_read(
        scheduling->rings, &(struct perf_reader){on_switch, on_new_thread, scheduling});

    for (guint i = 0; i < scheduling->exits->len; i++)
        set_followed(scheduling, g_array_index(scheduling->exits, pid_t, i), false);
    g_array_set_size(scheduling->exits, 0);
    if (lost > 0 &&
        (scheduling->log.keeps_latest || scheduling->log.offered < scheduling->log.room))
        diagnostics_add(scheduling->diagnostics,
                        "context switches were lost: the manager fell behind", lost);
}

static const char *advice_on(int error)
{
    switch (error) {
    case EACCES:
    case EPERM:
        return " (it needs kernel.perf_event_paranoid at 2 or less, and a container that allows "
               "it)";
    case ENOMEM:
        return " (raise ulimit -l)";
    case EMFILE:
        return " (raise ulimit -Hn)";
    default:
        return "";
    }
}

static void explain_refusal(struct scheduling *scheduling, const char *whose, int error)
{
    LOCKED(&scheduling->lock);
    g_autofree char *text = g_strdup_printf(
        "%s running and sleeping states are missing: perf_event_open: %s%s", whose,
        MAY_CALL(perf_event_open) ? g_strerror(error) : "a seccomp filter forbids it",
        advice_on(error));

    diagnostics_add(scheduling->diagnostics, text, 0);
}

/* The CPU that the thread is running on or waiting for; -1 if it is asleep. */
static int cpu_if_ready(struct fxt_thread thread)
{
    g_auto(GStrv) fields = procfs_stat((pid_t)thread.pid, (pid_t)thread.tid);

    return fields && *fields[STAT_STATE] == 'R' ? (int)strtol(fields[STAT_CPU], NULL, 10) : -1;
}

static bool claim_thread(struct scheduling *scheduling, pid_t tid)
{
    LOCKED(&scheduling->lock);

    read_rings(scheduling);
    return !scheduling->is_over && !set_followed(scheduling, tid, true);
}

/* A thread that is on a CPU already has no switch to say so, and may never have one. */
static void attach_thread(struct scheduling *scheduling, struct fxt_thread thread)
{
    const uint64_t time = clock_ns(CLOCK_MONOTONIC);
    const int error = perf_events_attach(scheduling->rings, (pid_t)thread.tid);
    const int cpu = error ? -1 : cpu_if_ready(thread);

    if (error && error != ESRCH)
        explain_refusal(scheduling, "some threads'", error);
    LOCKED(&scheduling->lock);
    if (error == ESRCH)
        set_followed(scheduling, (pid_t)thread.tid, false);
    if (cpu >= 0 && !scheduling->is_over)
        switch_log_add(&scheduling->log, thread_switch(time, thread, cpu, SWITCH_FOUND_READY));
}

/* Returns whether it found any that were not followed yet. */
static bool attach_threads(struct scheduling *scheduling, pid_t pid)
{
    g_autoptr(GArray) tids = procfs_threads(pid);
    bool found = false;

    for (guint i = 0; i < tids->len; i++) {
        const struct fxt_thread thread = {(uint64_t)pid, (uint64_t)g_array_index(tids, pid_t, i)};
        if (claim_thread(scheduling, (pid_t)thread.tid)) {
            attach_thread(scheduling, thread);
            found = true;
        }
    }
    return found;
}

static void detach_if_asked(struct scheduling *scheduling)
{
    if (!scheduling->wants_stop)
        return;
    scheduling->wants_stop = false;
    perf_events_detach(scheduling->rings, true);
    read_rings(scheduling);
    memset(scheduling->followed, 0, (1 << TID_BITS) / 8);
    if (!scheduling->is_over)
        switch_log_add(&scheduling->log, (struct thread_switch){clock_ns(CLOCK_MONOTONIC),
                                                                .kind = SWITCH_STOPPED_LOOKING});
}

/* Returns the next process to follow, or 0. */
static pid_t catch_up(struct scheduling *scheduling)
{
    LOCKED(&scheduling->lock);

    read_rings(scheduling);
    detach_if_asked(scheduling);
    return GPOINTER_TO_INT(g_queue_pop_head(&scheduling->pending_pids));
}

static bool open_rings(struct scheduling *scheduling)
{
    const gint64 opening_time = g_get_monotonic_time() + OPENING_DELAY_MS * 1000;
    eventfd_t doorbell_count;

    for (gint64 left; !scheduling->is_over && (left = opening_time - g_get_monotonic_time()) > 0;)
        if (poll(&(struct pollfd){scheduling->doorbell, POLLIN}, 1, (int)(left / 1000) + 1) > 0)
            eventfd_read(scheduling->doorbell, &doorbell_count);

    /* In this order, so that whoever ends the recording either prevents the call or sees it. */
    scheduling->is_opening = true;
    struct perf_events *rings = scheduling->is_over ? NULL : perf_events_open();
    const int error = errno;
    scheduling->is_opening = false;
    if (!rings && !scheduling->is_over)
        explain_refusal(scheduling, "the threads'", error);

    LOCKED(&scheduling->lock);
    scheduling->rings = rings;
    scheduling->followed = g_malloc0((1 << TID_BITS) / 8);
    return rings;
}

static void *follow(void *argument)
{
    struct scheduling *scheduling = argument;
    eventfd_t doorbell_count;

    if (!open_rings(scheduling))
        return NULL;
    while (!scheduling->is_over) {
        const pid_t pid = catch_up(scheduling);
        for (int i = 0; pid && i < MAX_LISTINGS && attach_threads(scheduling, pid); i++)
            continue;
        if (pid)
            continue;
        perf_events_detach(scheduling->rings, false);
        perf_events_wait(scheduling->rings, scheduling->doorbell);
        eventfd_read(scheduling->doorbell, &doorbell_count);
    }
    return NULL;
}

void scheduling_follow(struct scheduling *scheduling, pid_t pid)
{
    LOCKED(&scheduling->lock);
    const bool was_refused = scheduling->followed && !scheduling->rings;

    if (was_refused || scheduling->log.room == 0)
        return;
    g_queue_push_tail(&scheduling->pending_pids, GINT_TO_POINTER(pid));
    if (scheduling->thread)
        eventfd_write(scheduling->doorbell, 1);
    else if ((scheduling->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) >= 0)
        scheduling->thread = g_thread_new(permitted_thread_name("scheduling"), follow, scheduling);
}

void scheduling_stop(struct scheduling *scheduling)
{
    LOCKED(&scheduling->lock);

    g_queue_clear(&scheduling->pending_pids);
    scheduling->wants_stop = scheduling->rings;
    if (scheduling->thread)
        eventfd_write(scheduling->doorbell, 1);
}

void scheduling_add_stall(struct scheduling *scheduling, struct fxt_thread thread, uint64_t start,
                          uint64_t end)
{
    if (end - start < SHORTEST_STALL_NS)
        return;
    LOCKED(&scheduling->lock);
    if (scheduling->log.offered == 0)
        return;
    switch_log_add(&scheduling->log, thread_switch(start, thread, 0, SWITCH_STALL_BEGAN));
    switch_log_add(&scheduling->log, thread_switch(end, thread, 0, SWITCH_STALL_ENDED));
}

static void scheduling_end_track(struct recording *recording, const struct track *track)
{
    struct scheduling *scheduling = scheduling_of(recording);
    LOCKED(&scheduling->lock);
    const bool was_refused =
        scheduling->followed && !scheduling->rings && scheduling->log.offered == 0;

    if (track->began && scheduling->thread && !was_refused)
        switch_log_add_track(&scheduling->log, track);
}

static void scheduling_before_fork(void *state)
{
    struct scheduling *scheduling = state;

    g_mutex_lock(&scheduling->lock);
    read_rings(scheduling);
}

static void scheduling_after_fork(void *state, bool is_copy)
{
    struct scheduling *scheduling = state;

    if (is_copy)
        scheduling->rings = NULL; /* the kernel does not copy their memory */
    g_mutex_unlock(&scheduling->lock);
}

static void scheduling_flush(struct recording *recording)
{
    struct scheduling *scheduling = scheduling_of(recording);
    LOCKED(&scheduling->lock);

    read_rings(scheduling);
    if (scheduling->rings && !perf_events_cover_all_cpus(scheduling->rings))
        recording_note(recording,
                       "context switches are missing for CPUs that came online during the run", 0);
    scheduling->is_over = true;
    scheduling->log.not_before = coverage_start(recording);
    switch_log_finish(&scheduling->log, clock_ns(CLOCK_MONOTONIC), scheduling->diagnostics);
}

/* After the flush nothing changes the log, so these two need no lock. */

static uint64_t count_switches(struct recording *recording)
{
    return scheduling_of(recording)->log.switches->len;
}

static void write_switches(struct recording *recording, struct archive *archive)
{
    switch_log_write(&scheduling_of(recording)->log, recording_threads(recording), archive);
}

bool scheduling_delays_exit(const struct scheduling *scheduling)
{
    return scheduling->is_opening;
}

const struct event_family SCHEDULING_FAMILY = {
    .create = scheduling_new,
    .destroy = scheduling_free,
    .before_fork = scheduling_before_fork,
    .after_fork = scheduling_after_fork,
    .flush = scheduling_flush,
    .count_records = count_switches,
    .write = write_switches,
    .track_end = scheduling_end_track,
};
