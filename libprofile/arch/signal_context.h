/* What a signal handler needs to know of the architecture. Each one defines:
 *
 *     struct interrupted_registers registers_in(const ucontext_t *context)
 *     SIGNAL_RETURN_CODE
 *         The code that a handler returns to.
 *     SIGNAL_RETURN_FLAG
 *         The flag of rt_sigaction that names that code, or 0 if the kernel has its own. */
#ifndef LIBPROFILE_ARCH_SIGNAL_CONTEXT_H
#define LIBPROFILE_ARCH_SIGNAL_CONTEXT_H

#include <stdint.h>
#include <ucontext.h>

struct interrupted_registers {
    uint64_t program_counter, stack_pointer, frame_pointer;
    uint64_t link_register; /* 0 if there is none */
};

#if defined(__x86_64__)
#include "libprofile/arch/x86_64/signal_context.h"
#else
#include "libprofile/arch/aarch64/signal_context.h"
#endif

#endif
