#include "libprofile/timer/timer_signal.h"

#include "libprofile/arch/signal_context.h"
#include "libprofile/sys/compiler.h"
#include "protocol/kernel.h"

typedef void signal_handler(int number, siginfo_t *info, void *context);

struct kernel_sigaction {
    signal_handler *handler;
    uint64_t flags;
    void (*restorer)(void);
    uint64_t mask;
};

static timer_handler *_Atomic on_timer;
static signal_handler *_Atomic displaced;

INTERNAL void return_from_signal(void);
__asm__(HIDDEN_ASSEMBLY_FUNCTION(return_from_signal, SIGNAL_RETURN_CODE));

static NOINLINE void pass_on(int number, siginfo_t *info, void *context)
{
    signal_handler *handler = displaced;

    if ((uintptr_t)handler == (uintptr_t)SIG_DFL) {
        KERNEL(rt_sigaction, number, &(struct kernel_sigaction){0}, NULL, sizeof(uint64_t));
        KERNEL(tgkill, KERNEL(getpid), KERNEL(gettid), number);
    } else if ((uintptr_t)handler != (uintptr_t)SIG_IGN) {
        handler(number, info, context);
    }
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code == SI_TIMER)
        atomic_load (&on_timer)(info, context);
    else
        pass_on(number, info, context);
}

/* The other handler is noted first, since its signal may come at any moment. */
static bool install(void)
{
    const struct kernel_sigaction ours = {on_signal,
                                          SA_SIGINFO | SA_ONSTACK | SA_RESTART | SIGNAL_RETURN_FLAG,
                                          return_from_signal, UINT64_MAX};
    struct kernel_sigaction present = {0};

    if (KERNEL(rt_sigaction, TIMER_SIGNAL, NULL, &present, sizeof present.mask) < 0)
        return false;
    if (present.handler == on_signal)
        return true;
    displaced = present.handler;
    return KERNEL(rt_sigaction, TIMER_SIGNAL, &ours, NULL, sizeof ours.mask) == 0;
}

bool timer_signal_take(timer_handler *handler)
{
    on_timer = handler;
    return install();
}

bool timer_signal_is_taken(void)
{
    return atomic_load_explicit(&on_timer, memory_order_relaxed);
}

void timer_signal_take_back(void)
{
    if (timer_signal_is_taken())
        install();
}

void timer_signal_unblock(void)
{
    KERNEL(rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){TIMER_SIGNAL_BIT}, NULL, sizeof(uint64_t));
}
