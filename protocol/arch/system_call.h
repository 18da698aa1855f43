/* The system call instruction. Each architecture defines:
 *
 *     long kernel_trap(number, a, b, c, d, e, f)
 *         Makes the call, and returns its result or -errno. Use it through protocol/kernel.h. */
#ifndef PROTOCOL_ARCH_SYSTEM_CALL_H
#define PROTOCOL_ARCH_SYSTEM_CALL_H

#if defined(__x86_64__)
#include "protocol/arch/x86_64/system_call.h"
#else
#include "protocol/arch/aarch64/system_call.h"
#endif

#endif
