/* Calls into the C library, with known counts. Build it with -fno-builtin. */
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>

#include "../expect.h"
#include "choice.h"

enum { CALLS = 100 };

static volatile sig_atomic_t signals;
static ucontext_t outside, inside;
static sem_t done;

AS_WRITTEN void use_strings(void)
{
    char text[16];

    for (int i = 0; i < CALLS; i++) {
        memcpy(text, "1234", sizeof "1234");
        EXPECT(strlen(text) == 4);
        EXPECT(strtol(text, NULL, 10) == 1234);
        EXPECT(strverscmp(text, "999") > 0);
        EXPECT(cbrt(8) == 2);
    }
}

static void *work_in_thread(void *unused)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    for (int i = 0; i < CALLS; i++) {
        EXPECT(pthread_mutex_lock(&mutex) == 0);
        void *volatile block = malloc(100);
        free(block);
        EXPECT(pthread_mutex_unlock(&mutex) == 0);
    }
    usleep(20000); /* so that the main thread has to wait */
    sem_post(&done);
    pthread_exit(unused);
}

AS_WRITTEN void use_threads(void)
{
    pthread_t thread;

    sem_init(&done, 0, 0);
    EXPECT(pthread_create(&thread, NULL, work_in_thread, NULL) == 0);
    EXPECT(sem_wait(&done) == 0);
    EXPECT(pthread_join(thread, NULL) == 0);
}

static void count_signal(int number)
{
    signals += number == SIGUSR1;
}

static void run_inside(void)
{
    EXPECT(swapcontext(&inside, &outside) == 0);
}

AS_WRITTEN void use_jumps(void)
{
    static char stack[256 * 1024];
    jmp_buf target;

    if (setjmp(target) == 0)
        longjmp(target, 1);
    signal(SIGUSR1, count_signal);
    raise(SIGUSR1);
    EXPECT(signals == 1);
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inside.uc_link = &outside;
    makecontext(&inside, run_inside, 0);
    EXPECT(swapcontext(&outside, &inside) == 0);
    EXPECT(swapcontext(&outside, &inside) == 0);
}

AS_WRITTEN void use_children(void)
{
    int status;

    if (vfork() == 0)
        _exit(0);
    EXPECT(wait(&status) > 0 && status == 0);
    if (fork() == 0)
        _exit(0);
    EXPECT(wait(&status) > 0 && status == 0);
}

AS_WRITTEN void finish(void)
{
    puts(time(NULL) > 0 ? "done" : "no time");
}

int main(void)
{
    use_strings();
    use_threads();
    use_jumps();
    use_children();
    finish();
    return 0;
}
