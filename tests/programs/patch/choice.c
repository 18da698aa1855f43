/* Functions to choose from, with known counts.
 * usage: choice [ROUNDS]    calls each tiny function 1,000 times a round, and sleeps in between */
#include <stdlib.h>
#include <unistd.h>

#include "choice.h"

static volatile int counter;

AS_WRITTEN void parse_header(void)
{
    counter += 1;
}

AS_WRITTEN void parse_body(void)
{
    counter += 2;
}

AS_WRITTEN void render(void)
{
    counter += 3;
}
void __old_render(void) __attribute__((alias("render")));

/* It has the symbol that gcc gives to what it splits off a function. */
static void rest_of_check(void) __asm__("check.part.0");
static AS_WRITTEN void rest_of_check(void)
{
    void *volatile block = malloc(4321);

    free(block);
    counter++;
}

AS_WRITTEN void check(int round)
{
    if (round == 0)
        rest_of_check();
    counter++;
}

AS_WRITTEN void tiny_one(void)
{
    counter += 4;
}

AS_WRITTEN void tiny_two(void)
{
    counter += 5;
}

int main(int argc, char **argv)
{
    parse_header();
    for (int i = 0; i < 2; i++) {
        parse_body();
        check(i);
    }
    for (int i = 0; i < 3; i++)
        render();
    library_entry();
    for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 0; round > 0; round--) {
        for (int i = 0; i < 1000; i++) {
            tiny_one();
            tiny_two();
        }
        usleep(1000);
    }
    return 0;
}
