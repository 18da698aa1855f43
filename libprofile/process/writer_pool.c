/* A thread runs hooks even after its last destructor, when libc frees what it held. So a writer
 * is only marked as retiring then, and is taken over once the kernel no longer knows the thread. */
#include "libprofile/process/writer_pool.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>

#include "libprofile/loader/thread_keys.h"
#include "libprofile/process/process.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/process/timer_sampler.h"
#include "libprofile/process/vm_child.h"
#include "libprofile/process/writer_memory.h"
#include "libprofile/sys/side_stack.h"

/* A writer's owner is a thread id, with this bit once the thread is ending. */
#define RETIRING 0x80000000U

static struct buffer_writer without_buffer;
_Thread_local struct buffer_writer *this_writer = &without_buffer;

static _Thread_local uint32_t this_buffer_id = MAX_BUFFERS;
static _Thread_local bool was_refused;

static struct buffer_writer *_Atomic pool;
static _Atomic uint32_t thread_serial;
static pthread_key_t thread_end_key;
static bool has_key;

uint32_t writer_buffer_id(void)
{
    return this_buffer_id;
}

/* Returns false if the event was dropped. */
static bool record_thread_end(struct buffer_writer *writer)
{
    const uint64_t dropped = atomic_load(&writer->buffer->dropped_events);

    KERNEL(prctl, PR_GET_NAME, writer->context.name);
    writer_write(writer, EVENT_THREAD_END, pthread_self(), writer->context.name, THREAD_NAME_BYTES);
    return atomic_load(&writer->buffer->dropped_events) == dropped;
}

/* The buffer's next thread will clear the name. */
static void send_last_name(const struct buffer_writer *writer)
{
    struct thread_name_request request = {writer->context.tid, writer->context.thread_serial};

    if (renames_read(&writer->buffer->renames, request.tid, request.name))
        process_request(REQUEST_THREAD_NAME, &request, sizeof request, NULL, 0);
}

static void at_thread_end(void *unused)
{
    (void)unused;
    struct buffer_writer *writer = writer_for(CATEGORY_ANY);

    writer_abandon_interrupted_event();
    timer_sampler_end_thread();
    const bool is_recorded = writer && record_thread_end(writer);
    if ((writer = this_writer)->buffer) {
        if (!is_recorded)
            send_last_name(writer);
        atomic_store_explicit(&writer->buffer->depth, 0, memory_order_relaxed);
        /* Releases the writer to the exchange in take_over_from_ended_thread. */
        atomic_fetch_or(&writer->pool.owner, RETIRING);
    }
}

static struct buffer_writer *add_to_pool(struct buffer_writer *writer, uint32_t tid)
{
    if (!writer)
        return NULL;
    writer->pool.owner = tid;
    writer->pool.next = atomic_load(&pool);
    /* Publishes the writer to the load of `pool` in take_over_from_ended_thread. */
    while (!atomic_compare_exchange_weak(&pool, &writer->pool.next, writer))
        continue;
    return writer;
}

static struct buffer_writer *take_over_from_ended_thread(uint32_t tid)
{
    const long pid = KERNEL(getpid);

    for (struct buffer_writer *writer = atomic_load(&pool); writer; writer = writer->pool.next) {
        uint32_t owner = atomic_load(&writer->pool.owner);
        if (owner & RETIRING &&
            (owner == (tid | RETIRING) || KERNEL(tgkill, pid, owner & ~RETIRING, 0) == -ESRCH) &&
            atomic_compare_exchange_strong(&writer->pool.owner, &owner, tid)) {
            atomic_store_explicit(&writer->buffer->depth, 0, memory_order_relaxed);
            return writer;
        }
    }
    return NULL;
}

struct buffer_writer *writer_pool_find(uint32_t tid)
{
    struct buffer_writer *writer = atomic_load(&pool);

    while (writer && atomic_load(&writer->pool.owner) != tid)
        writer = writer->pool.next;
    return writer;
}

void writer_assign_thread(struct buffer_writer *writer, uint32_t tid)
{
    writer->process = this_process();
    writer->context.on_fiber = writer->entries_to_check = 0;
    memset(&writer->spans, 0, offsetof(struct open_spans, calls));
    writer->timed_depth = 0;
    writer->has_arguments = false;
    writer->context.tid = process_public_tid(tid);
    writer->context.thread_serial = atomic_fetch_add(&thread_serial, 1);
    renames_clear(&writer->buffer->renames);
    KERNEL(prctl, PR_GET_NAME, writer->context.name);
    writer->buffer->writer.tid = writer->context.tid;
    writer->buffer->writer.thread_serial = writer->context.thread_serial;
    memcpy(writer->buffer->writer.name, writer->context.name, THREAD_NAME_BYTES);
    writer->hook_mode = HOOK_MODE_GENERAL;
    atomic_store(&writer->buffer->hook_mode, HOOK_MODE_STALE);
}

static void bind_to_this_thread(struct buffer_writer *writer, uint32_t tid)
{
    was_refused = !writer;
    this_writer = writer ? writer : &without_buffer;
    this_buffer_id = writer ? writer->buffer_id : MAX_BUFFERS;
    if (!writer)
        return;
    writer_assign_thread(writer, tid);
    if (has_key)
        pthread_setspecific(thread_end_key, writer);
}

static void start_with(struct buffer_writer *first)
{
    const uint32_t tid = (uint32_t)KERNEL(gettid);

    if (!has_key)
        has_key = thread_key_create(&thread_end_key, at_thread_end);
    atomic_store(&pool, NULL);
    bind_to_this_thread(add_to_pool(first, tid), tid);
}

void writer_pool_start(const struct buffer_grant *first_buffer)
{
    start_with(writer_memory_first(first_buffer, this_writer));
}

void writer_pool_restart(const struct buffer_grant *first_buffer)
{
    start_with(writer_memory_new(first_buffer));
}

void writer_pool_unbind(void)
{
    bind_to_this_thread(NULL, 0);
    was_refused = false;
}

static void take_writer(void *unused)
{
    (void)unused;
    /* A signal handler, or the first hook in a forked child, may have taken a writer by now. */
    if (this_writer->buffer)
        return;
    const uint32_t tid = (uint32_t)KERNEL(gettid);
    struct buffer_writer *writer = take_over_from_ended_thread(tid);
    struct buffer_grant grant;
    if (!writer && process_request(REQUEST_BUFFER, NULL, 0, &grant, sizeof grant) == sizeof grant)
        writer = add_to_pool(writer_memory_new(&grant), tid);
    bind_to_this_thread(writer, tid);
    if (writer)
        timer_sampler_add_thread();
}

struct buffer_writer *writer_pool_take(void)
{
    struct buffer_writer *in_vm_group;

    if (vm_group_find_writer(&in_vm_group))
        return in_vm_group;
    if (!process_is_traced() || was_refused)
        return NULL;
    side_stack_run(take_writer, NULL);
    return this_writer->buffer ? this_writer : NULL;
}
