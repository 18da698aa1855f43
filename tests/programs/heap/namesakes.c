/* With LIBRARY, functions that have the names of allocators' own, and are something else. Otherwise
 * a program that calls them. */
#include <stdlib.h>

#include "../expect.h"

long tc_new(long a, long b, long c, long d, long e, long f, long g);
void mi_free(void **pair);

#ifdef LIBRARY
long tc_new(long a, long b, long c, long d, long e, long f, long g)
{
    return a + b + c + d + e + f + g;
}

void mi_free(void **pair)
{
    free(pair[0]);
    free(pair[1]);
}
#else
int main(void)
{
    mi_free((void *[]){malloc(10), malloc(20)});
    EXPECT(tc_new(1, 2, 3, 4, 5, 6, 7) == 28);
    return 0;
}
#endif
