/* setjmp and longjmp. The stack pointer cannot say which calls a jump skips, since inlined calls
 * share their parent's. So setjmp notes the depth of the shadow stack in the jump buffer itself,
 * where it also survives being copied. */
#include <setjmp.h>

#include "instrument/trampoline.h"
#include "libprofile/real.h"
#include "libprofile/shadow_stack.h"

EXPORT _Noreturn void __longjmp_chk(jmp_buf buffer, int value);

DECLARE_REAL(setjmp);
DECLARE_REAL(_setjmp);
DECLARE_REAL(__sigsetjmp);
DECLARE_REAL(longjmp);
DECLARE_REAL(_longjmp);
DECLARE_REAL(siglongjmp);
DECLARE_REAL(__longjmp_chk);

enum { NOTE_MARK = 0xf7, NOTE_MARK_BITS = 8 };

/* The padding after __mask_was_saved. The shorter buffer of pthread_cleanup_push has it too. */
static uint32_t *note_in(struct __jmp_buf_tag *buffer)
{
    enum { OFFSET = offsetof(struct __jmp_buf_tag, __mask_was_saved) + sizeof(int) };
    _Static_assert(OFFSET + sizeof(uint32_t) <= offsetof(struct __jmp_buf_tag, __saved_mask),
                   "the jump buffer has no padding for the note");
    return (uint32_t *)((char *)buffer + OFFSET);
}

static void *before_setjmp(struct __jmp_buf_tag *buffer, struct real_function *real)
{
    struct recorder *recorder = recorder_prepare();

    *note_in(buffer) = recorder ? shadow_depth(recorder->lane) << NOTE_MARK_BITS | NOTE_MARK : 0;
    return real_address(real);
}

#define HOOK_SETJMP(name)                                                                          \
    TRAMPOLINE(name, before_##name##_hook)(struct __jmp_buf_tag * buffer)                          \
    {                                                                                              \
        return before_setjmp(buffer, &real_##name);                                                \
    }

HOOK_SETJMP(setjmp)
HOOK_SETJMP(_setjmp)
HOOK_SETJMP(__sigsetjmp)

static void before_longjmp(struct __jmp_buf_tag *buffer)
{
    const uint32_t note = *note_in(buffer);
    struct recorder *recorder = recorder_prepare();

    if (!recorder)
        return;
    recorder_abandon_interrupted_event();
    if ((uint8_t)note == NOTE_MARK)
        shadow_unwind_to(recorder, note >> NOTE_MARK_BITS);
}

#define HOOK_LONGJMP(name)                                                                         \
    EXPORT void name(jmp_buf buffer, int value)                                                    \
    {                                                                                              \
        before_longjmp(buffer);                                                                    \
        REAL(name)(buffer, value);                                                                 \
        __builtin_unreachable();                                                                   \
    }

HOOK_LONGJMP(longjmp)
HOOK_LONGJMP(_longjmp)
HOOK_LONGJMP(siglongjmp)
HOOK_LONGJMP(__longjmp_chk)
