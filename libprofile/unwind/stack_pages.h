/* Which memory the unwinder may read.
 *
 * Nothing says where a stack ends: the program may have switched to it by hand, and its unwind
 * tables may be wrong. So before a walk reads from another page, the kernel is asked whether that
 * is readable. The answer is remembered, but may go stale, so only a proven rule relies on it (see
 * struct unwind_rule). A step that led nowhere is remembered too, and is not tried again. So a
 * stack that has been seen before costs no system call. Any thread may call these functions. */
#ifndef LIBPROFILE_UNWIND_STACK_PAGES_H
#define LIBPROFILE_UNWIND_STACK_PAGES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "libprofile/sys/compiler.h"

enum { STACK_PAGE_BYTES = 4096, STACK_PAGE_ENTRIES = 1 << 16 };

/* A cache of the pages that were found readable. Each entry is one word, and needs no order. */
extern INTERNAL _Atomic uint64_t readable_stack_pages[STACK_PAGE_ENTRIES];

/* Pages that are close together get entries that are close together, so a small program touches
 * little of the table. Stacks are often a power of two apart, so the high bits count too. */
static ALWAYS_INLINE _Atomic uint64_t *stack_page_entry(uint64_t page)
{
    const uint64_t number = page / STACK_PAGE_BYTES;

    return &readable_stack_pages[(number + number / STACK_PAGE_ENTRIES * 67) % STACK_PAGE_ENTRIES];
}

/* Whether a proven rule may read from the page that starts at this address. */
static ALWAYS_INLINE bool stack_page_is_known(uint64_t page)
{
    return page && atomic_load_explicit(stack_page_entry(page), memory_order_relaxed) == page;
}

/* Whether the step out of the frame with that return address and stack pointer may read the word at
 * `address`. */
bool stack_word_is_readable(uint64_t address, uint64_t return_address, uint64_t stack_pointer,
                            bool is_proven);

/* Notes that the frame has no caller. */
void stack_ends_at(uint64_t return_address, uint64_t stack_pointer);

#endif
