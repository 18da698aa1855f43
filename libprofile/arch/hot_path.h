/* The instructions with which an event is written. Each architecture defines:
 *
 *     uint64_t local_fetch_add(uint64_t *word, uint64_t amount)
 *         Adds to the word and returns its old value. A signal cannot split it, and the compiler
 *         moves no earlier store past it, but it need not be atomic between threads.
 *     void prefetch_ahead_for_write(const void *address)
 *         Fetches the cache line 512 bytes past the address, ready to be written. */
#ifndef LIBPROFILE_ARCH_HOT_PATH_H
#define LIBPROFILE_ARCH_HOT_PATH_H

#if defined(__x86_64__)
#include "libprofile/arch/x86_64/hot_path.h"
#else
#include "libprofile/arch/aarch64/hot_path.h"
#endif

#endif
