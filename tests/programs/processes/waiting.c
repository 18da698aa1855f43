/* Makes as many calls as its first argument says and waits for the end of its standard input; then
 * it and a child each make as many again. Given a second argument, it prints its pid and link
 * first. */
#include <stdlib.h>

#include "../expect_exit.h"

/* The calls differ in length, because a clock may be too coarse to tell empty calls apart, and
 * equal ones are thinned out together. */
static void work(long number)
{
    for (volatile long left = number % 512; left > 0; left--)
        continue;
}

static void make_calls(long count)
{
    for (long i = 0; i < count; i++)
        KEEPING_ERRNO(work(i));
}

int main(int argc, char **argv)
{
    const long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    char byte;

    make_calls(count);
    if (argc > 2)
        dprintf(STDOUT_FILENO, "%d %s\n", getpid(), getenv("FXTPROF_LINK") ?: "none");
    while (read(STDIN_FILENO, &byte, 1) > 0)
        continue;
    const pid_t pid = fork();
    make_calls(count);
    if (pid == 0)
        _exit(0);
    expect_exit(pid, 0);
    puts("done");
    return 0;
}
