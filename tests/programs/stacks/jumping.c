/* Each kind of longjmp, pthread_exit and cancellation, through inlined calls and real ones. */
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <string.h>

#include "../expect.h"

enum { JUMPS = 10000, THREADS = 20 };

_Noreturn void __longjmp_chk(sigjmp_buf buffer, int value);

static sigjmp_buf target;
static sem_t is_waiting;
static pthread_key_t key;
static _Atomic int cleanups;

static void jump(int kind)
{
    sigjmp_buf copy;

    memcpy(copy, target, sizeof copy);
    if (kind == 0)
        longjmp(target, 1);
    if (kind == 1)
        _longjmp(target, 1);
    if (kind == 2)
        siglongjmp(copy, 1);
    __longjmp_chk(target, 1);
}

static OUT_OF_LINE void skipped(int kind)
{
    jump(kind);
}

static INLINED void inlined(int kind)
{
    skipped(kind);
}

/* Its frame is large, so its stack pointer is below those of the calls that were skipped. */
static OUT_OF_LINE void after(void)
{
    volatile char room[4096];
    room[0] = 0;
}

static void jumps(void)
{
    for (volatile int i = 0; i < JUMPS; i++) {
        if (i % 4 < 2) {
            if (!setjmp(target))
                inlined(i % 4);
        } else if (!sigsetjmp(target, i % 8 < 4)) {
            inlined(i % 4);
        }
        after();
    }
}

static void clean_up(void *unused)
{
    (void)unused;
    cleanups++;
}

static void destroy(void *unused)
{
    (void)unused;
    cleanups++;
}

static OUT_OF_LINE void stop(void *by_cancellation)
{
    if (!by_cancellation)
        pthread_exit(NULL);
    sem_post(&is_waiting);
    for (;;)
        pause();
}

static OUT_OF_LINE void guarded(void *by_cancellation)
{
    pthread_cleanup_push(clean_up, NULL);
    pthread_cleanup_pop(0);
    pthread_cleanup_push(clean_up, NULL);
    stop(by_cancellation);
    pthread_cleanup_pop(0);
}

static void *thread(void *by_cancellation)
{
    pthread_setspecific(key, &key);
    pthread_cleanup_push(clean_up, NULL);
    guarded(by_cancellation);
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void)
{
    KEEPING_ERRNO(jumps());
    sem_init(&is_waiting, 0, 0);
    pthread_key_create(&key, destroy);
    for (int i = 0; i < THREADS; i++) {
        pthread_t id;
        void *result;
        EXPECT(pthread_create(&id, NULL, thread, i % 2 ? &id : NULL) == 0);
        if (i % 2)
            EXPECT(sem_wait(&is_waiting) == 0 && pthread_cancel(id) == 0);
        EXPECT(pthread_join(id, &result) == 0 && result == (i % 2 ? PTHREAD_CANCELED : NULL));
    }
    after();
    printf("%d cleanups\n", cleanups);
    return 0;
}
