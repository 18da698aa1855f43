/* A thread runs hooks even after its last destructor, when libc frees what it held. So a recorder
 * is only marked as retiring then, and is taken over once the kernel no longer knows the thread. */
#include "libprofile/process/writer_pool.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

#include "libprofile/process/process.h"
#include "libprofile/process/vm_child.h"
#include "libprofile/process/writer_memory.h"
#include "libprofile/sys/signals.h"

/* A recorder's owner is a thread id, with this bit once the thread is ending. */
#define RETIRING 0x80000000U

static struct recorder without_buffer;
_Thread_local struct recorder *this_recorder = &without_buffer;

static _Thread_local uint32_t this_buffer_id = MAX_BUFFERS;
static _Thread_local bool was_refused;

static struct recorder *_Atomic pool;
static _Atomic uint32_t thread_serial;
static pthread_key_t thread_end_key;
static bool has_key;

uint32_t recorder_buffer_id(void)
{
    return this_buffer_id;
}

static void at_thread_end(void *unused)
{
    (void)unused;
    struct recorder *recorder = recorder_for(CATEGORY_ANY);

    recorder_abandon_interrupted_event();
    if (recorder) {
        KERNEL(prctl, PR_GET_NAME, recorder->context.name);
        recorder_write(recorder, EVENT_THREAD_END, pthread_self(), recorder->context.name,
                       THREAD_NAME_BYTES);
    }
    if ((recorder = this_recorder)->buffer) {
        atomic_store_explicit(&recorder->buffer->depth, 0, memory_order_relaxed);
        atomic_fetch_or(&recorder->owner, RETIRING);
    }
}

static struct recorder *add_to_pool(struct recorder *recorder, uint32_t tid)
{
    if (!recorder)
        return NULL;
    recorder->owner = tid;
    recorder->next = atomic_load(&pool);
    while (!atomic_compare_exchange_weak(&pool, &recorder->next, recorder))
        continue;
    return recorder;
}

static struct recorder *take_over_from_ended_thread(uint32_t tid)
{
    const long pid = KERNEL(getpid);

    for (struct recorder *recorder = atomic_load(&pool); recorder; recorder = recorder->next) {
        uint32_t owner = atomic_load(&recorder->owner);
        if (owner & RETIRING &&
            (owner == (tid | RETIRING) || KERNEL(tgkill, pid, owner & ~RETIRING, 0) == -ESRCH) &&
            atomic_compare_exchange_strong(&recorder->owner, &owner, tid)) {
            atomic_store_explicit(&recorder->buffer->depth, 0, memory_order_relaxed);
            return recorder;
        }
    }
    return NULL;
}

void recorder_introduce_thread(struct recorder *recorder, uint32_t tid)
{
    recorder->context.on_fiber = recorder->entries_to_check = 0;
    memset(&recorder->spans, 0, offsetof(struct open_spans, calls));
    recorder->timed_depth = 0;
    recorder->context.tid = process_public_tid(tid);
    recorder->context.thread_serial = atomic_fetch_add(&thread_serial, 1);
    KERNEL(prctl, PR_GET_NAME, recorder->context.name);
    recorder->buffer->writer.tid = recorder->context.tid;
    recorder->buffer->writer.thread_serial = recorder->context.thread_serial;
    memcpy(recorder->buffer->writer.name, recorder->context.name, THREAD_NAME_BYTES);
    recorder->hook_mode = HOOK_MODE_GENERAL;
    atomic_store(&recorder->buffer->hook_mode, HOOK_MODE_STALE);
}

static void bind_to_this_thread(struct recorder *recorder, uint32_t tid)
{
    was_refused = !recorder;
    this_recorder = recorder ? recorder : &without_buffer;
    this_buffer_id = recorder ? recorder->buffer_id : MAX_BUFFERS;
    if (!recorder)
        return;
    recorder_introduce_thread(recorder, tid);
    if (has_key)
        pthread_setspecific(thread_end_key, recorder);
}

static void start_with(struct recorder *first)
{
    const uint32_t tid = (uint32_t)KERNEL(gettid);

    if (!has_key)
        has_key = pthread_key_create(&thread_end_key, at_thread_end) == 0;
    atomic_store(&pool, NULL);
    bind_to_this_thread(add_to_pool(first, tid), tid);
}

void recorder_pool_start(const struct buffer_grant *first_buffer)
{
    start_with(recorder_memory_first(first_buffer, this_recorder));
}

void recorder_pool_restart(const struct buffer_grant *first_buffer)
{
    start_with(recorder_memory_new(first_buffer));
}

void recorder_pool_unbind(void)
{
    bind_to_this_thread(NULL, 0);
    was_refused = false;
}

struct recorder *recorder_pool_take(void)
{
    struct recorder *among_guests;

    if (guests_find_recorder(&among_guests))
        return among_guests;
    if (!process_is_traced() || was_refused)
        return NULL;
    uint64_t mask = signals_block();
    /* A handler, or the first hook in a forked child, may have seen to it by now. */
    if (!this_recorder->buffer) {
        const uint32_t tid = (uint32_t)KERNEL(gettid);
        struct recorder *recorder = take_over_from_ended_thread(tid);
        struct buffer_grant grant;
        if (!recorder &&
            process_request(REQUEST_BUFFER, NULL, 0, &grant, sizeof grant) == sizeof grant)
            recorder = add_to_pool(recorder_memory_new(&grant), tid);
        bind_to_this_thread(recorder, tid);
    }
    signals_restore(mask);
    return this_recorder->buffer ? this_recorder : NULL;
}
