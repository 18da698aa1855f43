/* Hot and tiny functions, in the forms that muting must handle. It prints how many bytes of its
 * code were changed. With `seccomp` it first has a filter kill it for any mprotect; with `until
 * FILE` it goes on until that exists. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "../expect.h"
#include "protocol/kernel.h"

enum { ROUNDS = 1000000, THREADS = 2, RARELY = 10000 };

extern const char _init[], _fini[]; /* NOLINT(bugprone-reserved-identifier): the linker's names */

static _Thread_local unsigned long sum;

static inline unsigned inlined(unsigned n)
{
    return n & 3;
}

OUT_OF_LINE void slow_callee(void)
{
    usleep(100);
}

OUT_OF_LINE void tail_jumping(unsigned n)
{
    sum += inlined(n);
}

OUT_OF_LINE void tiny_parent(unsigned n)
{
    if (n == ROUNDS - 1)
        slow_callee();
}

OUT_OF_LINE void sometimes_slow(unsigned n)
{
    if (n % 100 == 0)
        usleep(1000);
}

#if defined(__x86_64__)
/* Two functions that share both of their hook calls, as after a compiler's merging of tails. */
__asm__(".text\n"
        ".type shared_hot, @function\n"
        ".type shared_rare, @function\n"
        "shared_hot: ret\n"
        "shared_rare: ret\n"
        "call_either: .cfi_startproc\n"
        "push %rbx\n"
        ".cfi_adjust_cfa_offset 8\n"
        "lea shared_hot(%rip), %rbx\n"
        "test %edi, %edi\n"
        "jnz 1f\n"
        "lea shared_rare(%rip), %rbx\n"
        "1: mov %rbx, %rdi\n"
        "call __cyg_profile_func_enter@PLT\n"
        "mov %rbx, %rdi\n"
        "pop %rbx\n"
        ".cfi_adjust_cfa_offset -8\n"
        "jmp __cyg_profile_func_exit@PLT\n"
        ".cfi_endproc\n");
void call_either(unsigned is_hot);
#else
OUT_OF_LINE void shared_hot(void) {}

OUT_OF_LINE void shared_rare(void) {}
#define call_either(is_hot) ((is_hot) ? shared_hot() : shared_rare())
#endif

static OUT_OF_LINE void jump_back(jmp_buf place)
{
    longjmp(place, 1);
}

/* Most of its time comes after a jump. */
static OUT_OF_LINE void recovers(void)
{
    jmp_buf place;

    if (!setjmp(place))
        jump_back(place);
    for (volatile int i = 0; i < 20000; i++)
        continue;
}

static void *work(void *unused)
{
    for (unsigned n = 0; n < ROUNDS; n++) {
        KEEPING_ERRNO(tail_jumping(n));
        tiny_parent(n);
        call_either(n % RARELY);
    }
    EXPECT(sum == ROUNDS / 4 * 6UL);
    return unused;
}

static UNTRACED void forbid_mprotect(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};

    EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    /* Installs the filter without libc, as some sandboxes do, so that the runtime does not see
     * it. */
    EXPECT(kernel_trap(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, (long)&filter, 0, 0, 0) ==
           0);
}

int main(int argc, char **argv)
{
    static char before[1 << 16];
    const size_t size = (size_t)_fini - (size_t)_init;
    pthread_t threads[THREADS];
    unsigned changed = 0;

    EXPECT(size <= sizeof before);
    memcpy(before, _init, size);
    if (argc > 2) {
        for (int i = 0; i < 10000; i++)
            recovers();
        for (; access(argv[2], F_OK) != 0; sum = 0)
            work(NULL);
        for (int i = 0; i < 1200; i++)
            slow_callee();
    } else if (argc > 1) {
        forbid_mprotect();
        work(NULL);
    } else {
        for (unsigned n = 0; n < 5000; n++)
            sometimes_slow(n);
        for (int i = 0; i < THREADS; i++)
            EXPECT(pthread_create(&threads[i], NULL, work, NULL) == 0);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    for (size_t i = 0; i < size; i++)
        changed += before[i] != ((const volatile char *)_init)[i];
    printf("%u\n", changed);
    return 0;
}
