/* A hook for a function that must see its caller's own frame, such as one that returns twice.
 *
 *     TRAMPOLINE(setjmp, before_setjmp)(jmp_buf buffer) { ...; return real_address(...); }
 *
 * exports `setjmp`, which calls `before_setjmp` with its first two arguments and then jumps, with
 * those and the stack as they were, to the address that it returned. */
#ifndef INSTRUMENT_STACKS_TRAMPOLINE_H
#define INSTRUMENT_STACKS_TRAMPOLINE_H

#include "instrument/arch/assembly.h"
#include "libprofile/sys/compiler.h"

/* In `before`: the stack pointer of the program's frame. */
#define TRAMPOLINE_STACK_POINTER() (CALLER_STACK_POINTER() + TRAMPOLINE_FRAME_BYTES)

#define TRAMPOLINE(name, before)                                                                   \
    __asm__(ASSEMBLY_FUNCTION(name, TRAMPOLINE_CODE(before)));                                     \
    static __attribute__((used)) void *before

#endif
