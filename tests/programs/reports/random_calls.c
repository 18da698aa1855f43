/* A program that its seed makes up: recursion, threads, longjmp, forks, and calls that never
 * return. In the end it prints how often its processes have called each function.
 * usage: random_calls SEED STEPS */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNSEEN __attribute__((no_instrument_function))

enum { FUNCTIONS = 6, MAX_DEPTH = 40, MAX_GENERATION = 2, SHARE_OF_STEPS = 12 };

/* One thread's course. */
static _Thread_local struct task {
    uint64_t random;
    long steps, first_steps;
    int depth, generation;
    bool is_thread;
    jmp_buf *target;
} task;

static atomic_long *counts;

static void call_any(void);

UNSEEN static unsigned below(unsigned limit)
{
    task.random = task.random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)(task.random >> 33) % limit;
}

UNSEEN static struct task next_task(bool is_thread)
{
    const long steps = task.first_steps / SHARE_OF_STEPS;

    return (struct task){below(1 << 30), steps, steps, task.depth, task.generation + 1, is_thread};
}

/* It ends the task from inside its calls, in one of the ways that it can. */
UNSEEN static void end_task(void)
{
    const unsigned way = below(3);

    if (task.is_thread)
        pthread_exit(NULL);
    if (task.generation == 0)
        for (int i = 0; i < FUNCTIONS; i++)
            dprintf(STDOUT_FILENO, "f%d,%ld\n", i, counts[i]);
    else if (way == 0)
        raise(SIGKILL);
    if (way == 1)
        _exit(0);
    exit(0);
}

UNSEEN static void *run_thread(void *start)
{
    task = *(struct task *)start;
    task.depth = 0;
    for (long until = below(2) ? task.steps / 2 : -1; task.steps > until;)
        call_any();
    return NULL;
}

UNSEEN static void start_threads(void)
{
    struct task tasks[] = {next_task(true), next_task(true)};
    pthread_t threads[2];

    for (int i = 0; i < 2; i++)
        if (pthread_create(&threads[i], NULL, run_thread, &tasks[i]) != 0)
            abort();
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

/* The child goes on inside its parent's calls, and may return from them or jump out of them. */
UNSEEN static void start_child(void)
{
    struct task child = next_task(false);
    const pid_t pid = fork();

    child.target = task.target;
    if (pid == 0)
        task = child;
    else if (pid < 0 || waitpid(pid, NULL, 0) != pid)
        abort();
}

UNSEEN static void catch_jumps(void)
{
    jmp_buf here, *const outer = task.target;
    const int depth = task.depth;

    if (setjmp(here) == 0) {
        task.target = &here;
        call_any();
    }
    task.target = outer;
    task.depth = depth;
}

UNSEEN static void act(int function)
{
    counts[function]++;
    if (--task.steps < 0)
        end_task();
    task.depth++;
    for (unsigned left = task.depth < MAX_DEPTH ? below(4) : 0; left > 0; left--) {
        const bool may_start = task.generation < MAX_GENERATION && !task.is_thread &&
                               below((unsigned)task.first_steps) < 4;
        const unsigned action = below(40);
        if (may_start)
            (action % 2 ? start_threads : start_child)();
        else if (action == 0 && task.target)
            longjmp(*task.target, 1);
        else if (action < 3)
            catch_jumps();
        else if (action < 28)
            call_any();
    }
    task.depth--;
}

#define FUNCTION(number)                                                                           \
    __attribute__((noinline)) static void f##number(void)                                          \
    {                                                                                              \
        act(number);                                                                               \
    }

FUNCTION(0)
FUNCTION(1)
FUNCTION(2)
FUNCTION(3)
FUNCTION(4)
FUNCTION(5)

UNSEEN static void call_any(void)
{
    static void (*const ALL[FUNCTIONS])(void) = {f0, f1, f2, f3, f4, f5};

    ALL[below(FUNCTIONS)]();
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    counts = mmap(NULL, FUNCTIONS * sizeof *counts, PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    task = (struct task){strtoull(argv[1], NULL, 10), atol(argv[2]), atol(argv[2])};
    for (;;)
        call_any();
}
