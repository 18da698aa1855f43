/* A function that signs its return address (-mbranch-protection) says so in its unwind table, with
 * DW_CFA_AARCH64_negate_ra_state, which libunwind 1.6 refuses. We strip signatures anyway, so we
 * hide that instruction from it. */
#ifndef LIBPROFILE_ARCH_AARCH64_POINTER_AUTH_H
#define LIBPROFILE_ARCH_AARCH64_POINTER_AUTH_H

#include <stdint.h>

/* `word` was read from `address`, and a function's call frame instructions run from `start` to
 * `end`. Returns the word, with each such instruction in it replaced by DW_CFA_nop. */
uint64_t pointer_auth_hide(const uint8_t *start, const uint8_t *end, uint64_t address,
                           uint64_t word);

#endif
