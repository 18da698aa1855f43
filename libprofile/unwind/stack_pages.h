/* Which memory the unwinder may read.
 *
 * Nothing says where a stack ends: the program may have switched to it by hand, and its unwind
 * tables may be wrong. So before a walk reads from another page, the kernel is asked whether that
 * is readable. The answer is remembered, but may go stale, so only a proven rule relies on it (see
 * struct unwind_rule). A step that led nowhere is remembered too, and is not tried again. So a
 * stack that has been seen before costs no system call. Any thread may call these functions. */
#ifndef LIBPROFILE_UNWIND_STACK_PAGES_H
#define LIBPROFILE_UNWIND_STACK_PAGES_H

#include <stdbool.h>
#include <stdint.h>

enum { STACK_PAGE_BYTES = 4096 };

/* Whether the step out of the frame with that return address and stack pointer may read the word at
 * `address`. */
bool stack_word_is_readable(uint64_t address, uint64_t return_address, uint64_t stack_pointer,
                            bool is_proven);

/* Notes that the frame has no caller. */
void stack_ends_at(uint64_t return_address, uint64_t stack_pointer);

#endif
