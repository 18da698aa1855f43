/* The aarch64 side of libprofile/arch/unwinding.h. Include that header, not this one. */
#ifndef LIBPROFILE_ARCH_AARCH64_UNWINDING_H
#define LIBPROFILE_ARCH_AARCH64_UNWINDING_H

#include <libunwind.h>
#include <signal.h>
#include <stddef.h>

#include "libprofile/arch/aarch64/pointer_auth.h"
#include "protocol/kernel.h"

#define LIBUNWIND_NAME "libunwind-aarch64.so.8"

/* UNW_REG_IP names the link register here. */
enum {
    PROGRAM_COUNTER = UNW_AARCH64_PC,
    FRAME_POINTER = UNW_AARCH64_X29,
    LINK_REGISTER = UNW_AARCH64_X30
};

struct signal_frame {
    siginfo_t info;
    ucontext_t context;
};

/* The kernel compares the word for us, and reports EFAULT where a load would raise a signal. */
static inline bool has_instruction(uint64_t address, uint32_t word)
{
    return !call_is_fatal(CALL_TO_TEST_MEMORY) &&
           KERNEL(futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, address, word) == 0;
}

static inline bool find_signal_frame(uint64_t return_address, struct signal_frame_offsets *saved)
{
    const uint32_t move_to_x8 = 0xd2800008 | SYS_rt_sigreturn << 5, system_call = 0xd4000001;

    *saved =
        (struct signal_frame_offsets){offsetof(struct signal_frame, context.uc_mcontext.sp),
                                      offsetof(struct signal_frame, context.uc_mcontext.pc),
                                      offsetof(struct signal_frame, context.uc_mcontext.regs[29])};
    return has_instruction(return_address, move_to_x8) &&
           has_instruction(return_address + 4, system_call);
}

enum { SIGNAL_LINK_REGISTER_OFFSET = offsetof(struct signal_frame, context.uc_mcontext.regs[30]) };

static inline struct cfi_range cfi_to_adjust(const struct eh_frame_header *header, uint64_t address)
{
    return pointer_auth_find_instructions(header, address);
}

static inline uint64_t cfi_word_for_libunwind(struct cfi_range instructions, uint64_t address,
                                              uint64_t word)
{
    return pointer_auth_hide(instructions, address, word);
}

#endif
