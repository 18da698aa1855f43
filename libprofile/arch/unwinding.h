/* What unwinding needs to know of the architecture. Each one defines:
 *
 *     LIBUNWIND_NAME
 *         The library to load.
 *     PROGRAM_COUNTER, FRAME_POINTER, LINK_REGISTER
 *         libunwind's numbers for the registers, or -1 for one that does not exist.
 *     bool find_signal_frame(uint64_t return_address, struct signal_frame_offsets *saved)
 *         Whether this is the code that a signal handler returns to, where no unwind table says
 *         so. If it is, fills in `saved`. Any address is safe.
 *     uint64_t saved_link_register(uint64_t signal_frame)
 *         What the link register held when the signal came, or 0 if there is no such register.
 *     uint64_t cfi_word_for_libunwind(start, end, address, word)
 *         `word` was read from `address`, and a function's call frame instructions run from `start`
 *         to `end`. Returns the word, with any instruction that libunwind refuses made a no-op. */
#ifndef LIBPROFILE_ARCH_UNWINDING_H
#define LIBPROFILE_ARCH_UNWINDING_H

#include <stdint.h>

/* Where the interrupted registers are saved, from the stack pointer of a signal frame. */
struct signal_frame_offsets {
    int32_t stack_pointer, program_counter, frame_pointer;
};

#if defined(__x86_64__)
#include "libprofile/arch/x86_64/unwinding.h"
#else
#include "libprofile/arch/aarch64/unwinding.h"
#endif

#endif
