/* The cost of recording values: COUNT calls of a function that takes two integers and returns one,
 * or that takes a string. usage: values COUNT [text] */
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) unsigned long add(unsigned long left, unsigned long right)
{
    return (left * 31 + right) ^ (right >> 3);
}

__attribute__((noinline)) long first(const char *text)
{
    __asm__ volatile("");
    return text[0] + 3 * text[1];
}

int main(int argc, char **argv)
{
    const long count = argc > 1 ? atol(argv[1]) : 1000000;
    unsigned long sum = 0;

    for (long i = 0; i < count; i++)
        sum = argc > 2 ? sum + first("GET /index.html HTTP/1.1") : add(sum, i);
    printf("%lu\n", sum);
    return 0;
}
