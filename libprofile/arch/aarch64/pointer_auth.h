/* A function that signs its return address (aarch64's -mbranch-protection) says so in its unwind
 * table, with a step that libunwind 1.6 refuses. We strip signatures anyway, so it can be hidden.
 */
#ifndef LIBPROFILE_ARCH_AARCH64_POINTER_AUTH_H
#define LIBPROFILE_ARCH_AARCH64_POINTER_AUTH_H

#include <stdint.h>

/* A function's call frame instructions. */
struct frame_steps {
    const uint8_t *start, *end;
};

/* `word` was read from `address`. Returns it with each such step made one that does nothing. */
uint64_t without_signing_steps(struct frame_steps steps, uint64_t address, uint64_t word);

#endif
