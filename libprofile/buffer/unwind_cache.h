/* A thread's cache of the stacks that it has unwound.
 *
 * Unwinding is a chain of look-ups, each of which waits for the one before. But its result follows
 * from the words that it has read on the stack. So the cache keeps those words and their offsets,
 * and the next time they only need to be compared.
 *
 * The stacks form a trie. Where a word differs, the stack that has been compared so far, the place
 * and the word lead to the one that agrees up to there. Nothing is removed until the cache is full,
 * and then everything is. A zeroed cache is empty. Only its own thread uses it. */
#ifndef LIBPROFILE_BUFFER_UNWIND_CACHE_H
#define LIBPROFILE_BUFFER_UNWIND_CACHE_H

#include <stdbool.h>
#include <stdint.h>

#include "protocol/backtrace.h"

enum { UNWIND_INDEX_BITS = 12, UNWIND_CACHE_WORDS = 1 << 14 };

/* Where a stack branches off. A root has no parent. */
struct stack_branch {
    uint64_t place; /* the parent's number and the step's, or a root's extent */
    uint64_t word;  /* what that step found, or a root's innermost return address */
};

/* A step has the word in its low 48 bits. Above that is its offset from the first stack pointer, in
 * words. With STEP_FRAME_POINTER the word is a frame pointer, less that stack pointer, and an
 * offset of STEP_IN_REGISTER means the caller's own. Any other word is a return address. */
#define STEP_FRAME_POINTER (UINT64_C(1) << 63)
enum { STEP_OFFSET_SHIFT = 48, STEP_IN_REGISTER = INT16_MAX, MAX_CACHED_STEPS = 2 * MAX_BACKTRACE };

struct cached_stack {
    struct stack_branch branch;
    uint32_t sent_in; /* the writer's `dictionary` when the manager was last told its number */
    stack_number number;
    uint16_t length : 14;
    uint16_t joins_calls : 1, is_cut : 1;
    uint64_t steps[];
};

struct unwind_cache {
    uint32_t rules_epoch;
    uint32_t stacks, used_words;
    uint16_t index[1 << UNWIND_INDEX_BITS]; /* by branch: a stack's place in `words`, plus 1 */
    uint64_t words[UNWIND_CACHE_WORDS];
};

#endif
