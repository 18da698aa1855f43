/* A function that signs its return address (-mbranch-protection) says so in its unwind table, with
 * DW_CFA_AARCH64_negate_ra_state, which libunwind 1.6 refuses. We strip signatures anyway, so we
 * hide that instruction from it. */
#ifndef LIBPROFILE_ARCH_AARCH64_POINTER_AUTH_H
#define LIBPROFILE_ARCH_AARCH64_POINTER_AUTH_H

#include <stdint.h>

#include "protocol/unwind/eh_frame.h"

/* The call frame instructions of the function at `address`; empty if they cannot be found. */
struct cfi_range pointer_auth_find_instructions(const struct eh_frame_header *header,
                                                uint64_t address);

/* `word` was read from `address`. Returns it, with each such instruction among `instructions`
 * replaced by DW_CFA_nop. */
uint64_t pointer_auth_hide(struct cfi_range instructions, uint64_t address, uint64_t word);

#endif
