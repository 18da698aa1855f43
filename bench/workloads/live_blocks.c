/* Allocates N blocks of SIZE bytes, and keeps the last LIVE of them to the end. Given a FILE, it
 * then prints a line and waits until that exists.
 * usage: live_blocks N LIVE SIZE [FILE] */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct block {
    struct block *next;
};

static struct block *oldest, *newest;

__attribute__((noinline)) static void add_block(size_t size)
{
    struct block *block = malloc(size);

    if (!block)
        exit(1);
    block->next = NULL;
    *(oldest ? &newest->next : &oldest) = block;
    newest = block;
}

__attribute__((noinline)) static void free_oldest(void)
{
    struct block *block = oldest;

    oldest = block->next;
    free(block);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    const long count = atol(argv[1]), live = atol(argv[2]), size = atol(argv[3]);

    for (long i = 0; i < count; i++) {
        if (i >= live)
            free_oldest();
        add_block((size_t)size);
    }
    if (argc > 4) {
        dprintf(STDOUT_FILENO, "allocated\n");
        while (access(argv[4], F_OK) != 0)
            usleep(10000);
    }
    return 0;
}
