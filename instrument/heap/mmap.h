/* What start-up and the hook of syscall() need from the hooks of mmap and its relatives. */
#ifndef INSTRUMENT_HEAP_MMAP_H
#define INSTRUMENT_HEAP_MMAP_H

#include <sys/syscall.h>

#include "libprofile/unwind/backtrace.h"

/* Finds the libraries whose mappings are not the program's. Call it once, at start-up, after
 * allocator_check_place. */
void mmap_hooks_start(void);

static inline bool is_mapping_call(long number)
{
    return number == SYS_mmap || number == SYS_munmap || number == SYS_mremap ||
           number == SYS_mprotect || number == SYS_pkey_mprotect;
}

/* Makes such a call with the real syscall(), and records it. `words` are its six arguments. */
long mapping_by_system_call(long number, const long *words, const struct caller *caller);

#endif
