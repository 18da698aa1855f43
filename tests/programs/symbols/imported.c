/* A program that takes the address of a library's function or, with -DLIBRARY, that library. */
#include <stdlib.h>

int callback(int value);
int direct(int value);

#ifdef LIBRARY
/* clang-format off */
int callback(int value) { return value + 1; }
int direct(int value) { return value; }
/* clang-format on */
#else
int main(int argc, char **argv)
{
    int (*volatile call)(int) = callback;
    for (long i = argc > 1 ? atol(argv[1]) : 5; i > 0; i--)
        call(0);
    return direct(0);
}
#endif
