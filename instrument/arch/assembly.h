/* The hooks that must be written in assembly. Each architecture defines:
 *
 *     TRAMPOLINE_CODE(before)
 *         Calls `before` with the first two arguments, restores them, and jumps to the address that
 *         it returned (see instrument/stacks/trampoline.h).
 *     TRAMPOLINE_FRAME_BYTES
 *         How far the stack pointer is below the program's when `before` is called.
 *     LOADER_TRAMPOLINE_CODE(before)
 *         The same for three arguments. `before` gets the return address as its fourth, and the
 *         sixth as it was.
 *     THUNKS_CODE(table)
 *         THUNK_COUNT pieces of THUNK_BYTES. Each passes its own element of the table as the sixth
 *         argument, and jumps to the address at its start (see instrument/imports/thunks.h).
 *     MAKECONTEXT_CODE
 *         Calls before_makecontext with the first argument and the address of the second, and jumps
 *         to the address that it returned, with all arguments in place.
 *     FIBER_START_CODE
 *         Calls the function that context_set_fiber_registers left, with the arguments that it was
 *         started with. Then it passes the link to after_fiber, and returns.
 *     VFORK_CODE
 *         Calls before_vfork, makes the system call, and passes both results to after_vfork (see
 *         instrument/process/clones.c). All that the parent needs afterwards stays in registers,
 *         since the child overwrites the stack. */
#ifndef INSTRUMENT_ARCH_ASSEMBLY_H
#define INSTRUMENT_ARCH_ASSEMBLY_H

#define TEXT_OF(number) #number
#define NUMBER(macro) TEXT_OF(macro)

#define THUNK_COUNT 512
#define THUNK_BYTES 32
#define THUNK_ELEMENT_BYTES 32

#if defined(__x86_64__)
#include "instrument/arch/x86_64/assembly.h"
#else
#include "instrument/arch/aarch64/assembly.h"
#endif

#endif
