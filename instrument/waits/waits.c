#include "instrument/waits/waits.h"
#include "libprofile/process/process.h"

#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/guard.h"

struct object_event {
    struct object_payload head;
    uint64_t backtrace[MAX_BACKTRACE];
};

_Static_assert(sizeof(struct object_event) <= SCRATCH_BYTES, "it is built in scratch");

/* Returns the size of the payload. */
static size_t add_stack(struct object_event *event, struct buffer_writer *writer,
                        const struct caller *caller)
{
    if (!caller->stack_pointer) {
        event->backtrace[0] = plain_address(caller->return_address);
        return sizeof event->head + sizeof *event->backtrace;
    }
    return sizeof event->head + backtrace_capture_whole(writer, caller, event->backtrace);
}

unsigned wait_begin_as(struct object_payload head, const volatile void *object, const int *owner,
                       const struct caller *caller)
{
    struct buffer_writer *writer = blocking_writer(CATEGORY_LOCK);

    if (!writer)
        return BLOCKING_LEVELS;
    const struct scratch scratch = scratch_take(writer);
    struct object_event *event = scratch.bytes;
    const size_t size = add_stack(event, writer, caller);
    const unsigned level = blocking_enter(writer, object);
    head.level = (uint8_t)level;
    /* The owner is read after we count as a waiter, so any later owner will record an
     * EVENT_TAKE. */
    const uint32_t tid =
        owner ? (uint32_t)__atomic_load_n(owner, __ATOMIC_RELAXED) & FUTEX_TID_MASK : 0;
    if (tid)
        head.owner = process_public_tid(tid);
    event->head = head;
    writer_write(writer, EVENT_WAIT, (uintptr_t)object, event, size);
    scratch_release(writer, scratch);
    return level;
}

void wait_end(unsigned level, int error)
{
    if (error == 0 || error == EOWNERDEAD)
        blocking_leave(level, 0);
    else if (error == ETIMEDOUT || error == EINTR || error == ENOTRECOVERABLE)
        blocking_leave(level, -error);
    else
        blocking_leave(level, RESULT_NO_WAIT);
}

static struct buffer_writer *writer_for_locks(void)
{
    return guard_is_held ? NULL : writer_for(CATEGORY_LOCK);
}

void record_release(enum release_call call, const volatile void *object,
                    const struct caller *caller)
{
    struct buffer_writer *writer = call < RELEASE_CALL_COUNT ? writer_for_locks() : NULL;

    if (!writer)
        return;
    const struct scratch scratch = scratch_take(writer);
    struct object_event *event = scratch.bytes;
    event->head = (struct object_payload){.call = (uint16_t)call};
    writer_write(writer, EVENT_RELEASE, (uintptr_t)object, event, add_stack(event, writer, caller));
    scratch_release(writer, scratch);
}

void record_acquired(const volatile void *object)
{
    struct buffer_writer *writer = writer_for_locks();

    /* The stamp must come after that of the previous owner's release. */
    ticks_fence();
    if (writer)
        writer_write(writer, EVENT_TAKE, (uintptr_t)object, NULL, 0);
}
