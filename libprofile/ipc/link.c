#include "libprofile/ipc/link.h"

#include <errno.h>
#include <string.h>

#include "libprofile/sys/clock.h"
#include "libprofile/sys/messages.h"

enum { MAX_MISSED_BEATS = 30 };

static struct control *_Atomic control;
static atomic_bool is_up;
static _Atomic uint32_t links_opened;

void link_open(struct control *session_control)
{
    links_opened++;
    control = session_control;
    atomic_store(&is_up, true);
}

bool link_is_up(void)
{
    /* Pairs with the store in link_open, which publishes `control`. */
    return atomic_load_explicit(&is_up, memory_order_acquire) &&
           atomic_load_explicit(&control->closed, memory_order_relaxed) != SESSION_IS_CLOSED;
}

uint32_t link_number(void)
{
    return links_opened;
}

void link_close(void)
{
    atomic_store(&is_up, false);
}

/* Only the first process to give up prints a message. */
static void abandon_manager(const char *reason)
{
    if (atomic_exchange(&is_up, false) &&
        atomic_exchange(&control->life, MANAGER_ABANDONED) != MANAGER_ABANDONED)
        message_untraced(reason, NULL);
}

/* The futex is read last: the manager may have answered just before it exited. */
static bool manager_is_gone(const void *futex, uint32_t seen)
{
    const uint32_t life = atomic_load(&control->life);

    return (life == FUTEX_OWNER_DIED || life == MANAGER_ABANDONED) &&
           atomic_load((const _Atomic uint32_t *)futex) == seen;
}

void link_announce_buffer(uint32_t buffer_id)
{
    announce_buffer(control, buffer_id);
}

/* It counts missed heartbeats rather than seconds. So a debugger, a container pause or a suspend,
 * which stops both sides, is not taken for the manager's death. */
bool link_wait(struct wait_deadline *deadline, const void *futex, uint32_t seen)
{
    if (link_is_up() && manager_is_gone(futex, seen))
        abandon_manager("the manager has died");
    if (!link_is_up())
        return false;
    if (!deadline->next_beat)
        deadline->next_beat = monotonic_now() + HEARTBEAT_MS * NS_PER_MS;
    futex_wait_until(futex, seen, deadline->next_beat);
    if (monotonic_now() < deadline->next_beat)
        return true;

    uint32_t heartbeat = atomic_load_explicit(&control->heartbeat, memory_order_relaxed);
    unsigned missed = heartbeat == deadline->heartbeat ? deadline->missed_beats + 1 : 0;
    *deadline = (struct wait_deadline){.heartbeat = heartbeat, .missed_beats = missed};
    if (missed >= MAX_MISSED_BEATS)
        abandon_manager("the manager has stopped");
    return link_is_up();
}

void link_freeze_rings(void)
{
    atomic_store(&control->rings_frozen, 1);
}

bool link_rings_are_frozen(void)
{
    return atomic_load(&control->rings_frozen);
}

bool link_await_thaw(void)
{
    struct wait_deadline deadline = {0};

    for (uint32_t frozen; (frozen = atomic_load(&control->rings_frozen));)
        if (!link_wait(&deadline, &control->rings_frozen, frozen))
            return false;
    return true;
}

static struct mailbox *claim_mailbox(uint32_t tid, struct wait_deadline *deadline)
{
    for (;;) {
        for (uint32_t i = 0; i < MAILBOXES; i++) {
            struct mailbox *mailbox = &control->mailboxes[(tid + i) % MAILBOXES];
            uint32_t state = MAILBOX_FREE;
            if (atomic_compare_exchange_strong(&mailbox->state, &state,
                                               tid << MAILBOX_PHASE_BITS | MAILBOX_CLAIMED))
                return mailbox;
        }
        /* All are taken, so wait on one. Its holder wakes us when it frees it. */
        _Atomic uint32_t *state = &control->mailboxes[tid % MAILBOXES].state;
        uint32_t seen = atomic_load(state);
        if (seen != MAILBOX_FREE && !link_wait(deadline, state, seen))
            return NULL;
    }
}

static int take_answer(const struct mailbox *mailbox, void *answer, size_t room)
{
    int32_t size = *(const volatile int32_t *)&mailbox->size;

    if (size < 0 || (size_t)size > room)
        return -1;
    if (size > 0)
        memcpy(answer, mailbox->body, (size_t)size);
    return size;
}

int link_request(uint32_t provider, enum request_kind kind, const void *body, size_t size,
                 void *answer, size_t answer_capacity)
{
    const uint32_t tid = (uint32_t)KERNEL(gettid);
    const uint32_t posted = tid << MAILBOX_PHASE_BITS | MAILBOX_POSTED;
    struct wait_deadline deadline = {0};
    struct mailbox *mailbox;

    /* The request is repeated if the manager reclaimed the mailbox or the program overwrote it.
     * enum mailbox_phase (protocol/requests.h) names the partner of each change of state. */
    while (link_is_up() && (mailbox = claim_mailbox(tid, &deadline))) {
        mailbox->kind = kind;
        mailbox->provider = provider;
        mailbox->size = (int32_t)size;
        if (size > 0)
            memcpy(mailbox->body, body, size);
        uint32_t state = mailbox_in_phase(posted, MAILBOX_CLAIMED);
        if (!atomic_compare_exchange_strong(&mailbox->state, &state, posted))
            continue;
        ring_doorbell(&control->request_doorbell);

        while ((state = atomic_load(&mailbox->state)) == posted)
            if (!link_wait(&deadline, &mailbox->state, posted))
                return -1;
        if (state != mailbox_in_phase(posted, MAILBOX_ANSWERED))
            continue;
        int result = take_answer(mailbox, answer, answer_capacity);
        atomic_compare_exchange_strong(&mailbox->state, &state, MAILBOX_FREE);
        futex_wake(&mailbox->state, 1);
        return result;
    }
    return -1;
}
