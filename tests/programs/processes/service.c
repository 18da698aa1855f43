/* A server that shuts down in good order on SIGTERM, SIGINT or SIGHUP. It prints its pid once it
 * has served, waits for the signal and then for the end of its standard input, and flushes. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void serve(void) {}

static void flush_one(void) {}

int main(void)
{
    sigset_t endings;
    int number;
    char byte;

    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGHUP);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    for (int i = 0; i < 10; i++)
        serve();
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    sigwait(&endings, &number);
    while (read(STDIN_FILENO, &byte, 1) > 0)
        continue;
    for (int i = 0; i < 100; i++)
        flush_one();
    return 0;
}
