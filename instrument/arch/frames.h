/* What the hooks read from the program's frames and contexts. Each architecture defines:
 *
 *     uint64_t hook_return_address(uint64_t stack_pointer)
 *         Where a running hook will return to, given its caller's stack pointer. It is 0 where
 *         calls do not leave that on the stack.
 *     uint64_t context_stack_pointer(const ucontext_t *context)
 *         The stack pointer that the context resumes with.
 *     void context_set_fiber_registers(ucontext_t *context, void (*function)(void))
 *         Leaves the function and the context's uc_link where FIBER_START_CODE finds them.
 *     JUMP_BUFFER_SPARE_WORD
 *         The offset of a word that no glibc uses, in a jmp_buf or a __pthread_unwind_buf_t.
 *     CONTEXT_SPARE_OFFSET
 *         Where a ucontext_t has CONTEXT_SPARE_BYTES that neither libc nor the program writes. The
 *         end of the mask would not do, since a program may assign that.
 *     CAN_PATCH_HOOKS
 *         Whether calls of the compiler's hooks can be patched out (libprofile/patch/). */
#ifndef INSTRUMENT_ARCH_FRAMES_H
#define INSTRUMENT_ARCH_FRAMES_H

enum { CONTEXT_SPARE_BYTES = 64 };

#if defined(__x86_64__)
#include "instrument/arch/x86_64/frames.h"
#else
#include "instrument/arch/aarch64/frames.h"
#endif

#endif
