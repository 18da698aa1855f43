#include "manager/shm/request_server.h"

#include <glib-unix.h>
#include <string.h>
#include <sys/eventfd.h>

#include "manager/util/timebase.h"

/* A mailbox that stays as it is for so long has lost its holder, or was overwritten. */
enum { BEATS_UNTIL_TAKEN_BACK = 20 };

struct mailroom {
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

/* The kernel marks a robust futex when its owner dies, however that happens. The list is our own,
 * since that of a pthread mutex would lie in the shared memory. */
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
    struct mailroom *mailroom = argument;
    struct control *control = mailroom->control;
    uint64_t next_beat = clock_ns(CLOCK_MONOTONIC) + HEARTBEAT_MS * NS_PER_MS;
    uint32_t rings = 0, beats = 0;

    own_until_death(&control->life);
    while (!mailroom->stopping) {
        futex_wait_until(&control->request_doorbell, rings, next_beat);
        rings = atomic_load(&control->request_doorbell);
        const uint64_t now = clock_ns(CLOCK_MONOTONIC);
        if (now >= next_beat) {
            next_beat = now + HEARTBEAT_MS * NS_PER_MS;
            atomic_store(&control->heartbeat, ++beats);
            mailroom->has_beaten = true;
        }
        eventfd_write(mailroom->wake_fd, 1);
    }
    return NULL;
}

static void take_request(struct mailroom *mailroom, unsigned index, uint32_t state)
{
    const volatile struct mailbox *mailbox = &mailroom->control->mailboxes[index];
    struct request *request = mailroom->boxes[index].open = g_new0(struct request, 1);

    request->kind = mailbox->kind;
    request->provider = mailbox->provider;
    const uint32_t size = (uint32_t)mailbox->size;
    request->size = MIN(size, MAILBOX_BODY_BYTES);
    memcpy(request->body, mailroom->control->mailboxes[index].body, request->size);
    request->mailroom = mailroom;
    request->mailbox = index;
    request->state = state;
    mailroom->handle(mailroom->context, request);
}

static void take_back_if_idle(struct mailroom *mailroom, unsigned index)
{
    _Atomic uint32_t *word = &mailroom->control->mailboxes[index].state;
    uint32_t state = atomic_load(word);

    if (state == MAILBOX_FREE || state != mailroom->boxes[index].last_state ||
        mailroom->boxes[index].open)
        mailroom->boxes[index].idle_beats = 0;
    mailroom->boxes[index].last_state = state;
    if (++mailroom->boxes[index].idle_beats > BEATS_UNTIL_TAKEN_BACK &&
        atomic_compare_exchange_strong(word, &state, MAILBOX_FREE))
        futex_wake(word, INT_MAX);
}

static gboolean on_wake(int fd, GIOCondition condition, void *argument)
{
    struct mailroom *mailroom = argument;
    eventfd_t count;

    (void)condition;
    eventfd_read(fd, &count);
    for (unsigned i = 0; i < MAILBOXES; i++) {
        const uint32_t state = atomic_load(&mailroom->control->mailboxes[i].state);
        if ((state & MAILBOX_PHASE_MASK) == MAILBOX_POSTED && !mailroom->boxes[i].open)
            take_request(mailroom, i, state);
    }
    if (atomic_exchange(&mailroom->has_beaten, false)) {
        for (unsigned i = 0; i < MAILBOXES; i++)
            take_back_if_idle(mailroom, i);
        mailroom->on_beat(mailroom->context);
    }
    return G_SOURCE_CONTINUE;
}

struct mailroom *mailroom_new(struct control *control,
                              void (*handle)(void *context, struct request *request),
                              void (*on_beat)(void *context), void *context)
{
    struct mailroom *mailroom = g_new(struct mailroom, 1);

    *mailroom = (struct mailroom){control, handle, on_beat, context};
    mailroom->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    mailroom->source = g_unix_fd_add(mailroom->wake_fd, G_IO_IN, on_wake, mailroom);
    mailroom->thread = g_thread_new("mailroom", listen_for_doorbell, mailroom);
    return mailroom;
}

void mailroom_free(struct mailroom *mailroom)
{
    mailroom->stopping = true;
    ring_doorbell(&mailroom->control->request_doorbell);
    g_thread_join(mailroom->thread);
    for (unsigned i = 0; i < MAILBOXES; i++)
        if (mailroom->boxes[i].open)
            request_refuse(mailroom->boxes[i].open);
    g_source_remove(mailroom->source);
    close(mailroom->wake_fd);
    g_free(mailroom);
}

static void reply(struct request *request, const void *answer, int32_t size)
{
    struct mailroom *mailroom = request->mailroom;
    struct mailbox *mailbox = &mailroom->control->mailboxes[request->mailbox];
    uint32_t state = request->state;

    if (atomic_load(&mailbox->state) == state) {
        if (size > 0)
            memcpy(mailbox->body, answer, (size_t)size);
        mailbox->size = size;
        atomic_compare_exchange_strong(&mailbox->state, &state,
                                       mailbox_in_phase(state, MAILBOX_ANSWERED));
    }
    /* Others may be queueing on the same word. */
    futex_wake(&mailbox->state, INT_MAX);
    mailroom->boxes[request->mailbox].open = NULL;
    mailroom->boxes[request->mailbox].idle_beats = 0;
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
