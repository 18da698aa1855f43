/* Allocates on stacks that end at a guard page, and in frames whose unwind tables are wrong. The
 * argument says how many times. The size of each block tells the cases apart. */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "../expect.h"

enum { STACK_BYTES = 64 << 10 };

static void *volatile kept;
static volatile size_t size;
static int repeats;

/* Calls the function with the stack pointer at `top`. Its tables say nothing of the switch. */
void call_on(char *top, void (*function)(void));
/* These two claim a frame of 100 KiB, and one that is found through the frame pointer. */
void call_with_wrong_size(char *unused, void (*function)(void));
void call_with_wrong_pointer(char *frame_pointer, void (*function)(void));

#define FUNCTION(name, code)                                                                       \
    __asm__(".text\n.globl " #name "\n.type " #name ", %function\n.p2align 4\n" #name              \
            ":\n.cfi_startproc\n" code "\n.cfi_endproc\n.size " #name ", . - " #name)

/* clang-format off */
#if defined(__x86_64__)
FUNCTION(call_on, "push %rbx; .cfi_def_cfa_offset 16; mov %rsp, %rbx; mov %rdi, %rsp;"
                  "call *%rsi; mov %rbx, %rsp; pop %rbx; ret");
FUNCTION(call_with_wrong_size, "push %rbx; .cfi_def_cfa_offset 102400; call *%rsi; pop %rbx; ret");
FUNCTION(call_with_wrong_pointer, "push %rbp; mov %rdi, %rbp; .cfi_def_cfa %rbp, 16;"
                                  "call *%rsi; pop %rbp; ret");
#else
#define ENTER "stp x29, x30, [sp, #-16]!;"
#define LEAVE "ldp x29, x30, [sp], #16; ret"
FUNCTION(call_on, ENTER ".cfi_def_cfa_offset 16; .cfi_offset x30, -8; mov x29, sp; mov sp, x0;"
                  "blr x1; mov sp, x29;" LEAVE);
FUNCTION(call_with_wrong_size, ENTER ".cfi_def_cfa_offset 102400; .cfi_offset x30, -8;"
                               "blr x1;" LEAVE);
FUNCTION(call_with_wrong_pointer, ENTER "mov x29, x0; .cfi_def_cfa x29, 16; .cfi_offset x30, -8;"
                                  "blr x1;" LEAVE);
#endif
/* clang-format on */

static OUT_OF_LINE void allocate(void)
{
    free(kept = malloc(size)); // NOLINT(bugprone-signal-handler): it is raised at a safe place
    kept = NULL;
}

/* Its frame spans pages, as the first one of a fiber often does. */
static OUT_OF_LINE void job(void)
{
    char padding[9000];

    for (int i = 0; i < repeats; i++) {
        kept = padding;
        allocate();
    }
}

/* Returns the top. What lies above it can be read only if `protection` says so. */
static char *new_stack(int protection)
{
    char *bottom =
        mmap(NULL, 4 * STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    EXPECT(bottom != MAP_FAILED &&
           mprotect(bottom + STACK_BYTES, 3 * STACK_BYTES, protection) == 0);
    return bottom + STACK_BYTES;
}

static void job_under_wrong_size(void)
{
    call_with_wrong_size(NULL, job);
    kept = NULL;
}

static char *guarded_top;

static void job_under_wrong_pointer(void)
{
    call_with_wrong_pointer(guarded_top + 64, job);
    kept = NULL;
}

static void on_signal(int number)
{
    (void)number;
    job();
    kept = NULL;
}

static OUT_OF_LINE void on_signal_stack(void)
{
    const stack_t stack = {.ss_sp = new_stack(PROT_NONE) - STACK_BYTES, .ss_size = STACK_BYTES};
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};

    EXPECT(sigaltstack(&stack, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
    EXPECT(kill(getpid(), SIGUSR1) == 0);
}

static void on_fiber(ucontext_t *link)
{
    ucontext_t fiber;

    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = new_stack(PROT_NONE) - STACK_BYTES, .ss_size = STACK_BYTES};
    fiber.uc_link = link;
    makecontext(&fiber, job, 0);
    EXPECT(swapcontext(link, &fiber) == 0);
}

static int in_clone(void *unused)
{
    job();
    return unused != NULL;
}

int main(int count, char **arguments)
{
    ucontext_t home;
    int status;

    EXPECT(count == 2);
    repeats = (int)strtol(arguments[1], NULL, 10);
    guarded_top = new_stack(PROT_NONE);
    size = 1, call_on(guarded_top, job);

    /* The guard comes only after the unwinder has found that page readable. */
    char *top = new_stack(PROT_READ);
    call_on(top, job);
    EXPECT(mprotect(top, STACK_BYTES, PROT_NONE) == 0);
    call_on(top, job);

    size = 2, call_on(guarded_top, job_under_wrong_size);
    size = 3, call_on(guarded_top, job_under_wrong_pointer);
    size = 4, on_signal_stack();
    size = 5, on_fiber(&home);
    size = 6;
    EXPECT(clone(in_clone, new_stack(PROT_NONE), SIGCHLD, NULL) > 0 && wait(&status) > 0 &&
           !status);
    return 0;
}
