/* The x86-64 side of libprofile/arch/relocations.h. */
#ifndef LIBPROFILE_ARCH_X86_64_RELOCATIONS_H
#define LIBPROFILE_ARCH_X86_64_RELOCATIONS_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    RELOCATION_RELATIVE = R_X86_64_RELATIVE,
    RELOCATION_INDIRECT = R_X86_64_IRELATIVE,
    RELOCATION_CALL = R_X86_64_JUMP_SLOT,
    RELOCATION_GOT = R_X86_64_GLOB_DAT,
    RELOCATION_POINTER = R_X86_64_64,
    RELOCATION_THREAD_LOCAL = R_X86_64_TPOFF64,
};

/* Before relocation every thread-local variable has the offset 0, where the ABI puts a pointer to
 * that same word. So the writer, its buffer and the hook mode all read as the thread pointer, which
 * is a multiple of 64 and so no valid mode. */
enum { UNRELOCATED_WRITER_IS_STALE = true };

#define JUMP_REACH (UINT64_C(1) << 31)

static inline uint32_t displacement_plus(uint32_t word, uint32_t distance)
{
    return word + distance;
}

static inline uint64_t thread_pointer(void)
{
    uint64_t pointer;

    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

#endif
