/* The x86-64 side of libprofile/arch/unwinding.h. Include that header, not this one. */
#ifndef LIBPROFILE_ARCH_X86_64_UNWINDING_H
#define LIBPROFILE_ARCH_X86_64_UNWINDING_H

#include <libunwind.h>
#include <stdbool.h>

#define LIBUNWIND_NAME "libunwind-x86_64.so.8"

enum { PROGRAM_COUNTER = UNW_X86_64_RIP, FRAME_POINTER = UNW_X86_64_RBP, LINK_REGISTER = -1 };

/* glibc has unwind tables for the code that a handler returns to. */
static inline bool find_signal_frame(uint64_t return_address, struct signal_frame_offsets *saved)
{
    (void)return_address, (void)saved;
    return false;
}

static inline uint64_t saved_link_register(uint64_t signal_frame)
{
    (void)signal_frame;
    return 0;
}

static inline uint64_t cfi_word_for_libunwind(const uint8_t *start, const uint8_t *end,
                                              uint64_t address, uint64_t word)
{
    (void)start, (void)end, (void)address;
    return word;
}

#endif
