#include "libprofile/process/detached.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/ipc/link.h"
#include "libprofile/loader/thread_keys.h"
#include "libprofile/process/process.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/process/vm_child.h"
#include "libprofile/process/writer_pool.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/memory.h"
#include "libprofile/sys/side_stack.h"

enum { POLL_INTERVAL_MS = 100, JOIN_WAIT_NS = 500000, MAX_JOIN_WAITS = 2000 };

#define IS_POLLING UINT64_MAX

/* A fork zeroes this, so the child polls for itself. */
struct session_poll {
    /* A time on the coarse clock, or IS_POLLING, which locks out other threads. The store that ends
     * poll_for_session pairs with the next exchange there, and with the loads in await_join. */
    _Atomic uint64_t next_poll;
    long pid;
};

/* Unlike a real writer this survives a fork, so the child keeps the open calls. */
struct detached_writer {
    struct buffer_writer writer;
    alignas(struct thread_buffer) char buffer[sizeof(struct thread_buffer)];
};

static void (*_Atomic join_callback)(void);
static struct session_poll *session_poll;
static pthread_key_t thread_end_key;

static _Thread_local struct buffer_writer *detached_writer;
static _Thread_local bool has_ended;

static void at_thread_end(void *writer)
{
    has_ended = true;
    if (this_writer == writer)
        writer_pool_unbind();
    detached_writer = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    KERNEL(munmap, writer, sizeof(struct detached_writer));
}

void detached_start(void (*join)(void))
{
    session_poll = private_memory_wiped_on_fork(sizeof *session_poll);
    if (!session_poll || !thread_key_create(&thread_end_key, at_thread_end))
        return;
    session_poll->pid = KERNEL(getpid);
    join_callback = join;
}

void detached_cancel(void)
{
    join_callback = NULL;
}

bool process_is_detached(void)
{
    return join_callback && !link_is_up();
}

static void move_stack(struct buffer_writer *to, const struct buffer_writer *from)
{
    const uint32_t depth = shadow_depth(from->buffer);

    memcpy(to->buffer->shadow, from->buffer->shadow,
           (depth < SHADOW_FRAMES ? depth : SHADOW_FRAMES) * sizeof *to->buffer->shadow);
    shadow_set_depth(to->buffer, depth);
    to->context.on_fiber = from->context.on_fiber;
    to->entries_to_check = from->entries_to_check;
    to->unwound.depth = 0;
    atomic_store(&to->buffer->hook_mode, HOOK_MODE_STALE);
}

static struct buffer_writer *new_detached_writer(void)
{
    struct detached_writer *memory = has_ended ? NULL : private_memory(sizeof *memory);

    if (!memory)
        return NULL;
    memory->writer.buffer = (struct thread_buffer *)memory->buffer;
    memory->writer.buffer_id = MAX_BUFFERS;
    memory->writer.hook_mode = HOOK_MODE_GENERAL;
    pthread_setspecific(thread_end_key, memory);
    return &memory->writer;
}

/* The ended session's buffer stays mapped, since an interrupted hook may still be using it. */
static void detach_thread(void *unused)
{
    (void)unused;
    const struct buffer_writer *former = this_writer;

    if ((detached_writer || (detached_writer = new_detached_writer())) &&
        former != detached_writer) {
        if (former->buffer)
            move_stack(detached_writer, former);
        this_writer = detached_writer;
    }
}

static void take_real_buffer(void *unused)
{
    (void)unused;
    if (this_writer != detached_writer)
        return;
    writer_pool_unbind();
    if (writer_pool_take())
        move_stack(this_writer, detached_writer);
}

/* A child of vfork must not join, since it runs in its parent's memory. Nor may the loader's list
 * of modules be read while the loader is changing it. */
static bool may_join(void)
{
    if (KERNEL(getppid) == session_poll->pid)
        return false;
    session_poll->pid = KERNEL(getpid);
    return _r_debug.r_state == RT_CONSISTENT;
}

static void poll_for_session(void *due)
{
    const int saved_errno = errno;
    void (*join)(void) = join_callback;

    if (atomic_compare_exchange_strong(&session_poll->next_poll, (uint64_t *)due, IS_POLLING)) {
        if (join && !link_is_up() && may_join())
            join();
        /* Joining gives this thread the first buffer. */
        if (this_writer != detached_writer && this_writer->buffer)
            move_stack(this_writer, detached_writer);
        atomic_store(&session_poll->next_poll, coarse_now() + POLL_INTERVAL_MS * NS_PER_MS);
    }
    errno = saved_errno;
}

static void poll_if_due(void)
{
    uint64_t due = atomic_load_explicit(&session_poll->next_poll, memory_order_relaxed);

    if (UNLIKELY(coarse_now() >= due))
        side_stack_run(poll_for_session, &due);
}

static bool is_of_present_session(const struct buffer_writer *writer)
{
    return link_is_up() && (!writer || writer->link_number == link_number());
}

/* Another thread may still be announcing the modules, while the session already counts on this one
 * to record. The wait is bounded, and happens once for each session, because that thread needs the
 * loader's lock and this one may hold it. Returns whether the join is complete. */
static bool await_join(void)
{
    static _Thread_local uint32_t awaited_link;

    if (awaited_link != link_number()) {
        awaited_link = link_number();
        for (int i = 0; i < MAX_JOIN_WAITS && session_poll->next_poll == IS_POLLING; i++)
            KERNEL(nanosleep, &(struct timespec){.tv_nsec = JOIN_WAIT_NS});
    }
    return session_poll->next_poll != IS_POLLING;
}

struct buffer_writer *detached_update(struct buffer_writer *writer)
{
    struct buffer_writer *in_vm_group;

    if (!detached_writer || writer != detached_writer) {
        if (!join_callback || is_of_present_session(writer) || vm_group_find_writer(&in_vm_group))
            return writer;
        side_stack_run(detach_thread, NULL);
        if (!detached_writer)
            return writer;
    }
    if (!link_is_up()) {
        if (join_callback)
            poll_if_due();
    } else if (await_join() && process_is_traced()) {
        side_stack_run(take_real_buffer, NULL);
    }
    return this_writer->buffer ? this_writer : NULL;
}
