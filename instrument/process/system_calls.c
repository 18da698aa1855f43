#include "instrument/process/system_calls.h"

#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "instrument/heap/mmap.h"
#include "instrument/io/targets.h"
#include "instrument/process/images.h"
#include "instrument/waits/futexes.h"
#include "libprofile/process/children.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/real.h"
#include "libprofile/sys/signals.h"
#include "libprofile/timer/timer_signal.h"
#include "protocol/kernel.h"

/* A filter may kill the program for any system call of ours, and strict mode even for reading the
 * cycle counter. Libraries probe for support with arguments that cannot succeed, and those are
 * ignored. */
void before_prctl(int option, unsigned long second, unsigned long third)
{
    if (option == PR_SET_SECCOMP &&
        (second == SECCOMP_MODE_STRICT || (second == SECCOMP_MODE_FILTER && third)))
        process_confine();
}

static bool installs_filter(const long *words)
{
    const unsigned operation = (unsigned)words[0], flags = (unsigned)words[1];

    return operation == SECCOMP_SET_MODE_STRICT ? !flags && !words[2]
                                                : operation == SECCOMP_SET_MODE_FILTER && words[2];
}

static bool is_plain_fork(uint64_t flags, uint64_t stack)
{
    return !(flags & (CLONE_VM | CLONE_SETTLS)) && !stack;
}

static bool forks(long number, const long *words)
{
    const struct clone_args *arguments = (const struct clone_args *)words[0];

#ifdef SYS_fork
    if (number == SYS_fork)
        return true;
#endif
    if (number == SYS_clone3)
        return arguments && words[1] >= CLONE_ARGS_SIZE_VER0 &&
               is_plain_fork(arguments->flags, arguments->stack);
    return number == SYS_clone && is_plain_fork((uint64_t)words[0], (uint64_t)words[1]);
}

static NOINLINE long pass_on_fork(long number, const long *words)
{
    struct child_creation creation;

    child_creation_begin_fork(&creation, CHILD_BY_CLONE);
    const long pid = real_system_call(number, words);
    child_creation_end_fork(&creation, pid);
    return pid;
}

/* libc's sigaction refuses the timers' signal, so a program that resets them all may come this way.
 */
static NOINLINE long pass_on_timer_action(const long *words)
{
    const uint64_t mask = signals_block();
    const long result = real_system_call(SYS_rt_sigaction, words);

    timer_signal_take_back();
    signals_restore(mask);
    return result;
}

static bool replaces_descriptor(long number)
{
#ifdef SYS_dup2
    if (number == SYS_dup2)
        return true;
#endif
    return number == SYS_dup3;
}

static NOINLINE long pass_on_replacement(long number, const long *words)
{
    const long result = real_system_call(number, words);

    target_forget((int)words[1]);
    return result;
}

/* Not variadic, which would take stack for all the vector registers. */
EXPORT long syscall_hook(long number, long a, long b, long c, long d, long e,
                         long f) __asm__("syscall");

long syscall_hook(long number, long a, long b, long c, long d, long e, long f)
{
    long words[] = {a, b, c, d, e, f};

    if (number == SYS_futex)
        return futex_by_system_call(words, THIS_CALLER());
    if (replaces_descriptor(number))
        return pass_on_replacement(number, words);
    if (forks(number, words))
        return pass_on_fork(number, words);
    if (is_mapping_call(number))
        return mapping_by_system_call(number, words, THIS_CALLER());
    if (number == SYS_execve || number == SYS_execveat)
        return exec_by_system_call(number, words);
    if (number == SYS_rt_sigaction && (int)words[0] == TIMER_SIGNAL && timer_signal_is_taken())
        return pass_on_timer_action(words);
    if (number == SYS_exit_group)
        process_exit((int)words[0]);
    else if (number == SYS_close)
        target_forget((int)words[0]);
    else if (number == SYS_close_range)
        target_forget_all();
    else if (number == SYS_prctl)
        before_prctl((int)words[0], (unsigned long)words[1], (unsigned long)words[2]);
    else if (number == SYS_seccomp && installs_filter(words))
        process_confine();
    return real_system_call(number, words);
}
