/* The aarch64 side of libprofile/arch/relocations.h. */
#ifndef LIBPROFILE_ARCH_AARCH64_RELOCATIONS_H
#define LIBPROFILE_ARCH_AARCH64_RELOCATIONS_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    RELOCATION_RELATIVE = R_AARCH64_RELATIVE,
    RELOCATION_INDIRECT = R_AARCH64_IRELATIVE,
    RELOCATION_CALL = R_AARCH64_JUMP_SLOT,
    RELOCATION_GOT = R_AARCH64_GLOB_DAT,
    RELOCATION_POINTER = R_AARCH64_ABS64,
    RELOCATION_THREAD_LOCAL = R_AARCH64_TLS_TPREL,
};

enum { UNRELOCATED_WRITER_IS_STALE = false };

#define JUMP_REACH (UINT64_C(1) << 27)

static inline uint32_t displacement_plus(uint32_t word, uint32_t distance)
{
    const uint32_t field = 0x03ffffff;

    return (word & ~field) | ((word + distance / 4) & field);
}

static inline uint64_t thread_pointer(void)
{
    return (uint64_t)__builtin_thread_pointer();
}

#endif
