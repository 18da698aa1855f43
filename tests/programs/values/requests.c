/* Serves numbered requests, whose values all follow from the number. So a value that is given to
 * the wrong call shows.
 *
 *     requests plain|slow|signals|threads|fibers|jumps|fork|crash COUNT */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>

#include "../expect_exit.h"
#include "use.h"

enum { SLOW_STEPS = 20000, FIBER_STACK = 1 << 17, SIGNAL_ID = 1000000000 };

static const char *way;
static long count;
static jmp_buf back;
static ucontext_t contexts[2];
static int running;

#define IS(name) (strcmp(way, name) == 0)

CALLED long tiny(long n)
{
    USE(n);
    return n;
}

CALLED long look_up(long id)
{
    USE(tiny(id));
    return -id;
}

static void fill_ring(void)
{
    for (int i = 0; i < SLOW_STEPS; i++)
        USE(tiny(i));
}

CALLED long handle(long id, const char *path)
{
    USE_POINTER(path);
    USE(look_up(id));
    if (IS("slow") && id == count / 2) {
        fill_ring();
        usleep(300000);
    }
    if (IS("fibers"))
        running = !running, swapcontext(&contexts[!running], &contexts[running]);
    if (IS("fibers") && id == 2 * count - 1)
        fill_ring();
    if (IS("jumps") && id % 3 == 0)
        longjmp(back, 1);
    if (IS("crash") && id == count)
        raise(SIGKILL);
    USE(look_up(id));
    return id + 1;
}

/* It does without sprintf, which a signal handler may not call. */
static void request(long id)
{
    char path[24], *start = path + sizeof path;

    *--start = '\0';
    for (long rest = id; rest > 0; rest /= 10)
        *--start = (char)('0' + rest % 10);
    *--start = '/';
    if (!IS("jumps") || setjmp(back) == 0)
        USE(handle(id, start));
}

static void *serve(void *first)
{
    for (long id = (long)first; id < (long)first + count; id++)
        request(id);
    return NULL;
}

static void on_signal(int number)
{
    static long id = SIGNAL_ID;

    request(id += number);
}

static void serve_on_fiber(void)
{
    serve((void *)(count + 1));
}

static void prepare_fiber(void)
{
    static char stack[FIBER_STACK];

    getcontext(&contexts[1]);
    contexts[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&contexts[1], serve_on_fiber, 0);
}

int main(int argc, char **argv)
{
    pthread_t thread = 0;
    pid_t child = 0;

    EXPECT(argc == 3);
    way = argv[1];
    count = atol(argv[2]);
    if (IS("signals")) {
        signal(SIGALRM, on_signal);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    }
    if (IS("threads"))
        EXPECT(pthread_create(&thread, NULL, serve, (void *)(count + 1)) == 0);
    if (IS("fibers"))
        prepare_fiber();
    if (IS("fork") && (child = fork()) == 0)
        _exit(serve((void *)(count + 1)) != NULL);
    serve((void *)1);
    signal(SIGALRM, SIG_IGN);
    if (IS("threads"))
        EXPECT(pthread_join(thread, NULL) == 0);
    if (child)
        expect_exit(child, 0);
    return 0;
}
