#include "instrument/waits/blocking.h"

#include <unwind.h>

#include "instrument/calls/entry_checks.h"
#include "instrument/calls/filtered_calls.h"
#include "instrument/waits/waiters.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/guard.h"

static _Thread_local struct {
    unsigned count;
    const volatile void *objects[BLOCKING_LEVELS];
} open_calls;

struct buffer_writer *blocking_writer(enum category category)
{
    ensure_relocated();
    struct buffer_writer *writer =
        guard_is_held || open_calls.count == BLOCKING_LEVELS ? NULL : writer_for(category);

    if (writer && open_calls.count == 0) {
        end_hidden_calls_if_any(writer);
        entry_checks_before_event(writer);
    }
    return writer;
}

unsigned blocking_enter(const volatile void *object)
{
    const unsigned level = open_calls.count++;

    /* The level is claimed before it is filled, or a signal handler's call would overwrite it. */
    atomic_signal_fence(memory_order_seq_cst);
    if (object)
        waiters_add(object);
    open_calls.objects[level] = object;
    return level;
}

void blocking_leave(unsigned level, int64_t result)
{
    if (level >= open_calls.count)
        return;
    struct buffer_writer *writer = writer_for(CATEGORY_ANY);
    /* The stamp must come after that of the release which ended the wait. */
    ticks_fence();
    if (writer)
        writer_write(writer, EVENT_UNBLOCK, unblock_value(level, result), NULL, 0);

    const volatile void *object = open_calls.objects[level];
    open_calls.objects[level] = NULL;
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
