/* The aarch64 side of libprofile/arch/hot_path.h. */
#ifndef LIBPROFILE_ARCH_AARCH64_HOT_PATH_H
#define LIBPROFILE_ARCH_AARCH64_HOT_PATH_H

#include <stdatomic.h>
#include <stdint.h>

static inline __attribute__((always_inline)) uint64_t local_fetch_add(uint64_t *word,
                                                                      uint64_t amount)
{
    atomic_signal_fence(memory_order_seq_cst);
    return __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
}

static inline __attribute__((always_inline)) void prefetch_ahead_for_write(const void *address)
{
    __builtin_prefetch((const char *)address + 512, 1);
}

#endif
