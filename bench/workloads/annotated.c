/* COUNT empty calls, each of which may be an annotated duration.
 * usage: annotated COUNT plain|duration|argument */
#include <fxtprof.h>
#include <stdlib.h>
#include <string.h>

__attribute__((noinline)) static void plain(long turn)
{
    __asm__ volatile("" : : "r"(turn));
}

__attribute__((noinline)) static void duration(long turn)
{
    FXTPROF_DURATION("bench", "turn");
    __asm__ volatile("" : : "r"(turn));
}

__attribute__((noinline)) static void argument(long turn)
{
    FXTPROF_DURATION("bench", "turn", FXTPROF_INT64("n", turn));
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    void (*const run)(long) = strcmp(argv[2], "duration") == 0   ? duration
                              : strcmp(argv[2], "argument") == 0 ? argument
                                                                 : plain;
    for (long turn = strtol(argv[1], NULL, 10); turn > 0; turn--)
        run(turn);
    return 0;
}
