/* Known calls on two threads, one of them left by a jump. */
#include <pthread.h>
#include <setjmp.h>

enum { ROUNDS = 100 };

static jmp_buf escape;
static _Thread_local volatile int total;

static void leaf(void)
{
    total++;
}

static void *branch(void *unused)
{
    for (int i = 0; i < ROUNDS; i++)
        leaf();
    return unused;
}

static void jumper(void)
{
    longjmp(escape, 1);
}

static void catcher(void)
{
    if (!setjmp(escape))
        jumper();
}

int main(void)
{
    pthread_t thread;

    catcher();
    if (pthread_create(&thread, NULL, branch, NULL) != 0)
        return 1;
    branch(NULL);
    return pthread_join(thread, NULL);
}
