/* A track is one stack of calls through time: a thread or a fiber, as the timeline shows it. Tracks
 * and their processes are reference-counted, and last as long as anything on the timeline refers to
 * them. */
#ifndef MANAGER_CALLS_TRACK_H
#define MANAGER_CALLS_TRACK_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "analysis/profile/profile.h"
#include "manager/util/family_id.h"
#include "protocol/requests.h"

struct thread_figures {
    uint64_t threads, calls, total_ns, stall_ns;
    uint64_t lifetime_ns, manager_ns, off_cpu_ns[OFF_CPU_KINDS];
};

/* What the images of one process share, from its fork through each exec. */
struct process_history {
    uint32_t first_provider;
    uint32_t named_by; /* the archive's: the latest provider whose name it has written */

    /* These are the thread table's, under its lock. */
    struct thread_figures all, main;
    uint64_t began, ended;
    uint32_t main_name_provider;
    char main_name[THREAD_NAME_BYTES];
};

/* What the trace says about one image of a process. */
struct process_info {
    uint32_t provider_id;
    uint32_t os_pid; /* as the manager sees it */
    uint64_t pid;    /* the trace's; see trace_ids.h */
    struct process_history *history;
    char name[PROVIDER_NAME_BYTES + 1];
    bool is_observed; /* it does not run our library, and is known only from the outside */
    bool overflowed;  /* it dropped events */
    bool was_killed;  /* by a signal */
    _Atomic uint64_t ran_until; /* see wait_profile_add_running */
    GArray *mappings;           /* of struct mapping; NULL until it has ended */
    bool introduced;            /* the archive has written its name */
    bool is_retired;            /* the archive expects little more of it */
};

/* An open call. */
struct frame {
    uint64_t address; /* 0 if unknown */
    struct node *node;
    uint64_t start;
    uint64_t calls_before; /* the track's count, this call included */
    struct call_ref *ref;
    bool inherited; /* it began before the recording did, or in the parent process */
    bool unusual;   /* it is referenced or inherited */
};

struct track {
    struct process_info *process;
    uint64_t tid;    /* the trace's; see trace_ids.h */
    uint32_t os_tid; /* 0 unless it is known to be a thread's */
    uint32_t thread_serial;
    uint64_t began;       /* the time of a thread's first event, or 0 */
    bool is_continuation; /* the thread has had a track before */
    char name[THREAD_NAME_BYTES];
    const char *_Atomic start_function; /* the symbol registry's; NULL if unknown */
    unsigned calls_to_search;           /* for it; see events/start_functions.h */
    bool has_last_name;                 /* the thread sent its name as it ended */
    bool introduced;                    /* the archive has written its name */

    /* These belong to the thread that has the track attached; see state/call_stack.h. */
    struct frame *frames; /* the first is a sentinel, and no call */
    struct frame *top, *last_frame;
    uint64_t calls_past_last_frame;
    bool has_early_arguments;    /* the next entry may be theirs; see values/open_values.h */
    struct profile_shard *shard; /* the one that the frames point into */
    uint64_t time;               /* of its latest event; each is at least a nanosecond later */
    uint64_t calls, total_ns, stall_ns;
    uint64_t lifetime_ns, manager_ns, off_cpu_ns[OFF_CPU_KINDS]; /* see waits/time_split.h */
    unsigned blocking_calls;                                     /* that it has not returned from */
    GArray *frame_stacks;         /* see open_calls.c; NULL until needed */
    void *families[FAMILY_COUNT]; /* each NULL until that family needs it */
    struct {
        uint64_t start;        /* what is reopened after the gap cannot start before this */
        size_t unbroken_depth; /* so many calls stayed open through the gap */
    } gap;                     /* the gap in its events that the latest context ended */

    struct call_list *kept_calls; /* the timeline's, under its lock */
};

struct process_info *process_info_new(uint32_t provider_id);
struct process_info *process_info_ref(struct process_info *process);
void process_info_unref(struct process_info *process);

/* Makes a new image part of the process that `former` was an image of. */
void process_info_continue(struct process_info *process, const struct process_info *former);

/* Zeroes the thread table's part, for a new table. */
void process_history_reset(struct process_history *history);

struct track *track_new(struct process_info *process, uint64_t tid);
struct track *track_ref(struct track *track);
void track_unref(void *track);

/* Frees what only decoding needs, once the track has ended with no open calls. */
void track_free_frames(struct track *track);

/* `name` need not be terminated. */
void track_set_name(struct track *track, const char name[THREAD_NAME_BYTES]);

/* What the trace calls it. A thread that still has its process's name goes by its start function.
 */
const char *track_name(const struct track *track);

/* A track, with its process, takes about as much memory and file as 25 calls. */
static inline uint64_t tracks_within_budget(uint64_t budget)
{
    return MAX(budget / 25, 1024);
}

static inline bool track_is_main_thread(const struct track *track)
{
    return track->tid == track->process->pid;
}

static inline size_t track_depth(const struct track *track)
{
    return (size_t)(track->top - track->frames);
}

#endif
