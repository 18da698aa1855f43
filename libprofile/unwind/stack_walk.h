/* A walk up the calling thread's stack, a frame at a time. It reads only what stack_pages.h allows.
 * Safe in a signal handler and after a fork; errno is kept. */
#ifndef LIBPROFILE_UNWIND_STACK_WALK_H
#define LIBPROFILE_UNWIND_STACK_WALK_H

#include "libprofile/unwind/stack_pages.h"
#include "libprofile/unwind/unwind_rules.h"
#include "protocol/events.h"

/* A larger step up the stack means that the unwind tables are wrong. */
#define MAX_FRAME_BYTES (UINT64_C(1) << 28)

/* A frame, as it was when it made a call. */
struct caller {
    uint64_t return_address, stack_pointer, frame_pointer;
};

/* The caller of the current function. It is best taken in the hook itself. Deeper in the runtime it
 * gives the same stack, but unwinding is then never skipped. */
#define THIS_CALLER()                                                                              \
    (&(const struct caller){(uint64_t)__builtin_return_address(0), CALLER_STACK_POINTER(),         \
                            *(const uint64_t *)__builtin_frame_address(0)})

struct stack_walk {
    struct caller frame;
    uint64_t page;          /* one that is known to be readable */
    uint64_t link_register; /* what it held where a signal or a stub last interrupted a frame */
    bool passed_signal, has_link_register;
};

/* Without the signature that aarch64 may have put above it. */
static ALWAYS_INLINE uint64_t plain_address(uint64_t address)
{
    return address & SLOT_VALUE_MASK;
}

/* The word below the caller's stack pointer is the hook's own, so its page is readable. */
static ALWAYS_INLINE struct stack_walk stack_walk_from(const struct caller *caller)
{
    return (struct stack_walk){
        {plain_address(caller->return_address), caller->stack_pointer, caller->frame_pointer},
        (caller->stack_pointer - 1) & -(uint64_t)STACK_PAGE_BYTES};
}

/* A word that is not aligned gives a value that is no page. */
static ALWAYS_INLINE uint64_t page_of_word(uint64_t address)
{
    return address & ~(uint64_t)(STACK_PAGE_BYTES - sizeof address);
}

static ALWAYS_INLINE bool read_saved(struct stack_walk *walk, struct unwind_rule rule,
                                     uint64_t base, int32_t offset, uint64_t *word)
{
    const uint64_t address = base + (uint64_t)(int64_t)offset;
    const uint64_t page = page_of_word(address);

    if (UNLIKELY(page != walk->page)) {
        if (!stack_word_is_readable(address, walk->frame.return_address, walk->frame.stack_pointer,
                                    rule.is_proven))
            return false;
        walk->page = page;
    }
    *word = *(const uint64_t *)address;
    return true;
}

/* The interrupted instruction has yet to run. Adding 1 to its address lets it be looked up as a
 * return address is. */
static ALWAYS_INLINE bool leave_signal_frame(struct stack_walk *walk, struct unwind_rule rule,
                                             struct caller *next)
{
    const uint64_t context = walk->frame.stack_pointer;
    const int32_t link_register = unwinder_link_register_offset();

    walk->passed_signal = walk->has_link_register = true;
    if (!read_saved(walk, rule, context, rule.return_address, &next->return_address) ||
        !read_saved(walk, rule, context, rule.stack_pointer, &next->stack_pointer) ||
        !read_saved(walk, rule, context, rule.frame_pointer, &next->frame_pointer) ||
        (link_register && !read_saved(walk, rule, context, link_register, &walk->link_register)))
        return false;
    next->return_address++;
    return true;
}

/* A stub leads to the instruction that the program runs next, with 1 added as for a signal. */
static ALWAYS_INLINE bool leave_stub(struct stack_walk *walk, struct unwind_rule rule,
                                     struct caller *next)
{
    next->stack_pointer += (uint64_t)(int64_t)rule.stack_pointer;
    next->return_address += (uint64_t)(int64_t)rule.return_address;
    walk->has_link_register |= rule.frame_pointer != 0;
    return !rule.frame_pointer ||
           read_saved(walk, rule, next->stack_pointer, rule.frame_pointer, &walk->link_register);
}

/* Only a frame that a signal or a stub interrupted can be a leaf. Its address has then been made
 * odd, which no real return address is on aarch64. */
static ALWAYS_INLINE bool leave_leaf(struct stack_walk *walk, struct unwind_rule rule,
                                     struct caller *next)
{
    if (!walk->has_link_register || walk->frame.return_address % 2 == 0 ||
        (uint64_t)rule.stack_pointer >= MAX_FRAME_BYTES)
        return false;
    next->stack_pointer += (uint64_t)rule.stack_pointer;
    next->return_address = walk->link_register & ~UINT64_C(1);
    return !rule.frame_pointer ||
           read_saved(walk, rule, next->stack_pointer, rule.frame_pointer, &next->frame_pointer);
}

/* Returns 0, which is above no frame, if it cannot be read. */
static ALWAYS_INLINE uint64_t realigned_top(struct stack_walk *walk, struct unwind_rule rule)
{
    uint64_t top;

    return read_saved(walk, rule, walk->frame.frame_pointer, rule.stack_pointer, &top) ? top : 0;
}

static ALWAYS_INLINE bool find_caller(struct stack_walk *walk, struct unwind_rule rule,
                                      struct caller *next)
{
    const struct caller *frame = &walk->frame;
    uint64_t top = (uint64_t)(int64_t)rule.stack_pointer;

    if (LIKELY(rule.kind == UNWIND_BY_STACK_POINTER))
        top += frame->stack_pointer;
    else if (rule.kind == UNWIND_SIGNAL_FRAME)
        return leave_signal_frame(walk, rule, next);
    else if (rule.kind == UNWIND_LEAF)
        return leave_leaf(walk, rule, next);
    else if (rule.kind == UNWIND_STUB)
        return leave_stub(walk, rule, next);
    else if (rule.kind == UNWIND_NO_FURTHER ||
             frame->frame_pointer - frame->stack_pointer >= MAX_FRAME_BYTES)
        return false;
    else if (rule.kind == UNWIND_BY_FRAME_POINTER)
        top += frame->frame_pointer;
    else
        top = realigned_top(walk, rule);

    if (UNLIKELY(top - frame->stack_pointer - 1 >= MAX_FRAME_BYTES))
        return false;
    next->stack_pointer = top;
    if (UNLIKELY(rule.kind == UNWIND_REALIGNED)
            ? !read_saved(walk, rule, frame->frame_pointer, rule.frame_pointer,
                          &next->frame_pointer)
            : rule.frame_pointer &&
                  !read_saved(walk, rule, top, rule.frame_pointer, &next->frame_pointer))
        return false;
    return read_saved(walk, rule, top, rule.return_address, &next->return_address);
}

/* Moves to the frame's caller, or returns false if none can be found. `rule` must be the frame's,
 * and is updated if this step proves it. */
static ALWAYS_INLINE bool stack_walk_step(struct stack_walk *walk, struct unwind_rule *rule)
{
    struct caller next = walk->frame;

    if (!find_caller(walk, *rule, &next))
        return false;
    next.return_address = plain_address(next.return_address);
    if (UNLIKELY(next.return_address == 0)) {
        stack_ends_at(walk->frame.return_address, walk->frame.stack_pointer);
        return false;
    }
    if (UNLIKELY(!rule->is_proven))
        rule->is_proven = unwind_rule_prove(walk->frame.return_address, next.return_address);
    walk->frame = next;
    return true;
}

#endif
