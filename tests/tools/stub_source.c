/* A second source of calls, linked with the runtime: a program reports its own entries and exits
 * through it, as the stubs of patched functions would. */
#include "instrument/calls/call_events.h"

EXPORT void stub_enter(void *function, void *stack_pointer);
EXPORT void stub_exit(void *function, void *stack_pointer);

void stub_enter(void *function, void *stack_pointer)
{
    call_enter(CALL_FROM_STUB, (uint64_t)function, (uint64_t)stack_pointer);
}

void stub_exit(void *function, void *stack_pointer)
{
    call_exit(CALL_FROM_STUB, (uint64_t)function, (uint64_t)stack_pointer);
}
