/* A server that takes a new process or thread for each request, or renames its thread for each.
 *
 *     churn fork|thread|exec|spawn|rename COUNT [ID]
 *
 * With ID, each request gets the first free pid or tid from that on. That works only in a pid
 * namespace of its own. */
#define _GNU_SOURCE 1
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNTRACED __attribute__((no_instrument_function))

static void *volatile block;

static __attribute__((noinline)) void *request(void *unused)
{
    free(block = malloc(9));
    return unused;
}

/* The kernel frees a thread's id a moment after the thread can be joined. The first sleep also
 * makes a short run long enough to have context switches in its trace. */
static UNTRACED void choose_next_id(long id)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/self/task/%ld", id);
    do
        usleep(2000);
    while (access(path, F_OK) == 0);
    const int fd = open("/proc/sys/kernel/ns_last_pid", O_WRONLY);
    if (dprintf(fd, "%ld", id - 1) < 0 || close(fd) < 0)
        abort();
}

static UNTRACED void serve(const char *way, long number, char *self)
{
    char *child[] = {self, NULL}, name[32];
    pthread_t thread;
    pid_t pid;

    if (strcmp(way, "rename") == 0) {
        snprintf(name, sizeof name, "request %ld", number);
        pthread_setname_np(pthread_self(), name);
        request(NULL);
    } else if (strcmp(way, "thread") == 0) {
        pthread_create(&thread, NULL, request, NULL);
        pthread_join(thread, NULL);
    } else if (strcmp(way, "spawn") == 0) {
        posix_spawn(&pid, self, NULL, NULL, child, environ);
        wait(NULL);
    } else if (fork() != 0) {
        wait(NULL);
    } else {
        if (strcmp(way, "exec") == 0)
            execv(self, child);
        request(NULL);
        _exit(0);
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return request(NULL) != NULL;
    for (long number = 1, count = strtol(argv[2], NULL, 10); number <= count; number++) {
        if (argc > 3)
            choose_next_id(strtol(argv[3], NULL, 10));
        serve(argv[1], number, argv[0]);
    }
    return 0;
}
