/* Allocates and frees a block at the end of each of 2^DEPTH call paths.
 * usage: many_stacks DEPTH */
#include <stdlib.h>

static void left(int depth);
static void right(int depth);

static void branch(int depth)
{
    if (depth == 0) {
        void *volatile block = malloc(10);
        free(block);
        return;
    }
    left(depth - 1);
    right(depth - 1);
}

static void left(int depth)
{
    branch(depth);
}

static void right(int depth)
{
    branch(depth);
}

int main(int argc, char **argv)
{
    branch(argc > 1 ? atoi(argv[1]) : 1);
    return 0;
}
