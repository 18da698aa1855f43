/* Switches of stack: ucontext and Boost.Context. A hook for a switch that will return keeps its
 * jump target in its own frame. When it does return, on whichever thread, it reports its arrival
 * there. */
#include <string.h>
#include <ucontext.h>

#include "instrument/arch/frames.h"
#include "instrument/stacks/trampoline.h"
#include "libprofile/stacks/jump_target.h"
#include "libprofile/sys/late_binding.h"
#include "libprofile/sys/real.h"

struct transfer {
    void *context, *data;
};

EXPORT struct transfer jump_fcontext(void *to, void *data);
EXPORT struct transfer ontop_fcontext(void *to, void *data,
                                      struct transfer (*function)(struct transfer));

DECLARE_REAL(getcontext);
DECLARE_REAL(setcontext);
DECLARE_REAL(swapcontext);

/* A jump target in memory that may hold anything. It is valid only if `tag` matches an address. */
struct tagged_jump_target {
    uint64_t tag;
    struct jump_target target;
};

/* The kernel has 64 signals, so the rest of a context's mask is free. */
enum { TARGET_OFFSET = offsetof(ucontext_t, uc_sigmask) + 32 };

/* A suspended fcontext points to its saved registers, just under the frame of its hook. */
enum { TARGET_SEARCH_WORDS = 48 };

static uint64_t tag_for(uint64_t address)
{
    return address ^ UINT64_C(0xb00c3a2cf1be25ed);
}

/* The tag comes from the stack pointer, so it stops matching if makecontext or swapcontext changes
 * the context. */
TRAMPOLINE(getcontext, before_getcontext)(ucontext_t *context)
{
    const uint64_t stack_pointer = TRAMPOLINE_STACK_POINTER();
    const struct tagged_jump_target saved = {tag_for(stack_pointer),
                                             jump_target_here(stack_pointer)};

    memcpy((char *)context + TARGET_OFFSET, &saved, sizeof saved);
    return real_address(&real_getcontext);
}

static void before_switch_to(const ucontext_t *context, uint64_t stack_pointer)
{
    struct tagged_jump_target saved;

    memcpy(&saved, (const char *)context + TARGET_OFFSET, sizeof saved);
    if (saved.tag == tag_for(context_stack_pointer(context)))
        jump_to_target(saved.target, stack_pointer);
    else
        jump_to_unknown(stack_pointer);
}

EXPORT int setcontext(const ucontext_t *context)
{
    before_switch_to(context, CALLER_STACK_POINTER());
    return REAL(setcontext)(context);
}

EXPORT int swapcontext(ucontext_t *from, const ucontext_t *to)
{
    const struct jump_target here = jump_target_here(CALLER_STACK_POINTER());

    before_switch_to(to, CALLER_STACK_POINTER());
    const int result = REAL(swapcontext)(from, to);
    jump_arrived_at(here);
    return result;
}

static void leave_from(volatile struct tagged_jump_target *here, uint64_t stack_pointer)
{
    here->target = jump_target_here(stack_pointer);
    here->tag = tag_for((uint64_t)here);
    jump_to_unknown(stack_pointer);
}

static void arrive_at(volatile struct tagged_jump_target *here)
{
    here->tag = 0;
    jump_arrived_at(here->target);
}

struct transfer jump_fcontext(void *to, void *data)
{
    volatile struct tagged_jump_target here;

    leave_from(&here, CALLER_STACK_POINTER());
    const struct transfer from = LATE(jump_fcontext, __builtin_return_address(0))(to, data);
    arrive_at(&here);
    return from;
}

/* `function` runs on the other stack before the hook that is suspended there returns, and if it
 * throws, that hook never does. So this finds that hook's target and reports the arrival first. */
struct transfer ontop_fcontext(void *to, void *data, struct transfer (*function)(struct transfer))
{
    volatile struct tagged_jump_target here;

    leave_from(&here, CALLER_STACK_POINTER());
    for (uint64_t *word = to; word < (uint64_t *)to + TARGET_SEARCH_WORDS; word++) {
        if (*word == tag_for((uint64_t)word)) {
            arrive_at((struct tagged_jump_target *)word);
            break;
        }
    }
    const struct transfer from =
        LATE(ontop_fcontext, __builtin_return_address(0))(to, data, function);
    arrive_at(&here);
    return from;
}
