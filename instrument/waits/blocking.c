#include "instrument/waits/blocking.h"

#include <unwind.h>

#include "instrument/calls/entry_checks.h"
#include "instrument/calls/filtered_calls.h"
#include "instrument/waits/waiters.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/guard.h"

static _Thread_local struct {
    unsigned count;
    unsigned hiding_count; /* `count` within the call that hides its inner waits, or 0 */
    uint32_t serial;       /* of the outermost */
    const volatile void *objects[BLOCKING_LEVELS];
} open_calls;

struct buffer_writer *blocking_writer(enum category category)
{
    ensure_relocated();
    if (guard_is_held || open_calls.count == BLOCKING_LEVELS ||
        (open_calls.hiding_count && category == CATEGORY_LOCK))
        return NULL;
    struct buffer_writer *writer = writer_for(category);

    if (writer && open_calls.count == 0) {
        end_hidden_calls_if_any(writer);
        entry_checks_before_event(writer);
    }
    return writer;
}

unsigned blocking_enter(struct buffer_writer *writer, const volatile void *object)
{
    const unsigned level = open_calls.count++;

    /* The level is claimed before it is filled, or a signal handler's call would overwrite it. */
    atomic_signal_fence(memory_order_seq_cst);
    if (object)
        waiters_add(object);
    open_calls.objects[level] = object;
    if (level == 0)
        atomic_store_explicit(&writer->buffer->blocking_call,
                              (uint64_t)writer->config.interval << 32 | ++open_calls.serial,
                              memory_order_relaxed);
    return level;
}

void blocking_hide_inner_waits(unsigned level)
{
    if (level < open_calls.count)
        open_calls.hiding_count = level + 1;
}

void blocking_leave(unsigned level, int64_t result)
{
    if (level >= open_calls.count)
        return;
    struct buffer_writer *writer = writer_for(CATEGORY_ANY);
    const volatile void *object = open_calls.objects[level];

    /* The stamp must come after that of the release which ended the wait. */
    if (object)
        ticks_fence();
    if (writer) {
        writer_write(writer, EVENT_UNBLOCK, unblock_value(level, result), NULL, 0);
        if (level == 0)
            atomic_store_explicit(&writer->buffer->blocking_call, 0, memory_order_relaxed);
    }
    open_calls.objects[level] = NULL;
    if (level < open_calls.hiding_count)
        open_calls.hiding_count = 0;
    if (object)
        waiters_remove(object);
    atomic_signal_fence(memory_order_seq_cst);
    open_calls.count = level;
}

void blocking_abandon_all(void)
{
    while (open_calls.count > 0)
        blocking_leave(open_calls.count - 1, RESULT_ABANDONED);
}

_Unwind_Reason_Code blocking_personality(int version, _Unwind_Action actions);

__attribute__((used)) _Unwind_Reason_Code blocking_personality(int version, _Unwind_Action actions)
{
    (void)version;
    if (actions & _UA_CLEANUP_PHASE && open_calls.count > 0)
        blocking_leave(open_calls.count - 1, RESULT_ABANDONED);
    return _URC_CONTINUE_UNWIND;
}
