/* Switches of stack: ucontext and Boost.Context.
 *
 * A ucontext may be resumed any number of times, so its hooks leave no frame on the stack. The jump
 * target is kept in the context, and whoever switches to that reports the arrival. A context of
 * Boost is resumed once. Its hook keeps the target in its own frame, and reports the arrival when
 * it returns, on whichever thread. */
#include <string.h>
#include <ucontext.h>

#include "instrument/arch/frames.h"
#include "instrument/calls/entry_checks.h"
#include "instrument/stacks/trampoline.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/stacks/jump_target.h"
#include "libprofile/sys/late_binding.h"
#include "libprofile/sys/memory.h"
#include "libprofile/sys/real.h"
#include "libprofile/unwind/stack_pages.h"

struct transfer {
    void *context, *data;
};

EXPORT struct transfer jump_fcontext(void *to, void *data);
EXPORT struct transfer ontop_fcontext(void *to, void *data,
                                      struct transfer (*function)(struct transfer));

DECLARE_REAL(getcontext);
DECLARE_REAL(makecontext);
DECLARE_REAL(setcontext);
DECLARE_REAL(swapcontext);

/* A jump target in memory that may hold anything. It is valid only if `tag` matches an address. */
struct tagged_jump_target {
    uint64_t tag;
    struct jump_target target;
};

/* What a ucontext_t carries. The tag comes from the program's stack pointer, so it stops matching
 * if the program changes that by hand. */
struct saved_place {
    struct tagged_jump_target tagged;
    uint64_t is_suspended; /* swapcontext saved it */
};

_Static_assert(sizeof(struct saved_place) <= CONTEXT_SPARE_BYTES, "it must fit a context");

/* How much stack a sanitizer's hook, between ours and libc, may add to a context. */
enum { MAX_INTERPOSED_BYTES = 512 };

/* A suspended fcontext points to its saved registers, just under the frame of its hook. */
enum { TARGET_SEARCH_WORDS = 48 };

static uint64_t tag_for(uint64_t address)
{
    return address ^ UINT64_C(0xb00c3a2cf1be25ed);
}

static void save_place(ucontext_t *context, uint64_t stack_pointer, bool is_suspended)
{
    const struct saved_place place = {{tag_for(stack_pointer), jump_target_here(stack_pointer)},
                                      is_suspended};

    memcpy((char *)context + CONTEXT_SPARE_OFFSET, &place, sizeof place);
}

static bool find_place(const ucontext_t *context, struct saved_place *place)
{
    memcpy(place, (const char *)context + CONTEXT_SPARE_OFFSET, sizeof *place);
    return tag_for(place->tagged.tag) - context_stack_pointer(context) < MAX_INTERPOSED_BYTES;
}

/* Calls that an exception has left must not be parked with the others. */
static void end_unwound_calls(void)
{
    struct buffer_writer *writer = writer_for(CATEGORY_FUNCTION);

    if (writer)
        entry_checks_before_event(writer);
}

static void before_switch_to(const ucontext_t *context, uint64_t stack_pointer)
{
    struct saved_place place;

    if (!find_place(context, &place))
        jump_to_unknown(stack_pointer);
    else if (place.is_suspended)
        jump_to_suspended(place.tagged.target, stack_pointer);
    else
        jump_to_target(place.tagged.target, stack_pointer);
}

TRAMPOLINE(getcontext, before_getcontext)(ucontext_t *context)
{
    save_place(context, TRAMPOLINE_STACK_POINTER(), false);
    return real_address(&real_getcontext);
}

TRAMPOLINE(swapcontext, before_swapcontext)(ucontext_t *from, const ucontext_t *to)
{
    end_unwound_calls();
    save_place(from, TRAMPOLINE_STACK_POINTER(), true);
    before_switch_to(to, TRAMPOLINE_STACK_POINTER());
    return real_address(&real_swapcontext);
}

EXPORT int setcontext(const ucontext_t *context)
{
    __typeof__(&setcontext) real = REAL(setcontext);

    before_switch_to(context, CALLER_STACK_POINTER());
    return real(context);
}

/* When a fiber's function returns, libc goes to its uc_link without passing a hook. So such a fiber
 * starts in fiber_start, which calls the function and then after_fiber. */
INTERNAL void fiber_start(void);
__asm__(HIDDEN_ASSEMBLY_FUNCTION(fiber_start, FIBER_START_CODE));
__asm__(ASSEMBLY_FUNCTION(makecontext, MAKECONTEXT_CODE));

static __attribute__((used)) void *before_makecontext(ucontext_t *context, void (**function)(void))
{
    void *real = real_address(&real_makecontext);

    memset((char *)context + CONTEXT_SPARE_OFFSET, 0, sizeof(struct saved_place));
    if (context->uc_link) {
        context_set_fiber_registers(context, *function);
        *function = fiber_start;
    }
    return real;
}

static __attribute__((used)) void after_fiber(const ucontext_t *link)
{
    struct saved_place place;

    if (find_place(link, &place))
        jump_arrived_at(place.tagged.target);
    else
        jump_to_unknown(CALLER_STACK_POINTER());
}

static void leave_from(volatile struct tagged_jump_target *here, uint64_t stack_pointer)
{
    end_unwound_calls();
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
        /* A fiber that has not started has no hook's frame, and its stack may end here. */
        if ((uint64_t)word % STACK_PAGE_BYTES == 0 && !memory_is_readable((uint64_t)word))
            break;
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
