#include "manager/shm/request_server.h"

#include <glib-unix.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/fatal_calls.h"
#include "manager/util/timebase.h"
#include "manager/util/tsan.h"

/* A mailbox that stays as it is for so long has lost its holder, or was overwritten. */
enum { BEATS_UNTIL_TAKEN_BACK = 20 };

struct request_server {
    struct control *control;
    void (*handle)(void *context, struct request *request);
    void (*on_beat)(void *context);
    void *context;

    GThread *thread;
    int wake_fd;
    guint source;
    atomic_bool has_beaten, stopping;
    struct {
        struct request *open; /* with the handler */
        uint32_t last_state;
        unsigned idle_beats;
    } boxes[MAILBOXES];
};

/* The kernel marks a robust futex when its owner dies, however that happens. We register our own
 * list, since a pthread mutex would put its links in the shared memory. */
static void own_until_death(_Atomic uint32_t *futex)
{
    static struct robust_list_head head;
    static struct robust_list entry;

    entry.next = &head.list;
    head = (struct robust_list_head){{&entry}, (long)((uintptr_t)futex - (uintptr_t)&entry)};
    atomic_store(futex, (uint32_t)KERNEL(gettid));
    KERNEL(set_robust_list, &head, sizeof head);
}

static void *listen_for_doorbell(void *argument)
{
    struct request_server *server = argument;
    struct control *control = server->control;
    uint64_t next_beat = clock_ns(CLOCK_MONOTONIC) + HEARTBEAT_MS * NS_PER_MS;
    uint32_t rings = 0, beats = 0;

    own_until_death(&control->life);
    while (!server->stopping) {
        futex_wait_until(&control->request_doorbell, rings, next_beat);
        rings = atomic_load(&control->request_doorbell);
        const uint64_t now = clock_ns(CLOCK_MONOTONIC);
        if (now >= next_beat) {
            next_beat = now + HEARTBEAT_MS * NS_PER_MS;
            atomic_store(&control->heartbeat, ++beats);
            server->has_beaten = true;
        }
        eventfd_write(server->wake_fd, 1);
    }
    return NULL;
}

static void take_request(struct request_server *server, unsigned index, uint32_t state)
{
    const volatile struct mailbox *mailbox = &server->control->mailboxes[index];
    struct request *request = server->boxes[index].open = g_new0(struct request, 1);

    request->kind = mailbox->kind;
    request->provider = mailbox->provider;
    const uint32_t size = (uint32_t)mailbox->size;
    request->size = MIN(size, MAILBOX_BODY_BYTES);
    memcpy(request->body, server->control->mailboxes[index].body, request->size);
    request->server = server;
    request->mailbox = index;
    request->state = state;
    server->handle(server->context, request);
}

static void take_back_if_idle(struct request_server *server, unsigned index)
{
    _Atomic uint32_t *word = &server->control->mailboxes[index].state;
    uint32_t state = atomic_load(word);

    if (state == MAILBOX_FREE || state != server->boxes[index].last_state ||
        server->boxes[index].open)
        server->boxes[index].idle_beats = 0;
    server->boxes[index].last_state = state;
    if (++server->boxes[index].idle_beats > BEATS_UNTIL_TAKEN_BACK &&
        atomic_compare_exchange_strong(word, &state, MAILBOX_FREE))
        futex_wake(word, INT_MAX);
}

static gboolean on_wake(int fd, GIOCondition condition, void *argument)
{
    struct request_server *server = argument;
    eventfd_t count;

    (void)condition;
    eventfd_read(fd, &count);
    for (unsigned i = 0; i < MAILBOXES; i++) {
        /* Pairs with the store of MAILBOX_POSTED in libprofile/ipc/link.c. */
        const uint32_t state = atomic_load(&server->control->mailboxes[i].state);
        if ((state & MAILBOX_PHASE_MASK) == MAILBOX_POSTED && !server->boxes[i].open)
            take_request(server, i, state);
    }
    if (atomic_exchange(&server->has_beaten, false)) {
        for (unsigned i = 0; i < MAILBOXES; i++)
            take_back_if_idle(server, i);
        server->on_beat(server->context);
    }
    return G_SOURCE_CONTINUE;
}

struct request_server *request_server_new(struct control *control,
                                          void (*handle)(void *context, struct request *request),
                                          void (*on_beat)(void *context), void *context)
{
    struct request_server *server = g_new(struct request_server, 1);

    *server = (struct request_server){control, handle, on_beat, context};
    server->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    server->source = g_unix_fd_add(server->wake_fd, G_IO_IN, on_wake, server);
    server->thread = g_thread_new(permitted_thread_name("requests"), listen_for_doorbell, server);
    return server;
}

void request_server_free(struct request_server *server)
{
    server->stopping = true;
    ring_doorbell(&server->control->request_doorbell);
    g_thread_join(server->thread);
    for (unsigned i = 0; i < MAILBOXES; i++)
        if (server->boxes[i].open)
            request_refuse(server->boxes[i].open);
    g_source_remove(server->source);
    close(server->wake_fd);
    g_free(server);
}

static void reply(struct request *request, const void *answer, int32_t size)
{
    struct request_server *server = request->server;
    struct mailbox *mailbox = &server->control->mailboxes[request->mailbox];
    uint32_t state = request->state;

    if (atomic_load(&mailbox->state) == state) {
        if (size > 0)
            memcpy(mailbox->body, answer, (size_t)size);
        mailbox->size = size;
        tsan_release_to_program();
        /* Publishes the answer. Pairs with the wait for MAILBOX_ANSWERED in
         * libprofile/ipc/link.c. */
        atomic_compare_exchange_strong(&mailbox->state, &state,
                                       mailbox_in_phase(state, MAILBOX_ANSWERED));
    }
    /* Others may be queueing on the same word. */
    futex_wake(&mailbox->state, INT_MAX);
    server->boxes[request->mailbox].open = NULL;
    server->boxes[request->mailbox].idle_beats = 0;
    g_free(request);
}

void request_answer(struct request *request, const void *answer, size_t size)
{
    reply(request, answer, (int32_t)size);
}

void request_refuse(struct request *request)
{
    reply(request, NULL, -1);
}
