/* What a stub calls (see planner/arch/). A stub runs between two of the program's instructions, so
 * its hook keeps the flags and every register.
 *
 * The code here saves the general registers. The vector registers need no saving: the runtime is
 * compiled not to use them, and it calls other libraries only from a side stack, which saves them.
 * tests/system/patch/registers.sh checks both.
 *
 * Each architecture defines:
 *
 *     STUB_HOOK_CODE(handler)
 *         Calls handler(function, stack_pointer). The stack pointer is the address of the highest
 *         word of the function's frame.
 *     STUB_JUMP_HOOK_CODE(handler)
 *         The same for STUB_HOOK_JUMP, with the jump's target as a third argument.
 *     STUB_CAPTURE_HOOK_CODE(handler)
 *         The same with a struct captured_registers as the third argument.
 *     STUB_DETOUR_HOOK_CODE(handler)
 *         Calls handler(detour, arguments, result, return_address, stack_pointer, frame_pointer),
 *         and returns to the function's caller, which may count on any register that the function
 *         does not change. `arguments` points to the first five, and `result` to that register.
 *     EMPTY_PATCHED_FUNCTION_CODE(self, hooks)
 *         A function that does nothing, as it runs once it is patched. */
#ifndef INSTRUMENT_ARCH_STUB_HOOKS_H
#define INSTRUMENT_ARCH_STUB_HOOKS_H

#if defined(__x86_64__)
#include "instrument/arch/x86_64/stub_hooks.h"
#else
#include "instrument/arch/aarch64/stub_hooks.h"
#endif

#endif
