/* A recursion in which every call has a path of its own: 2^(DEPTH+1) - 1 of them.
 * usage: paths DEPTH */
#include <stdio.h>
#include <stdlib.h>

static long right(long depth);

__attribute__((noinline)) static long left(long depth)
{
    return depth ? 1 + left(depth - 1) + right(depth - 1) : 1;
}

__attribute__((noinline)) static long right(long depth)
{
    return depth ? 1 + right(depth - 1) + left(depth - 1) : 1;
}

int main(int argc, char **argv)
{
    printf("calls %ld\n", left(argc > 1 ? strtol(argv[1], NULL, 10) : 20));
    return 0;
}
