/* A server that does what each line of its input says, and answers with a line when it has. Between
 * lines it sleeps in main > serve > await_order, where no hook runs. */
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define UNTRACED __attribute__((no_instrument_function))

static void *volatile block;
static atomic_int lines_read;
static atomic_bool loader_is_locked;

static NOINLINE void early(void)
{
    __asm__ volatile("");
}

static NOINLINE void late(void)
{
    __asm__ volatile("");
}

static NOINLINE void allocate(void)
{
    block = malloc(1000);
}

static NOINLINE void in_child(void)
{
    __asm__ volatile("");
}

static NOINLINE void fork_child(void)
{
    const pid_t child = fork();

    if (child == 0) {
        in_child();
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

static NOINLINE void crash(void)
{
    raise(SIGSEGV);
}

static NOINLINE void leaf(void)
{
    __asm__ volatile("");
}

static NOINLINE void request(void)
{
    for (int i = 0; i < 200; i++)
        leaf();
    free(block = malloc(16));
}

static void *worker(void *unused)
{
    pthread_setname_np(pthread_self(), "busy");
    for (;; usleep(100))
        request();
    return unused;
}

static void *sleeper(void *ready)
{
    pthread_barrier_wait(ready);
    for (;;)
        pause();
}

static void start_worker(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, worker, NULL);
}

static void start_sleeper(void)
{
    static pthread_barrier_t ready;
    pthread_t thread;

    pthread_barrier_init(&ready, NULL, 2);
    pthread_create(&thread, NULL, sleeper, &ready);
    pthread_barrier_wait(&ready);
    pthread_setname_np(thread, "dormouse");
}

static void rename_self(void)
{
    pthread_setname_np(pthread_self(), "renamed");
}

/* Keeps the loader's lock until a moment after the next line has come. */
static UNTRACED int keep_loader_locked(struct dl_phdr_info *module, size_t size, void *unused)
{
    const int line = lines_read;

    (void)module, (void)size, (void)unused;
    loader_is_locked = true;
    while (lines_read == line)
        sched_yield();
    for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 20;)
        sched_yield();
    return 1;
}

static UNTRACED void *loader_locker(void *unused)
{
    dl_iterate_phdr(keep_loader_locked, NULL);
    return unused;
}

static void lock_loader(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, loader_locker, NULL);
    while (!loader_is_locked)
        sched_yield();
}

static NOINLINE int await_order(char *line, int size)
{
    puts("done");
    fflush(stdout);
    const int has_line = fgets(line, size, stdin) != NULL;
    lines_read++;
    return has_line;
}

static NOINLINE void serve(void)
{
    static const struct {
        const char *word;
        void (*action)(void);
    } ORDERS[] = {
        {"early ", early},
        {"late ", late},
        {"allocate ", allocate},
        {"fork ", fork_child},
        {"crash ", crash},
        {"worker ", start_worker},
        {"rename ", rename_self},
        {"sleeper ", start_sleeper},
        {"lock_loader ", lock_loader},
    };
    char line[100];

    while (await_order(line, sizeof line))
        for (size_t i = 0; i < sizeof ORDERS / sizeof *ORDERS; i++) {
            const size_t length = strlen(ORDERS[i].word);
            if (strncmp(line, ORDERS[i].word, length) == 0)
                for (long count = strtol(line + length, NULL, 10); count > 0; count--)
                    ORDERS[i].action();
        }
}

int main(void)
{
    serve();
    return 0;
}
