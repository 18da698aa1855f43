/* Fibers that are switched by swapcontext, setcontext and longjmp, and that move between
 * threads. */
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdbool.h>
#include <ucontext.h>

#include "../expect.h"

enum { FIBERS = 4, ROUNDS = 500, ONE_SHOTS = 1000, STACK_BYTES = 64 << 10 };

struct fiber {
    ucontext_t context, scheduler;
    char stack[STACK_BYTES];
};

static struct fiber fibers[FIBERS], *_Atomic current;
static sem_t turns[2];
static jmp_buf in_fiber, in_scheduler;
static _Atomic int steps;

static void step(void)
{
    steps++;
}

static void yield(struct fiber *fiber)
{
    EXPECT(swapcontext(&fiber->context, &fiber->scheduler) == 0);
    step();
}

static void resume(struct fiber *fiber)
{
    current = fiber;
    EXPECT(swapcontext(&fiber->scheduler, &fiber->context) == 0);
    step();
}

static UNTRACED void create(struct fiber *fiber, void (*body)(void))
{
    getcontext(&fiber->context);
    fiber->context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK_BYTES};
    fiber->context.uc_link = &fiber->scheduler;
    makecontext(&fiber->context, body, 0);
}

static void migrant(void)
{
    struct fiber *self = current;

    for (int i = 1; i < 2 * ROUNDS; i++)
        yield(self);
}

/* The two threads take turns, so each fiber is always resumed on the one that did not suspend
 * it. */
static void *scheduler(void *second)
{
    for (int round = 0; round < ROUNDS; round++) {
        sem_wait(&turns[second != NULL]);
        for (int i = 0; i < FIBERS; i++)
            KEEPING_ERRNO(resume(&fibers[i]));
        sem_post(&turns[second == NULL]);
    }
    return NULL;
}

static void migrate(void)
{
    pthread_t other;

    for (int i = 0; i < FIBERS; i++)
        create(&fibers[i], migrant);
    sem_init(&turns[0], 0, 1);
    sem_init(&turns[1], 0, 0);
    EXPECT(pthread_create(&other, NULL, scheduler, &other) == 0);
    scheduler(NULL);
    pthread_join(other, NULL);
}

static void abandoned(void)
{
    yield(current);
}

static void leaver(void)
{
    setcontext(&current->scheduler);
}

static void one_shots(void)
{
    for (int i = 0; i < ONE_SHOTS; i++) {
        create(&fibers[0], i % 2 ? abandoned : leaver);
        resume(&fibers[0]);
    }
}

static OUT_OF_LINE void hop(jmp_buf from, jmp_buf to)
{
    if (!_setjmp(from))
        _longjmp(to, 1);
    step();
}

static void hopper(void)
{
    for (;;)
        hop(in_fiber, in_scheduler);
}

/* As QEMU does it: one swapcontext to start, and only longjmp after that. */
static void hops(void)
{
    create(&fibers[1], hopper);
    if (!_setjmp(in_scheduler))
        resume(&fibers[1]);
    for (int i = 0; i < ROUNDS; i++)
        hop(in_scheduler, in_fiber);
}

static OUT_OF_LINE void go_back(const ucontext_t *context)
{
    setcontext(context);
}

static void repeat(void)
{
    volatile int count = 0;
    ucontext_t again;

    getcontext(&again);
    step();
    if (++count < ROUNDS)
        go_back(&again);
}

int main(void)
{
    migrate();
    KEEPING_ERRNO(one_shots(), hops(), repeat());
    printf("%d steps\n", steps);
    return 0;
}
