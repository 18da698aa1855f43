/* Does lawful things with its own memory that a hook must not be upset by. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "fxtprof.h"

enum { PAGE_BYTES = 1 << 16 };

static char *lazy_page;
static ucontext_t scheduler, fiber;

static __attribute__((noinline)) void work(void)
{
    usleep(1000);
}

static void map_on_demand(int signal)
{
    (void)signal;
    mprotect(lazy_page, PAGE_BYTES, PROT_READ);
}

static void log_from_lazy_page(void)
{
    lazy_page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(lazy_page, "mapped late", sizeof "mapped late");
    mprotect(lazy_page, PAGE_BYTES, PROT_NONE);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = map_on_demand}, NULL);
    FXTPROF_LOG("%s", lazy_page);
}

static void body(void)
{
    for (;;) {
        work();
        swapcontext(&fiber, &scheduler);
    }
}

static void assign_masks(void)
{
    static char stack[1 << 16];
    sigset_t mask = {0};

    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&fiber, body, 0);
    for (int i = 0; i < 20; i++) {
        fiber.uc_sigmask = mask;
        swapcontext(&scheduler, &fiber);
    }
}

/* Inside setenv, `environ` points to freed memory for a moment. Here that lasts. */
static void hide_environment(void)
{
    char **own = environ;

    environ = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (write(STDOUT_FILENO, "ready\n", strlen("ready\n")) < 0)
        abort();
    while (access("done", F_OK) != 0)
        work();
    environ = own;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "log") == 0)
        log_from_lazy_page();
    else if (argc > 1 && strcmp(argv[1], "masks") == 0)
        assign_masks();
    else
        hide_environment();
}
