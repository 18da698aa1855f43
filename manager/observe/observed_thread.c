#include "manager/observe/observed_thread.h"

#include <signal.h>

#include "analysis/slices/wait_mark.h"
#include "manager/observe/thread_time.h"
#include "manager/util/procfs.h"
#include "protocol/categories.h"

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

static struct fxt_argument text_argument(const char *name, const char *text)
{
    return (struct fxt_argument){FXT_ARGUMENT_STRING, fxt_string(name), .string = fxt_string(text)};
}

static void show_wait(const struct observed_thread *thread, uint64_t end, bool is_stuck)
{
    const struct polled_wait *wait = &thread->wait;
    const bool is_lock = wait->kind == OFF_CPU_LOCK;
    const enum quota_kind quota = is_lock ? QUOTA_CONTENTION : QUOTA_CONDITIONS;
    const uint64_t weight = is_stuck ? INT64_MAX : end - thread->wait_start;
    const struct fxt_argument arguments[] = {
        {FXT_ARGUMENT_POINTER, fxt_string("object"), .unsigned_value = wait->address},
        text_argument("name", wait->site.object),
        text_argument(WAIT_MARK_ARGUMENT,
                      wait_mark_text(is_lock ? WAIT_MARK_CONTENTION : WAIT_MARK_CONDITION)),
        text_argument("system_call", wait->call),
        {FXT_ARGUMENT_BOOL, fxt_string("estimated"), .unsigned_value = true},
        {FXT_ARGUMENT_BOOL, fxt_string("unfinished"), .unsigned_value = true},
    };

    if (quotas_admit(recording_quotas(thread->recording), quota, weight))
        recording_keep_event(thread->recording, quota,
                             timeline_event_new_slice(thread->track, CATEGORY_NAMES[CATEGORY_LOCK],
                                                      wait->site.function, thread->wait_start, end,
                                                      arguments,
                                                      G_N_ELEMENTS(arguments) - !is_stuck),
                             weight);
}

static void close_wait(struct observed_thread *thread, uint64_t end, bool is_stuck)
{
    show_wait(thread, end, is_stuck);
    thread->track->off_cpu_ns[thread->wait.kind] += end - thread->wait_start;
    thread->wait_start = 0;
}

static void end_wait(struct observed_thread *thread, uint64_t end)
{
    if (!thread->wait_start)
        return;
    wait_profile_add(wait_profile_of(thread->recording), &thread->wait.site,
                     thread->wait.kind == OFF_CPU_LOCK, end - thread->wait_start);
    close_wait(thread, end, false);
}

static uint64_t time_now(const struct observed_thread *thread)
{
    return MAX(recording_now(thread->recording), thread->track->time);
}

static uint64_t halfway_to(const struct observed_thread *thread, uint64_t now)
{
    return thread->track->time + (now - thread->track->time) / 2;
}

/* A fatal signal wakes every thread with a SIGKILL, which does not mean that its wait is over. */
static bool is_dying(pid_t pid, pid_t tid)
{
    enum { EXITING = 0x4, SIGNALED = 0x400 };
    g_auto(GStrv) fields = procfs_stat(pid, tid);

    return !fields || g_ascii_strtoull(fields[STAT_FLAGS], NULL, 10) & (EXITING | SIGNALED) ||
           g_ascii_strtoull(fields[STAT_PENDING_SIGNALS], NULL, 10) & 1U << (SIGKILL - 1);
}

/* A thread that has not been switched out again is still in the same wait. */
bool observed_thread_poll(struct observed_thread *thread, struct wait_finder *finder)
{
    struct track *track = thread->track;
    const pid_t pid = (pid_t)track->process->os_pid, tid = (pid_t)track->os_tid;
    g_autofree char *status = procfs_read_thread(pid, tid, "status");
    const char state = procfs_status_letter(status, "State");
    const uint64_t now = time_now(thread), halfway = halfway_to(thread, now);
    const int64_t switches = procfs_status_number(status, "voluntary_ctxt_switches") +
                             procfs_status_number(status, "nonvoluntary_ctxt_switches");
    const bool has_run = state == 'R' || switches != thread->switches;

    if (!state || state == 'Z' || state == 'X' ||
        (has_run && thread->wait_start && is_dying(pid, tid))) {
        thread->gone_ns = thread->gone_ns ? thread->gone_ns : halfway;
        return false;
    }
    if (has_run) {
        end_wait(thread, halfway);
        if (finder && state != 'R' && wait_finder_find(finder, pid, tid, &thread->wait))
            thread->wait_start = thread->switches < 0 ? track->time + 1 : halfway + 1;
    }
    if (!has_name(status, track->name))
        read_name(track);
    /* The main thread's id passes to a thread that calls exec. */
    thread->gone_ns = 0;
    thread->switches = switches;
    thread->was_polled = finder && !wait_finder_was_refused(finder);
    track->time = MAX(now, thread->wait_start);
    return has_run;
}

void observed_thread_leave_stuck(struct observed_thread *thread, uint64_t owner_tid)
{
    const struct track *track = thread->track;
    const uint64_t end = thread->gone_ns ? thread->gone_ns : time_now(thread);

    if (!thread->wait_start)
        return;
    wait_profile_add_stuck(wait_profile_of(thread->recording), &thread->wait.site,
                           recording_intervals(thread->recording)->latest,
                           &(struct profile_stuck){track->process->pid, track->tid, owner_tid,
                                                   .wait_ns = end - thread->wait_start});
    close_wait(thread, end, true);
}

void observed_thread_end(struct observed_thread *thread)
{
    const uint64_t now = time_now(thread);

    end_wait(thread, thread->gone_ns ? thread->gone_ns : halfway_to(thread, now));
    thread->track->time = thread->gone_ns ? thread->gone_ns : now;
    thread_time_split(thread->recording, thread->track, thread->was_polled);
    recording_end_track(thread->recording, thread->track);
    track_unref(thread->track);
    g_free(thread);
}
