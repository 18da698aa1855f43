/* With ANSWER, a library that defines a function that we have a hook for; with OLD_ANSWER too, in
 * two versions. Otherwise one that calls it. */
#include <signal.h>
#include <stdio.h>

#ifdef ANSWER
const char *mallocx(size_t size, int flags)
{
    (void)size, (void)flags;
    return ANSWER;
}

#ifdef OLD_ANSWER
__asm__(".symver old_mallocx, mallocx@OLD");
const char *old_mallocx(void)
{
    return OLD_ANSWER;
}
#endif
#else
const char *mallocx(size_t size, int flags);

const char *run(void)
{
    return mallocx(1, 0);
}
#endif

static __attribute__((constructor)) void start(void)
{
    sigset_t blocked;

    sigprocmask(SIG_BLOCK, NULL, &blocked);
    if (sigismember(&blocked, SIGUSR1))
        puts("signals are blocked");
}
