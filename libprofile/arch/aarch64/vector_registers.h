/* The aarch64 side of libprofile/arch/vector_registers.h. The planner leaves alone the functions
 * across which the rest of an SVE register may be live. */
#ifndef LIBPROFILE_ARCH_AARCH64_VECTOR_REGISTERS_H
#define LIBPROFILE_ARCH_AARCH64_VECTOR_REGISTERS_H

#include <stdalign.h>
#include <stdint.h>

struct vector_registers {
    alignas(16) uint8_t bytes[32 * 16];
};

/* The first line is for an assembler that has been told to keep to the general registers. */
/* clang-format off */
#define FOR_EACH_VECTOR_REGISTER(instruction)                                                      \
    ".arch_extension fp\n"                                                                         \
    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n" \
    instruction " q\\n, [%0, #16 * \\n]\n"                                                         \
    ".endr\n"
/* clang-format on */

static inline void vector_registers_save(struct vector_registers *saved)
{
    __asm__ volatile(FOR_EACH_VECTOR_REGISTER("str") : : "r"(saved) : "memory");
}

static inline void vector_registers_restore(const struct vector_registers *saved)
{
    __asm__ volatile(FOR_EACH_VECTOR_REGISTER("ldr") : : "r"(saved) : "memory");
}

#endif
