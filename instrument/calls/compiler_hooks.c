#include "instrument/calls/compiler_hooks.h"

#include "instrument/calls/call_events.h"

__attribute__((aligned(CACHE_LINE))) void __cyg_profile_func_enter(void *address, void *call_site)
{
    (void)call_site;
    const uint64_t function = (uint64_t)address;

    call_enter(CALL_FROM_HOOK, function, CALLER_STACK_POINTER());
}

__attribute__((aligned(CACHE_LINE))) void __cyg_profile_func_exit(void *address, void *call_site)
{
    (void)call_site;
    const uint64_t function = (uint64_t)address;

    call_exit(CALL_FROM_HOOK, function, CALLER_STACK_POINTER());
}
