#include "instrument/calls/stub_hooks.h"

#include "instrument/arch/stub_hooks.h"
#include "instrument/calls/call_events.h"
#include "libprofile/sys/side_stack.h"

#define HANDLER static __attribute__((used, aligned(CACHE_LINE))) void

HANDLER on_entry(uint64_t function, uint64_t stack_pointer)
{
    if (LIKELY(!stub_is_paused(stack_pointer)))
        call_enter(CALL_FROM_STUB, function, stack_pointer);
}

HANDLER on_exit_site(uint64_t function, uint64_t stack_pointer)
{
    if (LIKELY(!stub_is_paused(stack_pointer)))
        call_exit(CALL_FROM_STUB, function, stack_pointer);
}

/* A jump to the function's own start is a call, since it passes the entry's stub. */
HANDLER on_jump(const struct plan_jump *jump, uint64_t stack_pointer, uint64_t target)
{
    const uint64_t address = target - jump->function + jump->parts[0].start;

    if (target != jump->function)
        for (int i = 0; i < PLAN_FUNCTION_PARTS; i++)
            if (address >= jump->parts[i].start && address < jump->parts[i].end)
                return;
    on_exit_site(jump->function, stack_pointer);
}

extern INTERNAL const char stub_enter_hook[], stub_exit_hook[], stub_jump_hook[];

__asm__(HIDDEN_ASSEMBLY_FUNCTION(stub_enter_hook, STUB_HOOK_CODE(on_entry)));
__asm__(HIDDEN_ASSEMBLY_FUNCTION(stub_exit_hook, STUB_HOOK_CODE(on_exit_site)));
__asm__(HIDDEN_ASSEMBLY_FUNCTION(stub_jump_hook, STUB_JUMP_HOOK_CODE(on_jump)));
__asm__(HIDDEN_ASSEMBLY_FUNCTION(empty_patched_function,
                                 EMPTY_PATCHED_FUNCTION_CODE(empty_patched_function,
                                                             STUB_HOOK_ADDRESSES)));

__attribute__((used)) const void *const STUB_HOOK_ADDRESSES[STUB_HOOKS] = {
    [STUB_HOOK_ENTER] = stub_enter_hook,
    [STUB_HOOK_EXIT] = stub_exit_hook,
    [STUB_HOOK_JUMP] = stub_jump_hook,
};
