/* Prints its pid and waits for the end of its input. Then a thread makes calls until it stalls on
 * a full buffer, and main returns. The thread prints "released" once it runs again. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "../expect.h"

static atomic_long calls;
static atomic_bool may_start, is_exiting;

static void work(void)
{
    calls++;
}

static UNTRACED void *make_calls(void *unused)
{
    work();
    while (!may_start)
        usleep(1000);
    while (!is_exiting)
        work();
    EXPECT(write(STDOUT_FILENO, "released\n", 9) == 9);
    return unused;
}

int main(void)
{
    pthread_t thread;

    EXPECT(pthread_create(&thread, NULL, make_calls, NULL) == 0);
    while (calls == 0)
        usleep(1000);
    printf("%d\n", getpid());
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    may_start = 1;
    for (long seen = 1; seen == 1 || seen != calls; usleep(100000))
        seen = calls;
    is_exiting = 1;
    return 0;
}
