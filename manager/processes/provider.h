/* A provider is one traced process image, from its fork or exec to its end. This is the main
 * thread's part of it; the workers see only its struct process_state. */
#ifndef MANAGER_PROCESSES_PROVIDER_H
#define MANAGER_PROCESSES_PROVIDER_H

#include <sys/types.h>

#include "manager/drain/buffer_reader.h"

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

struct granted_buffer {
    struct thread_buffer *memory;
    uint32_t subbuffer_slots;
    struct buffer_reader *reader;
    uint32_t sampled_wrap_count; /* see ring_sampler.h */
};

struct provider {
    struct process_state *process;
    uint32_t id;
    enum provider_state state;

    pid_t pid;      /* as the manager sees it; 0 until known */
    bool is_nested; /* in a pid namespace below the manager's */
    struct {
        pid_t pid, tid;
        bool is_nested;
    } parent;
    bool is_late;                  /* it ran for a while before it joined */
    struct image *awaited;         /* see process_tree.h; NULL if none */
    struct polled_process *polled; /* the wait poller's; NULL if it has never followed it */

    GArray *buffers;                  /* of struct granted_buffer */
    uint32_t subbuffer_slots;         /* for the next buffer */
    struct thread_config config;      /* change it with provider_set_config */
    const struct provider_spec *spec; /* or NULL */

    /* Once it has ended. */
    uint64_t ended_ns;
    int end_status;
    bool was_replaced; /* by an exec */
    bool goes_on;      /* only its trace has ended */
    bool is_recorded;  /* its buffers have been read or given up */
};

/* `parent` is the provider that is about to fork this one, or NULL for a new image. */
struct provider *provider_new(struct recording *recording, struct arena *arena, uint32_t id,
                              const struct provider *parent);

/* The caller releases its buffers and their readers. */
void provider_free(struct provider *provider);

static inline struct granted_buffer *provider_buffer(const struct provider *provider, guint index)
{
    return &g_array_index(provider->buffers, struct granted_buffer, index);
}

/* Configures a zeroed buffer of `provider->subbuffer_slots`, and has the reader start on it. */
void provider_add_buffer(struct provider *provider, struct thread_buffer *memory,
                         struct buffer_reader *reader);

/* The buffers that it has already keep their configuration until provider_send_config. */
void provider_set_config(struct provider *provider, const struct thread_config *config);

/* Each thread reads the configuration at its next hook. Does nothing once the provider has
 * ended. */
void provider_send_config(const struct provider *provider);

/* Reads all that its threads have written so far. */
void provider_drain(const struct provider *provider);

/* Calls buffer_reader_save_if_idle for each thread. Does nothing once the provider has ended. */
void provider_save_idle_threads(const struct provider *provider);

#endif
