/* The providers of a session, from their grant to the death of their process. For the main
 * thread. */
#ifndef MANAGER_PROCESSES_PROVIDER_TABLE_H
#define MANAGER_PROCESSES_PROVIDER_TABLE_H

#include "manager/drain/workers.h"
#include "manager/observe/observer.h"
#include "manager/processes/provider.h"
#include "manager/processes/wait_poller.h"
#include "manager/shm/arena.h"
#include "manager/util/process_watch.h"

struct provider_table {
    struct recording *recording;
    struct arena *arena;
    struct workers *workers;
    struct process_watch *watch;
    struct observer *observer; /* of the processes that have no provider */
    struct wait_poller *poller;
    struct thread_config config; /* for a new one that has no parent */
    uint32_t subbuffer_slots;
    const GArray *specs; /* of struct provider_spec; may be NULL */

    /* These belong to provider_control.c. */
    bool is_recording;
    const char *categories;
    char *more_categories;
    uint32_t clearings;

    GHashTable *by_id, *by_pid;
    uint32_t last_id;
    guint backlog_timer;
    guint unfinished;       /* those that have not ended */
    GQueue departed;        /* a flight recorder's latest dead processes, with their rings unread */
    GQueue past_statistics; /* of the latest dead processes, oldest first */

    /* Called when any watched process dies, after its provider has ended. */
    death_handler *on_death;
    void *context;
};

struct provider_table *provider_table_new(struct recording *recording, struct arena *arena,
                                          death_handler *on_death, void *context);
void provider_table_free(struct provider_table *providers);

/* Returns NULL if no provider has that id. */
struct provider *provider_table_find(const struct provider_table *providers, uint32_t id);

/* Makes a provider and its first buffer. Returns NULL, and notes the loss, if there is no room. */
struct provider *provider_table_grant(struct provider_table *providers,
                                      const struct provider *parent, struct provider_grant *grant);
/* The same for a new image in process `pid`, with the overrides for its name. */
struct provider *provider_table_admit(struct provider_table *providers, pid_t pid,
                                      struct provider_grant *grant);
bool provider_table_grant_buffer(struct provider_table *providers, struct provider *provider,
                                 struct buffer_grant *grant);

/* Gives the provider its pid, and ends any other provider that had it. */
void provider_table_assign_pid(struct provider_table *providers, struct provider *provider,
                               pid_t pid);

/* Ends the provider and reads all that it has written. A flight recorder leaves the reading to
 * provider_table_end_all, by when the process may be out of the window. `status` is as wait() gives
 * it, or STATUS_UNKNOWN. */
void provider_table_end(struct provider_table *providers, struct provider *provider, int status);
void provider_table_end_all(struct provider_table *providers);

/* Ends and frees a provider that no process can be writing for. */
void provider_table_remove(struct provider_table *providers, struct provider *provider, int status);

/* Discards the unread rings of the providers that have ended. */
void provider_table_drop_ended(struct provider_table *providers);

typedef void provider_visitor(struct provider *provider, void *context);

/* Visits the providers whose buffers have yet to be read to their end. */
void provider_table_each_unread(struct provider_table *providers, provider_visitor *visit,
                                void *context);

/* Calls `visit` for each reader of those providers. */
void provider_table_each_reader(struct provider_table *providers,
                                void (*visit)(struct buffer_reader *reader));

#endif
