/* Programs that never end by themselves, and one that leaves its workers behind.
 *
 *     hanging pipe|flock|reader|lost_wakeup|pool|finished_pool|deadlock|deadlock_beside_work */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../expect.h"

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t both_hold_one;
static int ends[2];

static OUT_OF_LINE void fill_pipe(void)
{
    for (FILE *stream = fdopen(ends[1], "w");;)
        fputs("more than a pipe holds", stream);
}

static OUT_OF_LINE void lock_file(void)
{
    EXPECT(flock(open("file.lock", O_RDWR | O_CREAT, 0600), LOCK_EX) == 0);
}

static OUT_OF_LINE void await_child(void (*in_child)(void))
{
    const pid_t child = fork();

    if (child == 0) {
        EXPECT(close(ends[0]) == 0);
        in_child();
    }
    EXPECT(close(ends[1]) == 0 && waitpid(child, NULL, 0) == child);
}

static OUT_OF_LINE void await_input(void)
{
    char byte;

    EXPECT(read(ends[0], &byte, 1) == 1);
}

static OUT_OF_LINE void *await_work(void *unused)
{
    pthread_mutex_lock(&left);
    for (;;)
        pthread_cond_wait(&has_work, &left);
    return unused;
}

static void start_pool(void)
{
    pthread_t thread;

    for (int i = 0; i < 3; i++)
        EXPECT(pthread_create(&thread, NULL, await_work, NULL) == 0);
}

static OUT_OF_LINE void *take_both(void *first)
{
    pthread_mutex_lock(first);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(first == &left ? &right : &left);
    return NULL;
}

/* The main thread goes on running hooks if `keeps_busy`. */
static void deadlock(int keeps_busy)
{
    pthread_t thread;

    pthread_barrier_init(&both_hold_one, NULL, 2);
    EXPECT(pthread_create(&thread, NULL, take_both, &left) == 0);
    EXPECT(pthread_create(&thread, NULL, take_both, &right) == 0);
    if (keeps_busy)
        for (;;)
            usleep(10000);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2 && pipe(ends) == 0);
    if (strcmp(argv[1], "pipe") == 0) {
        await_child(fill_pipe);
    } else if (strcmp(argv[1], "flock") == 0) {
        lock_file();
        await_child(lock_file);
    } else if (strcmp(argv[1], "reader") == 0) {
        await_input();
    } else if (strcmp(argv[1], "lost_wakeup") == 0) {
        await_work(NULL);
    } else if (strstr(argv[1], "pool")) {
        start_pool();
        usleep(strcmp(argv[1], "pool") == 0 ? 60000000 : 200000);
    } else {
        deadlock(strcmp(argv[1], "deadlock_beside_work") == 0);
    }
    return 0;
}
