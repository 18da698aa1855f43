/* What unwinding needs to know of the architecture. Each one defines:
 *
 *     LIBUNWIND_NAME
 *         The library to load.
 *     PROGRAM_COUNTER, FRAME_POINTER, LINK_REGISTER
 *         libunwind's numbers for the registers, or -1 for one that does not exist.
 *     bool find_signal_frame(uint64_t return_address, struct signal_frame_offsets *saved)
 *         Whether this is the code that a signal handler returns to, where no unwind table says
 *         so. If it is, fills in `saved`. Any address is safe.
 *     SIGNAL_LINK_REGISTER_OFFSET
 *         Where a signal frame has the link register, or 0 if there is no such register.
 *     struct cfi_range cfi_to_adjust(const struct eh_frame_header *header, uint64_t address)
 *         The call frame instructions of the function at the address, if libunwind may refuse any.
 *     uint64_t cfi_word_for_libunwind(struct cfi_range instructions, address, word)
 *         `word` was read from `address`. Returns it, with each of those instructions that
 *         libunwind refuses made a no-op. */
#ifndef LIBPROFILE_ARCH_UNWINDING_H
#define LIBPROFILE_ARCH_UNWINDING_H

#include <stdint.h>

#include "protocol/unwind/eh_frame.h"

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
