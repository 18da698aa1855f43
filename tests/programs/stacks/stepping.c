/* Interrupts a call at each of its instructions in turn, hooks included, with x86's trap flag. The
 * handler then makes more calls than a small buffer holds, jumps within itself, or jumps out. */
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

#include "../expect.h"

enum { STEPS = 120, FLOOD_CALLS = 3000, TRAP_FLAG = 0x100 };

static volatile int steps_left;
static void (*volatile action)(void);
static sigjmp_buf way_out;

static OUT_OF_LINE void leaf(void)
{
    __asm__ volatile("");
}

static OUT_OF_LINE void victim(void)
{
    __asm__ volatile("");
}

static void flood(void)
{
    for (int i = 0; i < FLOOD_CALLS; i++)
        leaf();
}

static OUT_OF_LINE void skipped(sigjmp_buf buffer)
{
    siglongjmp(buffer, 1);
}

static void jump_within(void)
{
    sigjmp_buf inside;

    if (!sigsetjmp(inside, 0))
        skipped(inside);
    flood();
}

static UNTRACED void jump_out(void)
{
    siglongjmp(way_out, 1);
}

/* It stops short of a system call, which may block the trap and so make it fatal. */
static UNTRACED void on_trap(int number, siginfo_t *info, void *interrupted)
{
    (void)number, (void)info;
#if defined(__x86_64__)
    greg_t *registers = ((ucontext_t *)interrupted)->uc_mcontext.gregs;
    if (--steps_left > 0 && memcmp((void *)registers[REG_RIP], "\x0f\x05", 2) != 0)
        return;
    registers[REG_EFL] &= ~TRAP_FLAG;
#endif
    action();
}

static OUT_OF_LINE UNTRACED void start_stepping(void)
{
#if defined(__x86_64__)
    __asm__ volatile("pushf; orq %0, (%%rsp); popf" : : "i"(TRAP_FLAG) : "memory");
#endif
}

static OUT_OF_LINE void after(void)
{
    __asm__ volatile("");
}

static UNTRACED void interrupt_everywhere(void (*chosen)(void))
{
    action = chosen;
    for (volatile int step = 1; step <= STEPS; step++) {
        steps_left = step;
        if (!sigsetjmp(way_out, 1)) {
            start_stepping();
            victim();
            for (volatile int i = 0; i < STEPS; i++)
                continue;
        }
        after();
    }
}

int main(void)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    KEEPING_ERRNO(interrupt_everywhere(flood));
    KEEPING_ERRNO(interrupt_everywhere(jump_within));
    KEEPING_ERRNO(interrupt_everywhere(jump_out));
    puts("done");
    return 0;
}
