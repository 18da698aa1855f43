/* Threads that mix calls, signals, forks, dlopen, jumps and fibers by a seeded plan.
 *
 *     stress SEED        prints the calls that the plan holds, then follows it
 *     stress SEED kill   follows it over and over, until SIGKILL comes at a seeded moment
 *     stress log         prints the calls that the last run logged as made */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>

#include "../expect.h"

enum { MAX_THREADS = 5, STEPS = 24, MAX_CALLS = 3000, HANDLER_CALLS = 40, LONGEST_LIFE_US = 40000 };

enum function { CHILD, DIVE, FIBER, HANDLER, HELPER, LEAF, PLUGIN_A, PLUGIN_B, FUNCTIONS };
static const char *const NAMES[] = {"child",  "dive", "fiber",    "handler",
                                    "helper", "leaf", "plugin_a", "plugin_b"};

enum action { CALL, JUMP, SIGNAL, FORK, LOAD, SPAWN, SWITCH, ACTIONS };

struct step {
    enum action action;
    long size;
};

static struct worker {
    pthread_t thread;
    struct step steps[STEPS];
} workers[MAX_THREADS];

static long worker_count, planned[FUNCTIONS];
static _Atomic long *made; /* in a file that children share and that survives a kill */
static pthread_barrier_t together;
static bool runs_until_killed;
static _Thread_local ucontext_t outside, inside;

static OUT_OF_LINE void leaf(void)
{
    made[LEAF]++;
}

static UNTRACED void call_leaves(long count)
{
    while (count-- > 0)
        KEEPING_ERRNO(leaf());
}

static void handler(int number)
{
    (void)number;
    made[HANDLER]++;
    for (int i = 0; i < HANDLER_CALLS; i++)
        leaf();
}

static OUT_OF_LINE void dive(long levels, sigjmp_buf way_out)
{
    made[DIVE]++;
    if (levels == 1)
        siglongjmp(way_out, 1);
    if (levels > 1)
        dive(levels - 1, way_out);
}

static void child(long calls)
{
    made[CHILD]++;
    call_leaves(calls);
    _exit(0);
}

static void *helper(void *calls)
{
    made[HELPER]++;
    call_leaves((long)calls);
    pthread_exit(NULL);
}

static void fiber(void)
{
    made[FIBER]++;
    swapcontext(&inside, &outside);
    leaf();
}

static UNTRACED void run_child(long calls)
{
    const pid_t pid = fork();
    int status = -1;

    if (pid == 0)
        child(calls);
    EXPECT(pid > 0 && waitpid(pid, &status, 0) == pid && status == 0);
}

static UNTRACED void run_plugin(enum function which)
{
    void *plugin = dlopen(which == PLUGIN_A ? "./plugin_a.so" : "./plugin_b.so", RTLD_NOW);

    EXPECT(plugin);
    ((void (*)(_Atomic long *))dlsym(plugin, NAMES[which]))(&made[which]);
    EXPECT(dlclose(plugin) == 0);
}

static UNTRACED void run_fiber(long calls)
{
    char stack[128 << 10];

    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inside.uc_link = &outside;
    makecontext(&inside, fiber, 0);
    swapcontext(&outside, &inside);
    call_leaves(calls);
    swapcontext(&outside, &inside);
}

static UNTRACED void take_step(struct step step)
{
    sigjmp_buf way_out;
    pthread_t thread;

    switch (step.action) {
    case JUMP:
        if (!sigsetjmp(way_out, step.size % 2))
            dive(step.size % 50 + 1, way_out);
        break;
    case SIGNAL: /* real-time signals queue, so none is merged with another */
        EXPECT(pthread_kill(workers[step.size % worker_count].thread, SIGRTMIN) == 0);
        break;
    case FORK:
        run_child(step.size);
        break;
    case LOAD:
        run_plugin(step.size % 2 ? PLUGIN_A : PLUGIN_B);
        break;
    case SPAWN:
        EXPECT(!pthread_create(&thread, NULL, helper, (void *)step.size) &&
               !pthread_join(thread, NULL));
        break;
    case SWITCH:
        run_fiber(step.size);
        break;
    default:
        call_leaves(step.size);
    }
}

/* qemu's child can hang on a lock of qemu's own that another thread held at the fork. */
static UNTRACED enum action pick_action(void)
{
    const enum action action = random() % 3 ? random() % ACTIONS : SIGNAL;

    return action == FORK && getenv("EMULATED") ? SPAWN : action;
}

static UNTRACED struct step plan_step(void)
{
    const struct step step = {pick_action(), random() % MAX_CALLS};
    const enum action action = step.action;

    planned[DIVE] += action == JUMP ? step.size % 50 + 1 : 0;
    planned[HANDLER] += action == SIGNAL;
    planned[CHILD] += action == FORK;
    planned[step.size % 2 ? PLUGIN_A : PLUGIN_B] += action == LOAD;
    planned[HELPER] += action == SPAWN;
    planned[FIBER] += action == SWITCH;
    if (action == SIGNAL)
        planned[LEAF] += HANDLER_CALLS;
    else if (action != JUMP && action != LOAD)
        planned[LEAF] += step.size + (action == SWITCH);
    return step;
}

static UNTRACED void *work(void *argument)
{
    const struct worker *worker = argument;

    pthread_barrier_wait(&together);
    do
        for (int i = 0; i < STEPS; i++)
            take_step(worker->steps[i]);
    while (runs_until_killed);
    while (made[HANDLER] < planned[HANDLER])
        usleep(100);
    return NULL;
}

static UNTRACED void arrange_death(void)
{
    struct sigevent death = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    const struct itimerspec when = {.it_value = {0, 1 + random() % LONGEST_LIFE_US * 1000}};
    timer_t timer;

    EXPECT(!timer_create(CLOCK_MONOTONIC, &death, &timer) && !timer_settime(timer, 0, &when, NULL));
}

static UNTRACED void print_counts(const long *counts)
{
    for (int i = 0; i < FUNCTIONS; i++)
        if (counts[i] > 0)
            dprintf(STDOUT_FILENO, "%s,%ld\n", NAMES[i], counts[i]);
}

UNTRACED int main(int argc, char **argv)
{
    EXPECT(argc >= 2);
    const bool reads_log = strcmp(argv[1], "log") == 0;
    const int fd = open("log", O_RDWR | O_CREAT | (reads_log ? 0 : O_TRUNC), 0600);

    EXPECT(ftruncate(fd, sizeof planned) == 0);
    made = mmap(NULL, sizeof planned, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (reads_log) {
        print_counts((const long *)made);
        return 0;
    }
    srandom((unsigned)strtoul(argv[1], NULL, 10));
    worker_count = 2 + random() % (MAX_THREADS - 1);
    for (long i = 0; i < worker_count * STEPS; i++)
        workers[i / STEPS].steps[i % STEPS] = plan_step();
    if ((runs_until_killed = argc > 2))
        arrange_death();
    else
        print_counts(planned);

    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
    pthread_barrier_init(&together, NULL, (unsigned)worker_count + 1);
    for (long i = 0; i < worker_count; i++)
        EXPECT(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    pthread_barrier_wait(&together);
    for (long i = 0; i < worker_count; i++)
        pthread_join(workers[i].thread, NULL);
    return 0;
}
