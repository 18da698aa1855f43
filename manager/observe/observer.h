/* Records processes that do not run our library, and the children that they start, from the
 * outside: through perf and by polling /proc. Polling takes at most a tenth of a CPU, so with many
 * threads each is polled less often. For the main thread. */
#ifndef MANAGER_OBSERVE_OBSERVER_H
#define MANAGER_OBSERVE_OBSERVER_H

#include "manager/calls/recent_rows.h"
#include "manager/state/recording.h"
#include "manager/util/process_watch.h"

/* What the observer shares with the traced processes. */
struct observer_host {
    struct recording *recording;
    struct process_watch *watch; /* its handler must call observer_end_process */
    uint32_t *last_provider_id;
    GHashTable *traced; /* its keys are the pids that are not the observer's to take */
};

struct observer;

struct observer *observer_new(const struct observer_host *host);
void observer_free(struct observer *observer);

/* Observes a process that has its ids. The children that it has by now are included. */
void observer_add(struct observer *observer, struct process_info *process);

/* The same for one that is new to the trace, but only with the children that it starts later. */
void observer_attach(struct observer *observer, pid_t pid);

/* Does nothing if the process is not observed. `status` is as for a death_handler. */
void observer_end_process(struct observer *observer, pid_t pid, int status);

/* For a process that begins to be traced. Returns a reference to the image that was observed, or
 * NULL if there is none. */
struct process_info *observer_hand_over(struct observer *observer, pid_t pid);

/* `categories` are the bits of those to record. */
void observer_start(struct observer *observer, uint32_t categories);

/* Ends the tracks and the waits, until the next start. */
void observer_stop(struct observer *observer);

/* Call it before recording_reset, while it is stopped. */
void observer_reset(struct observer *observer);

/* Stops, and names the threads that polling has missed. Call it once all traced processes have
 * ended. */
void observer_finish(struct observer *observer);

/* Offers the waits that its processes are in. */
void observer_offer_unfinished(struct observer *observer, struct recent_rows *rows, uint64_t now);

#endif
