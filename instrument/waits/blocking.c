#include "instrument/waits/blocking.h"

#include <unwind.h>

_Thread_local struct blocking_calls blocking_calls;

void blocking_hide_inner_waits(unsigned level)
{
    if (level < blocking_calls.count)
        blocking_calls.hiding_count = level + 1;
}

void blocking_leave(unsigned level, int64_t result)
{
    blocking_leave_in_line(level, result);
}

void blocking_abandon_all(void)
{
    while (blocking_calls.count > 0)
        blocking_leave(blocking_calls.count - 1, RESULT_ABANDONED);
}

_Unwind_Reason_Code blocking_personality(int version, _Unwind_Action actions);

__attribute__((used)) _Unwind_Reason_Code blocking_personality(int version, _Unwind_Action actions)
{
    (void)version;
    if (actions & _UA_CLEANUP_PHASE && blocking_calls.count > 0)
        blocking_leave(blocking_calls.count - 1, RESULT_ABANDONED);
    return _URC_CONTINUE_UNWIND;
}
