/* The providers of a session, from their grant to the death of their process. For the main thread.
 */
#ifndef MANAGER_PROCESSES_PROVIDER_TABLE_H
#define MANAGER_PROCESSES_PROVIDER_TABLE_H

#include "manager/drain/workers.h"
#include "manager/shm/arena.h"
#include "manager/util/process_watch.h"

struct providers {
    struct recording *recording;
    struct arena *arena;
    struct workers *workers;
    struct process_watch *watch;
    struct thread_config config; /* for a new one that has no parent */
    uint32_t subbuffer_slots;
    const GArray *specs; /* of struct provider_spec; may be NULL */

    /* The switchboard's. */
    bool is_recording;
    const char *categories;
    char *more_categories;
    uint32_t clearings;

    GHashTable *by_id, *by_pid;
    uint32_t last_id;
    guint unfinished;       /* those that have not ended */
    GQueue departed;        /* a flight recorder's latest dead processes, with their rings unread */
    GQueue past_statistics; /* of the latest dead processes, oldest first */

    /* Told of the death of any watched process, after its provider has ended. */
    death_handler *on_death;
    void *context;
};

struct providers *providers_new(struct recording *recording, struct arena *arena,
                                const struct settings *settings, death_handler *on_death,
                                void *context);
void providers_free(struct providers *providers);

/* NULL if there is none such. */
struct provider *providers_find(const struct providers *providers, uint32_t id);

/* Makes a provider and its first buffer; NULL, with a note of the loss, if there is no room. */
struct provider *providers_grant(struct providers *providers, const struct provider *parent,
                                 struct provider_grant *grant);
/* The same for a new image in process `pid`, with the overrides for its name. */
struct provider *providers_admit(struct providers *providers, pid_t pid,
                                 struct provider_grant *grant);
bool providers_grant_buffer(struct providers *providers, struct provider *provider,
                            struct buffer_grant *grant);

/* The provider is this process from now on; whichever held the place before is over. */
void providers_assign_pid(struct providers *providers, struct provider *provider, pid_t pid);

/* Records all that it has written; but a flight recorder leaves that to providers_end_all, by when
 * it may be out of the window. `status` is as wait() gives it, or STATUS_UNKNOWN. */
void providers_end(struct providers *providers, struct provider *provider, int status);
void providers_end_all(struct providers *providers);

/* Ends and frees a provider that no process can be writing for. */
void providers_remove(struct providers *providers, struct provider *provider, int status);

/* Gives up the unread rings of those that have ended. */
void providers_drop_ended(struct providers *providers);

/* Those that have yet to be read to their end. */
void providers_each_stream(struct providers *providers, GFunc visit, void *context);

#endif
