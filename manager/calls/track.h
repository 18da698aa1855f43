/* A track is one stack of calls through time: a thread or a fiber, as the timeline shows it. Tracks
 * and their processes are reference-counted, and last as long as anything on the timeline refers to
 * them. */
#ifndef MANAGER_CALLS_TRACK_H
#define MANAGER_CALLS_TRACK_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "manager/util/family_id.h"
#include "protocol/requests.h"

/* What the trace says about a process. */
struct process_info {
    uint32_t provider_id;
    uint64_t pid;
    char name[PROVIDER_NAME_BYTES + 1];
    bool overflowed;  /* it dropped events */
    GArray *mappings; /* of struct mapping; NULL until it has ended */
    bool introduced;  /* the archive has written its name */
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
    uint64_t tid;
    uint32_t thread_serial;
    char name[THREAD_NAME_BYTES];
    bool has_last_name; /* the thread sent its name as it ended */
    bool introduced;    /* the archive has written its name */

    /* These belong to the thread that has the track attached; see state/call_stack.h. */
    struct frame *frames; /* the first is a sentinel, and no call */
    struct frame *top, *last_frame;
    uint64_t calls_past_last_frame;
    struct profile_shard *shard; /* the one that the frames point into */
    uint64_t time;               /* of its latest event; each is at least a nanosecond later */
    uint64_t calls, total_ns, stall_ns;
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

struct track *track_new(struct process_info *process, uint64_t tid);
struct track *track_ref(struct track *track);
void track_unref(void *track);

/* Frees what only decoding needs, once the track has ended with no open calls. */
void track_free_frames(struct track *track);

/* `name` need not be terminated. */
void track_set_name(struct track *track, const char name[THREAD_NAME_BYTES]);

static inline size_t track_depth(const struct track *track)
{
    return (size_t)(track->top - track->frames);
}

#endif
