#include "libprofile/process/detached.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/ipc/link.h"
#include "libprofile/process/vm_child.h"
#include "libprofile/process/writer_pool.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/memory.h"
#include "libprofile/sys/signals.h"

enum { LOOK_INTERVAL_MS = 100 };

#define IS_LOOKING UINT64_MAX

/* A fork wipes it, and the child looks for itself. */
struct lookout {
    _Atomic uint64_t next_look; /* on the coarse clock */
    long pid;
};

/* Unlike a real one it survives a fork, and takes the open calls into the child. */
struct private_recorder {
    struct recorder recorder;
    alignas(struct thread_buffer) char buffer[sizeof(struct thread_buffer)];
};

static void (*_Atomic join_session)(void);
static struct lookout *lookout;
static pthread_key_t thread_end_key;

static _Thread_local struct recorder *own;
static _Thread_local bool has_ended;

static void at_thread_end(void *recorder)
{
    has_ended = true;
    if (this_recorder == recorder)
        recorder_pool_unbind();
    own = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    KERNEL(munmap, recorder, sizeof(struct private_recorder));
}

void standby_start(void (*join)(void))
{
    lookout = private_memory_wiped_on_fork(sizeof *lookout);
    if (!lookout || pthread_key_create(&thread_end_key, at_thread_end) != 0)
        return;
    lookout->pid = KERNEL(getpid);
    join_session = join;
}

void standby_cancel(void)
{
    join_session = NULL;
}

bool standby_is_on(void)
{
    return join_session && !link_is_up();
}

static void move_stack(struct recorder *to, const struct recorder *from)
{
    const uint32_t depth = shadow_depth(from->buffer);

    memcpy(to->buffer->shadow, from->buffer->shadow,
           (depth < SHADOW_FRAMES ? depth : SHADOW_FRAMES) * sizeof *to->buffer->shadow);
    shadow_set_depth(to->buffer, depth);
    to->context.on_fiber = from->context.on_fiber;
    to->entries_to_check = from->entries_to_check;
    atomic_store(&to->buffer->hook_mode, HOOK_MODE_STALE);
}

static struct recorder *new_private_recorder(void)
{
    struct private_recorder *memory = has_ended ? NULL : private_memory(sizeof *memory);

    if (!memory)
        return NULL;
    memory->recorder.buffer = (struct thread_buffer *)memory->buffer;
    memory->recorder.buffer_id = MAX_BUFFERS;
    memory->recorder.hook_mode = HOOK_MODE_GENERAL;
    pthread_setspecific(thread_end_key, memory);
    return &memory->recorder;
}

/* The buffer of the session that is over stays mapped: an interrupted hook may still be using it.
 */
static void stand_by(void)
{
    const uint64_t mask = signals_block();
    const struct recorder *former = this_recorder;

    if ((own || (own = new_private_recorder())) && former != own) {
        if (former->buffer)
            move_stack(own, former);
        this_recorder = own;
    }
    signals_restore(mask);
}

static void take_real_buffer(void)
{
    const uint64_t mask = signals_block();

    if (this_recorder == own) {
        recorder_pool_unbind();
        if (recorder_pool_take())
            move_stack(this_recorder, own);
    }
    signals_restore(mask);
}

/* A child of vfork is not to join in its parent's memory, and the loader's list of modules is not
 * to be read from the middle of a change to it. */
static bool may_join(void)
{
    if (KERNEL(getppid) == lookout->pid)
        return false;
    lookout->pid = KERNEL(getpid);
    return _r_debug.r_state == RT_CONSISTENT;
}

static void look_if_due(void)
{
    uint64_t due = atomic_load_explicit(&lookout->next_look, memory_order_relaxed);

    if (LIKELY(coarse_now() < due))
        return;
    const uint64_t mask = signals_block();
    const int saved_errno = errno;
    void (*join)(void) = join_session;
    if (atomic_compare_exchange_strong(&lookout->next_look, &due, IS_LOOKING)) {
        if (join && !link_is_up() && may_join())
            join();
        /* Joining gives this thread the first buffer. */
        if (this_recorder != own && this_recorder->buffer)
            move_stack(this_recorder, own);
        atomic_store(&lookout->next_look, coarse_now() + LOOK_INTERVAL_MS * NS_PER_MS);
    }
    errno = saved_errno;
    signals_restore(mask);
}

static bool is_of_present_session(const struct recorder *recorder)
{
    return link_is_up() && (!recorder || recorder->link_number == link_number());
}

struct recorder *standby_update(struct recorder *recorder)
{
    struct recorder *among_guests;

    if (!own || recorder != own) {
        if (!join_session || is_of_present_session(recorder) || guests_find_recorder(&among_guests))
            return recorder;
        stand_by();
        if (!own)
            return recorder;
    }
    if (!link_is_up()) {
        if (join_session)
            look_if_due();
    } else if (atomic_load(&lookout->next_look) != IS_LOOKING && process_is_traced()) {
        take_real_buffer();
    }
    return this_recorder->buffer ? this_recorder : NULL;
}
