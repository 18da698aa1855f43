#include "manager/observe/observed_thread.h"

#include "manager/observe/blocked_thread.h"
#include "manager/observe/thread_time.h"
#include "manager/util/procfs.h"

static void read_name(struct track *track)
{
    g_autofree char *name =
        procfs_read_thread((pid_t)track->process->os_pid, (pid_t)track->os_tid, "comm");

    if (name)
        g_strlcpy(track->name, g_strchomp(name), sizeof track->name);
}

static bool has_name(const char *status, const char *name)
{
    char line[sizeof "Name:\t\n" + THREAD_NAME_BYTES];

    g_snprintf(line, sizeof line, "Name:\t%s\n", name);
    return g_str_has_prefix(status, line);
}

struct observed_thread *observed_thread_new(struct recording *recording,
                                            struct process_info *process, pid_t os_tid,
                                            uint64_t tid, uint64_t began)
{
    const struct observed_thread thread = {recording, track_new(process, tid), .switches = -1};

    thread.track->os_tid = (uint32_t)os_tid;
    thread.track->began = thread.track->time = began;
    read_name(thread.track);
    return g_memdup2(&thread, sizeof thread);
}

static void close_wait(struct observed_thread *thread, uint64_t end, bool is_stuck)
{
    polled_wait_show(thread->recording, &thread->wait, thread->track, thread->wait_start, end,
                     is_stuck);
    thread->track->off_cpu_ns[off_cpu_kind_of(thread->wait.awaits)] += end - thread->wait_start;
    thread->wait_start = 0;
}

static void end_wait(struct observed_thread *thread, uint64_t end)
{
    if (!thread->wait_start)
        return;
    polled_wait_count(thread->recording, &thread->wait, end - thread->wait_start);
    close_wait(thread, end, false);
}

static uint64_t time_now(const struct observed_thread *thread)
{
    return MAX(recording_now(thread->recording), thread->track->time);
}

bool observed_thread_poll(struct observed_thread *thread, struct wait_finder *finder,
                          uint32_t categories)
{
    struct track *track = thread->track;
    const pid_t pid = (pid_t)track->process->os_pid, tid = (pid_t)track->os_tid;
    g_autofree char *status = procfs_read_thread(pid, tid, "status");
    const bool is_first_poll = thread->switches < 0;
    const enum thread_change change =
        thread_change_in(status, pid, tid, thread->wait_start, &thread->switches);
    const uint64_t now = time_now(thread), halfway = halfway_between_polls(track->time, now);

    if (change == THREAD_IS_GONE) {
        thread->gone_ns = thread->gone_ns ? thread->gone_ns : halfway;
        return false;
    }
    if (change != THREAD_HAS_NOT_RUN)
        end_wait(thread, halfway);
    if (change == THREAD_HAS_BLOCKED && finder &&
        wait_finder_find(finder, pid, tid, &thread->wait) &&
        categories & category_bit(polled_wait_category(&thread->wait)))
        thread->wait_start = is_first_poll ? track->time + 1 : halfway + 1;
    if (!has_name(status, track->name))
        read_name(track);
    /* The main thread's id passes to a thread that calls exec. */
    thread->gone_ns = 0;
    thread->was_polled = finder != NULL;
    track->time = MAX(now, thread->wait_start);
    return change != THREAD_HAS_NOT_RUN;
}

void observed_thread_leave_stuck(struct observed_thread *thread, uint64_t owner_tid,
                                 uint64_t awaited_pid)
{
    const struct track *track = thread->track;
    const uint64_t end = thread->gone_ns ? thread->gone_ns : time_now(thread);
    const uint32_t interval = recording_intervals(thread->recording)->latest;

    if (!thread->wait_start) {
        wait_profile_add_running(track->process, interval);
        return;
    }
    polled_wait_count_stuck(thread->recording, &thread->wait, track->process, interval,
                            (struct profile_stuck){.tid = track->tid,
                                                   .owner_tid = owner_tid,
                                                   .wait_ns = end - thread->wait_start,
                                                   .awaited_pid = awaited_pid});
    close_wait(thread, end, true);
}

void observed_thread_end(struct observed_thread *thread)
{
    const uint64_t now = time_now(thread);

    end_wait(thread,
             thread->gone_ns ? thread->gone_ns : halfway_between_polls(thread->track->time, now));
    thread->track->time = thread->gone_ns ? thread->gone_ns : now;
    thread_time_split(thread->recording, thread->track, thread->was_polled);
    recording_end_track(thread->recording, thread->track);
    track_unref(thread->track);
    g_free(thread);
}
