/* Pairs each wait with the release that ended it, then counts it and offers it to the timeline. An
 * object is tracked only while some thread waits for it.
 *
 * The functions below apply ordered events. In each, `words[0]` is the object's address, and the
 * function becomes the owner of `pointer`. */
#ifndef MANAGER_WAITS_WAKEUPS_H
#define MANAGER_WAITS_WAKEUPS_H

#include "manager/calls/recent_rows.h"
#include "manager/state/sequencer.h"
#include "manager/timeline/quotas.h"
#include "protocol/waits/blocking.h"

/* The argument in which the slices of waits and releases have the object's name, and the one that
 * marks a wait. Both are filled in here. */
enum { ARGUMENT_OBJECT_NAME = 1, ARGUMENT_WAIT_MARK = 2 };

/* An unlock, a signal or the like. It is reference-counted. */
struct release {
    enum release_kind kind;
    uint64_t ticks;
    const struct stack *stack;
    struct timeline_event *event;
};

struct wait {
    /* Set before wait_began. */
    enum wait_call call;
    enum wait_kind kind; /* never WAIT_FUTEX, which ends as WAIT_SIGNAL does */
    enum awaited awaits;
    const char *function;
    const char *name; /* NULL for that of the object's address */
    const struct stack *stack;
    uint32_t tid, owner; /* as the process knows them */
    uint64_t start;
    struct release *arrival; /* at a barrier, in case it is the last */

    /* Set before wait_ended. */
    int64_t result;
    bool is_stuck;
    uint32_t interval; /* see wait_profile_add_stuck */
    uint64_t ns, awaited_pid;
    struct timeline_event *event; /* NULL if the timeline has no room */

    /* Used while it is applied. */
    uint64_t ticks;
    struct release *cause;
    GList link;
};

/* For a row of WAIT_CALLS, unless it is a futex's. */
enum awaited awaited_in_function(enum wait_kind kind, const char *name);

static inline enum quota_kind quota_of_wait(enum awaited awaited)
{
    if (awaits_io(awaited))
        return QUOTA_IO;
    return awaited == AWAITS_LOCK ? QUOTA_CONTENTION : QUOTA_CONDITIONS;
}

/* The state of WAIT_FAMILY for one process. It is guarded by the sequencer's lock. */
void *wakeups_new(struct process_state *process, struct process_state *parent);
void wakeups_free(void *state);

/* Consumes the reference to `event`. */
struct release *release_new(enum release_kind kind, const struct stack *stack,
                            struct timeline_event *event);

/* `pointer` is a struct wait, the same one for both. */
void wait_began(struct process_state *process, const struct ordered_event *ordered);
void wait_ended(struct process_state *process, const struct ordered_event *ordered);

/* `pointer` is a struct release. */
void object_released(struct process_state *process, const struct ordered_event *ordered);
void thread_ended(struct process_state *process, const struct ordered_event *ordered);

/* `words[1]` is the id of the thread that took the object without waiting. */
void object_taken(struct process_state *process, const struct ordered_event *ordered);

/* Offers the waits that have begun and not ended. It takes the sequencer's lock itself. */
void wakeups_offer_unfinished(struct process_state *process, struct recent_rows *rows,
                              uint64_t now);

#endif
