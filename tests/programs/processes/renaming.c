/* Threads that are renamed many times, by themselves and by another, and then go on for long enough
 * to wrap or fill a small buffer.
 *
 *     renaming exit|kill */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#include "../expect.h"

enum { RENAMES = 1000, CALLS = 5000 };

static pthread_barrier_t step;

static __attribute__((noinline)) void leaf(void)
{
    __asm__ volatile("");
}

static void make_calls(void)
{
    for (int i = 0; i < CALLS; i++)
        leaf();
}

static void rename_often(pthread_t thread, const char *last)
{
    for (int i = 0; i < RENAMES; i++)
        KEEPING_ERRNO(EXPECT(pthread_setname_np(thread, i % 2 ? "a long old name" : "old") == 0));
    EXPECT(pthread_setname_np(thread, last) == 0);
}

static void *end_early(void *name)
{
    rename_often(pthread_self(), name);
    make_calls();
    return NULL;
}

static void *stay(void *name)
{
    if (name)
        rename_often(pthread_self(), name);
    make_calls();
    pthread_barrier_wait(&step);
    for (;;)
        pause();
    return NULL;
}

/* The first of those that stay takes over the buffer of the one that has ended. */
int main(int argc, char **argv)
{
    pthread_t ended, unnamed, by_itself, by_another;

    EXPECT(argc == 2 && pthread_barrier_init(&step, NULL, 2) == 0);
    EXPECT(pthread_create(&ended, NULL, end_early, "ended") == 0 && !pthread_join(ended, NULL));
    usleep(10000);
    EXPECT(pthread_create(&unnamed, NULL, stay, NULL) == 0);
    pthread_barrier_wait(&step);
    EXPECT(pthread_create(&by_itself, NULL, stay, "by itself") == 0);
    pthread_barrier_wait(&step);
    EXPECT(pthread_create(&by_another, NULL, stay, "too early") == 0);
    pthread_barrier_wait(&step);
    rename_often(by_another, "by another");
    EXPECT(prctl(PR_SET_NAME, "by prctl, and cut") == 0);
    make_calls();
    if (strcmp(argv[1], "kill") == 0)
        raise(SIGKILL);
    return 0;
}
