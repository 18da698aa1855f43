/* The x86-64 side of libprofile/arch/hot_path.h. */
#ifndef LIBPROFILE_ARCH_X86_64_HOT_PATH_H
#define LIBPROFILE_ARCH_X86_64_HOT_PATH_H

#include <stdint.h>

/* One instruction is enough against signals, so it has no lock prefix. */
static inline __attribute__((always_inline)) uint64_t local_fetch_add(uint64_t *word,
                                                                      uint64_t amount)
{
    __asm__ volatile("xadd %0, %1" : "+r"(amount), "+m"(*word) : : "memory");
    return amount;
}

static inline __attribute__((always_inline)) void prefetch_ahead_for_write(const void *address)
{
    __asm__("prefetchw 512(%0)" : : "r"(address));
}

#endif
