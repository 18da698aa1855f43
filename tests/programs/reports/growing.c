/* A server. For each line of input it serves that many requests, and answers. Each request keeps
 * a block and a page if the line starts with '+'. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static void *volatile kept;

__attribute__((noinline)) static void remember(void)
{
    kept = malloc(100);
}

__attribute__((noinline)) static void map_page(void)
{
    kept = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
}

__attribute__((noinline)) static void serve(void)
{
    kept = malloc(1000);
    free(kept);
}

int main(void)
{
    char line[32];

    while (fgets(line, sizeof line, stdin)) {
        for (int i = atoi(line); i > 0; i--) {
            serve();
            if (*line == '+') {
                remember();
                map_page();
            }
        }
        puts("done");
        fflush(stdout);
    }
    return 0;
}
