/* A call on another stack. Each architecture defines:
 *
 *     CALL_ON_STACK_CODE
 *         The body of `void call_on_stack(void *argument, void (*function)(void *), void *top)`.
 *         A debugger can unwind through it. */
#ifndef LIBPROFILE_ARCH_STACK_SWITCH_H
#define LIBPROFILE_ARCH_STACK_SWITCH_H

#if defined(__x86_64__)
#include "libprofile/arch/x86_64/stack_switch.h"
#else
#include "libprofile/arch/aarch64/stack_switch.h"
#endif

#endif
