/* Recursion far deeper than the shadow stack or the timeline, left by returning and by a jump. */
#include <pthread.h>
#include <setjmp.h>

#include "../expect.h"

enum { DEPTH = 100000, STACK_BYTES = 64 << 20 };

static jmp_buf top;

static OUT_OF_LINE int descend(int levels, int jumps)
{
    if (levels == 1 && jumps)
        longjmp(top, 1);
    return levels == 1 ? 1 : descend(levels - 1, jumps) + 1;
}

static void after(void)
{
    puts("after");
}

static void *dive(void *unused)
{
    KEEPING_ERRNO(EXPECT(descend(DEPTH, 0) == DEPTH));
    after();
    if (!setjmp(top))
        descend(DEPTH, 1);
    after();
    return unused;
}

int main(void)
{
    pthread_attr_t roomy;
    pthread_t thread;

    pthread_attr_init(&roomy);
    pthread_attr_setstacksize(&roomy, STACK_BYTES);
    EXPECT(pthread_create(&thread, &roomy, dive, NULL) == 0);
    return pthread_join(thread, NULL);
}
