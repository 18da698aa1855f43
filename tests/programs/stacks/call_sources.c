/* Functions that report their calls as patched ones would, mixed with instrumented ones. */
#include <setjmp.h>
#include <stdbool.h>

#define INSTRUMENTED __attribute__((noinline))
#define PATCHED __attribute__((noinline, no_instrument_function))
#define ENTER(function) stub_enter((void *)(function), __builtin_frame_address(0))
#define EXIT(function) stub_exit((void *)(function), __builtin_frame_address(0))

void stub_enter(void *function, void *stack_pointer);
void stub_exit(void *function, void *stack_pointer);

static jmp_buf back;

static INSTRUMENTED void hooked(void)
{
    __asm__ volatile("");
}

static PATCHED void patched(void)
{
    ENTER(patched);
    hooked();
    EXIT(patched);
}

/* Only the outermost call reports its exit. */
static PATCHED void loses_exits(int depth, bool is_outermost)
{
    ENTER(loses_exits);
    if (depth > 1)
        loses_exits(depth - 1, false);
    if (is_outermost)
        EXIT(loses_exits);
}

/* The inner call reports only its exit, which must not end the outer one. */
static PATCHED void loses_entry(bool is_outermost)
{
    if (is_outermost) {
        ENTER(loses_entry);
        loses_entry(false);
        hooked();
    }
    EXIT(loses_entry);
}

static PATCHED void jumps(void)
{
    ENTER(jumps);
    longjmp(back, 1);
}

int main(void)
{
    loses_exits(3, true);
    loses_entry(true);
    if (!setjmp(back))
        jumps();
    /* Enough to fill several sub-buffers. */
    for (int i = 0; i < 10000; i++)
        patched();
    return 0;
}
