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

enum { SIGNAL_LINK_REGISTER_OFFSET = 0 };

static inline struct cfi_range cfi_to_adjust(const struct eh_frame_header *header, uint64_t address)
{
    (void)header, (void)address;
    return (struct cfi_range){0};
}

static inline uint64_t cfi_word_for_libunwind(struct cfi_range instructions, uint64_t address,
                                              uint64_t word)
{
    (void)instructions, (void)address;
    return word;
}

#endif
