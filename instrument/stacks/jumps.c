/* setjmp and longjmp. The stack pointer cannot say which calls a jump skips, since inlined calls
 * share their parent's. So setjmp saves a jump target in the jump buffer itself, where it also
 * survives being copied. */
#include <setjmp.h>
#include <string.h>

#include "base/hash.h"
#include "instrument/arch/frames.h"
#include "instrument/calls/filtered_calls.h"
#include "instrument/stacks/trampoline.h"
#include "instrument/waits/blocking.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/stacks/jump_target.h"
#include "libprofile/sys/real.h"
#include "libprofile/sys/relocation.h"

EXPORT _Noreturn void __longjmp_chk(jmp_buf buffer, int value);

DECLARE_REAL(setjmp);
DECLARE_REAL(_setjmp);
DECLARE_REAL(__sigsetjmp);
DECLARE_REAL(longjmp);
DECLARE_REAL(_longjmp);
DECLARE_REAL(siglongjmp);
DECLARE_REAL(__longjmp_chk);

/* The target goes in the padding after __mask_was_saved, and in a word that glibc leaves alone.
 * Both are also unused in the shorter buffer of pthread_cleanup_push. */
enum {
    DEPTH_OFFSET = offsetof(struct __jmp_buf_tag, __mask_was_saved) + sizeof(int),
    STACK_OFFSET = JUMP_BUFFER_SPARE_WORD,
    CHECK_BITS = 7,
    ADDRESS_BITS = 48, /* above the key of the stack is the number of open durations */
};

struct packed_depth {
    uint32_t check : CHECK_BITS, inside_hook : 1, depth : 24;
};

_Static_assert(DEPTH_OFFSET + sizeof(struct packed_depth) <=
                   offsetof(struct __jmp_buf_tag, __saved_mask),
               "the jump buffer has no padding for the depth");

/* It is never 0. It stops matching if a later glibc puts the word to use. */
static unsigned check_of(uint64_t stack)
{
    return hash_index(stack, CHECK_BITS) | 1;
}

static void *before_setjmp(char *buffer, struct real_function *real, uint64_t stack_pointer)
{
    struct buffer_writer *writer = writer_for(CATEGORY_FUNCTION);

    /* A jump back here would otherwise keep one call too many open. */
    if (writer)
        end_hidden_calls_if_any(writer);
    const struct jump_target here = jump_target_here(stack_pointer);
    const uint64_t stack = (uint64_t)here.durations << ADDRESS_BITS | here.stack;
    const struct packed_depth packed = {check_of(stack) % (1 << CHECK_BITS), here.inside_hook,
                                        here.depth & 0xffffff};

    memcpy(buffer + DEPTH_OFFSET, &packed, sizeof packed);
    memcpy(buffer + STACK_OFFSET, &stack, sizeof stack);
    return real_address(real);
}

#define HOOK_SETJMP(name)                                                                          \
    TRAMPOLINE(name, before_##name##_hook)(char *buffer)                                           \
    {                                                                                              \
        return before_setjmp(buffer, &real_##name, TRAMPOLINE_STACK_POINTER());                    \
    }

HOOK_SETJMP(setjmp)
HOOK_SETJMP(_setjmp)
HOOK_SETJMP(__sigsetjmp)

static void before_longjmp(const char *buffer, uint64_t stack_pointer)
{
    struct packed_depth packed;
    uint64_t stack;

    ensure_relocated();
    blocking_abandon_all();
    memcpy(&packed, buffer + DEPTH_OFFSET, sizeof packed);
    memcpy(&stack, buffer + STACK_OFFSET, sizeof stack);
    jump_to_target(packed.check == check_of(stack)
                       ? (struct jump_target){stack % (UINT64_C(1) << ADDRESS_BITS), packed.depth,
                                              packed.inside_hook, (uint16_t)(stack >> ADDRESS_BITS)}
                       : (struct jump_target){0},
                   stack_pointer);
}

#define HOOK_LONGJMP(name)                                                                         \
    EXPORT void name(jmp_buf buffer, int value)                                                    \
    {                                                                                              \
        before_longjmp((const char *)buffer, CALLER_STACK_POINTER());                              \
        REAL(name)(buffer, value);                                                                 \
        __builtin_unreachable();                                                                   \
    }

HOOK_LONGJMP(longjmp)
HOOK_LONGJMP(_longjmp)
HOOK_LONGJMP(siglongjmp)
HOOK_LONGJMP(__longjmp_chk)
