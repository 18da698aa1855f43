/* One traced process image, from its fork or exec to its end. */
#ifndef MANAGER_PROCESSES_PROVIDER_H
#define MANAGER_PROCESSES_PROVIDER_H

#include <sys/types.h>

#include "manager/filter/actions.h"
#include "manager/modules/address_space.h"
#include "manager/state/recording.h"
#include "manager/state/sequencer.h"
#include "protocol/layout.h"

enum provider_state {
    PROVIDER_EXPECTED, /* it has its grant, but has yet to start */
    PROVIDER_RUNNING,
    PROVIDER_ENDED, /* it writes no more, but the process may still be touching its buffers */
};

/* Overrides for the processes of one name, and for their forks. */
struct provider_spec {
    const char *name;
    uint64_t buffer_bytes;  /* or 0 */
    const char *categories; /* or NULL */
};

struct provider {
    struct recording *recording;
    struct process *process;
    struct address_space *space;
    struct actions *actions;
    struct sequencer sequencer;
    struct wakeups *wakeups;    /* the sequencer's */
    struct heap *heap;          /* the sequencer's */
    struct track *memory_track; /* likewise; see heap_marks.c */
    GPtrArray *readers;         /* changed by the main thread, under the sequencer's lock */

    struct {
        GMutex lock;
        GHashTable *parked; /* token to track */
        GQueue idle;        /* of tracks, the longest idle first */
        _Atomic uint32_t count;
    } fibers;

    GMutex names_lock;
    GHashTable *thread_names; /* tid to the latest name that it was given */

    uint32_t birth; /* the id of the arrow from its parent, or 0; set before it writes */

    /* The main thread's. */
    struct {
        pid_t pid, tid;
        bool is_nested;
    } parent;
    bool is_nested;        /* in a pid namespace below the manager's */
    struct image *awaited; /* see lineage.h; NULL if none */
    enum provider_state state;
    pid_t pid; /* as the manager sees it; 0 until known */
    uint64_t granted_ns;
    struct resident *resident;
    struct thread_config config;
    uint32_t subbuffer_slots;
    const struct provider_spec *spec; /* or NULL */
    uint64_t ended_ns;
    int end_status;
    bool is_recorded; /* it has ended, and its buffers have been read or given up */
};

/* `parent` is NULL for a new image, and the provider that forked otherwise. */
struct provider *provider_new(struct recording *recording, uint32_t id,
                              const struct provider *parent);
void provider_free(struct provider *provider);

/* Drops whatever it holds of the recording, which is about to be forgotten. */
void provider_forget(struct provider *provider);

/* `name` need not be terminated. */
void provider_name_thread(struct provider *provider, uint32_t tid,
                          const char name[THREAD_NAME_BYTES]);

/* For a track with no open calls that will get no more events. Takes over the reference. */
void provider_end_track(struct provider *provider, struct track *track);

#endif
