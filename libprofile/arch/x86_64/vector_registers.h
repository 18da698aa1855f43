/* The x86-64 side of libprofile/arch/vector_registers.h. */
#ifndef LIBPROFILE_ARCH_X86_64_VECTOR_REGISTERS_H
#define LIBPROFILE_ARCH_X86_64_VECTOR_REGISTERS_H

#include <cpuid.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>

/* x87, SSE, AVX, AVX-512, and APX's extra registers. No library that we call uses AMX. */
enum { SAVED_COMPONENTS = 0xe7 | 1 << 19 };

struct vector_registers {
    alignas(64) uint8_t legacy[512];
    uint64_t header[8];
    uint8_t extended[3072];
};

/* The answer is kept, since a virtual machine takes microseconds for cpuid. */
static inline bool has_xsave(void)
{
    enum { UNKNOWN, NO, YES };
    static _Atomic int answer;
    unsigned a, b, c, d;

    if (answer == UNKNOWN)
        answer = __get_cpuid(1, &a, &b, &c, &d) && c & bit_OSXSAVE ? YES : NO;
    return answer == YES;
}

static inline void vector_registers_save(struct vector_registers *saved)
{
    /* xsave fills in only a part of it, and xrstor refuses any other bit. */
    for (unsigned i = 0; i < sizeof saved->header / sizeof *saved->header; i++)
        saved->header[i] = 0;
    if (has_xsave())
        __asm__ volatile("xsave64 %0" : "+m"(*saved) : "a"(SAVED_COMPONENTS), "d"(0) : "memory");
    else
        __asm__ volatile("fxsave64 %0" : "+m"(*saved) : : "memory");
}

static inline void vector_registers_restore(const struct vector_registers *saved)
{
    if (has_xsave())
        __asm__ volatile("xrstor64 %0" : : "m"(*saved), "a"(SAVED_COMPONENTS), "d"(0) : "memory");
    else
        __asm__ volatile("fxrstor64 %0" : : "m"(*saved) : "memory");
}

#endif
