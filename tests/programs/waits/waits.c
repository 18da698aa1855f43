/* One wait of each kind, whose cause is known, and the corners of their semantics.
 * usage: waits SCENARIO */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#include "asleep.h"

#if !__GLIBC_PREREQ(2, 30)
#define pthread_mutex_clocklock(object, clock, end) pthread_mutex_timedlock(object, end)
#define pthread_rwlock_clockrdlock(object, clock, end) pthread_rwlock_timedrdlock(object, end)
#define pthread_rwlock_clockwrlock(object, clock, end) pthread_rwlock_timedwrlock(object, end)
#define pthread_cond_clockwait(object, lock, clock, end) pthread_cond_timedwait(object, lock, end)
#define sem_clockwait(object, clock, end) sem_timedwait(object, end)
#endif

/* Neither inlined nor left by a tail call, so that it is on the stack. */
#define STEP(name, ...)                                                                            \
    __attribute__((noinline)) static void name(void)                                               \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
        __asm__ volatile("");                                                                      \
    }
#define SHOW(call) printf("%s: %d\n", #call, (int)(call))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_mutex_t robust, inheriting;
static struct {
    char padding[64];
    pthread_mutex_t lock;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_spinlock_t spinlock;
static pthread_barrier_t barrier;
static sem_t semaphore;
static mtx_t c11_mutex;
static cnd_t c11_condition;
static once_flag c11_once = ONCE_FLAG_INIT;

static const struct timespec NEVER = {.tv_sec = 1L << 33}, PAST = {.tv_sec = 1};
static const struct timespec INVALID = {.tv_nsec = -1};

static struct sleeper waiter;

static void nothing(void) {}

/* The waiter blocks in `wait` until `release`. */
static void hand_over(void (*hold)(void), void (*wait)(void), void (*release)(void))
{
    hold();
    start_sleeper(&waiter, wait);
    release();
    join_sleeper(&waiter);
}

#define LOCK(name, object, take, give)                                                             \
    STEP(hold_##name, take(&object))                                                               \
    STEP(release_##name, give(&object))                                                            \
    STEP(wait_##name, take(&object); give(&object))
LOCK(mutex, mutex, pthread_mutex_lock, pthread_mutex_unlock)
LOCK(checked, checked, pthread_mutex_lock, pthread_mutex_unlock)
LOCK(robust, robust, pthread_mutex_lock, pthread_mutex_unlock)
LOCK(inheriting, inheriting, pthread_mutex_lock, pthread_mutex_unlock)
LOCK(recursive, recursive, pthread_mutex_lock, pthread_mutex_unlock)
LOCK(pool, pool.lock, pthread_mutex_lock, pthread_mutex_unlock)
LOCK(writer, rwlock, pthread_rwlock_wrlock, pthread_rwlock_unlock)
LOCK(reader, rwlock, pthread_rwlock_rdlock, pthread_rwlock_unlock)
LOCK(c11, c11_mutex, mtx_lock, mtx_unlock)

#define TIMED(name, give, take, object, ...) STEP(name, take(&object, __VA_ARGS__); give(&object))
TIMED(timed_mutex, pthread_mutex_unlock, pthread_mutex_timedlock, mutex, &NEVER)
TIMED(clock_mutex, pthread_mutex_unlock, pthread_mutex_clocklock, mutex, CLOCK_MONOTONIC, &NEVER)
TIMED(timed_c11, mtx_unlock, mtx_timedlock, c11_mutex, &NEVER)
TIMED(timed_reader, pthread_rwlock_unlock, pthread_rwlock_timedrdlock, rwlock, &NEVER)
TIMED(timed_writer, pthread_rwlock_unlock, pthread_rwlock_timedwrlock, rwlock, &NEVER)
TIMED(clock_reader, pthread_rwlock_unlock, pthread_rwlock_clockrdlock, rwlock, CLOCK_MONOTONIC,
      &NEVER)
TIMED(clock_writer, pthread_rwlock_unlock, pthread_rwlock_clockwrlock, rwlock, CLOCK_MONOTONIC,
      &NEVER)

#define AWAIT(name, call) STEP(name, hold_mutex(); call; release_mutex())
AWAIT(await, pthread_cond_wait(&condition, &mutex))
AWAIT(timed_await, pthread_cond_timedwait(&condition, &mutex, &NEVER))
AWAIT(clock_await, pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, &NEVER))
STEP(c11_await, hold_c11(); cnd_wait(&c11_condition, &c11_mutex); release_c11())
STEP(c11_timed_await, hold_c11(); cnd_timedwait(&c11_condition, &c11_mutex, &NEVER); release_c11())
STEP(wake_one, pthread_cond_signal(&condition))
STEP(wake_all, pthread_cond_broadcast(&condition))
STEP(c11_wake_one, cnd_signal(&c11_condition))
STEP(c11_wake_all, cnd_broadcast(&c11_condition))
STEP(unlock_by_waiting, pthread_cond_wait(&condition, &mutex); release_mutex())
STEP(wait_then_wake, pthread_mutex_lock(&mutex); release_mutex(); wake_one())

STEP(take, sem_wait(&semaphore))
STEP(timed_take, sem_timedwait(&semaphore, &NEVER))
STEP(clock_take, sem_clockwait(&semaphore, CLOCK_MONOTONIC, &NEVER))
STEP(post, sem_post(&semaphore))
STEP(arrive_first, pthread_barrier_wait(&barrier))
STEP(arrive_last, pthread_barrier_wait(&barrier))

STEP(hold_twice, hold_recursive(); hold_recursive())
STEP(release_twice, pthread_mutex_unlock(&recursive); release_recursive())

STEP(wait_once, pthread_once(&once, nothing))
STEP(initialize, start_sleeper(&waiter, wait_once))
STEP(run_once, pthread_once(&once, initialize); join_sleeper(&waiter))
STEP(wait_c11_once, call_once(&c11_once, nothing))
STEP(c11_initialize, start_sleeper(&waiter, wait_c11_once))
STEP(run_c11_once, call_once(&c11_once, c11_initialize); join_sleeper(&waiter))

STEP(spin, pthread_spin_lock(&spinlock); pthread_spin_unlock(&spinlock))
STEP(release_spin, pthread_spin_unlock(&spinlock))

static void every_kind(void)
{
    hand_over(hold_mutex, wait_mutex, release_mutex);
    hand_over(hold_mutex, timed_mutex, release_mutex);
    hand_over(hold_mutex, clock_mutex, release_mutex);
    hand_over(hold_mutex, wait_then_wake, unlock_by_waiting);
    hand_over(hold_checked, wait_checked, release_checked);
    hand_over(hold_robust, wait_robust, release_robust);
    hand_over(hold_inheriting, wait_inheriting, release_inheriting);
    hand_over(hold_twice, wait_recursive, release_twice);
    hand_over(hold_pool, wait_pool, release_pool);
    hand_over(hold_c11, wait_c11, release_c11);
    hand_over(hold_c11, timed_c11, release_c11);
    hand_over(hold_writer, wait_reader, release_writer);
    hand_over(hold_writer, timed_reader, release_writer);
    hand_over(hold_writer, clock_reader, release_writer);
    hand_over(hold_reader, wait_writer, release_reader);
    hand_over(hold_reader, timed_writer, release_reader);
    hand_over(hold_reader, clock_writer, release_reader);
    hand_over(nothing, await, wake_one);
    hand_over(nothing, timed_await, wake_all);
    hand_over(nothing, clock_await, wake_one);
    hand_over(nothing, c11_await, c11_wake_one);
    hand_over(nothing, c11_timed_await, c11_wake_all);
    hand_over(nothing, take, post);
    hand_over(nothing, timed_take, post);
    hand_over(nothing, clock_take, post);
    hand_over(nothing, arrive_first, arrive_last);
    run_once();
    run_c11_once();
    pthread_spin_lock(&spinlock);
    start_spinner(&waiter, spin);
    release_spin();
    join_sleeper(&waiter);
}

/* Each of two signals wakes one of three waiters; a broadcast wakes the third. */
static void several_waiters(void)
{
    struct sleeper sleepers[3];

    for (int i = 0; i < 3; i++)
        start_sleeper(&sleepers[i], await);
    wake_one();
    wake_one();
    while (sleepers[0].is_done + sleepers[1].is_done + sleepers[2].is_done < 2)
        sched_yield();
    wake_all();
    for (int i = 0; i < 3; i++)
        join_sleeper(&sleepers[i]);
}

STEP(die_holding, hold_robust())

/* Nothing here waits, and the results must be libc's. */
static void corners(void)
{
    errno = EXDEV;
    SHOW(pthread_mutex_unlock(&checked));
    SHOW(pthread_mutex_lock(&checked));
    SHOW(pthread_mutex_lock(&checked));
    SHOW(pthread_mutex_timedlock(&checked, &NEVER));
#if __GLIBC_PREREQ(2, 30)
    SHOW(pthread_mutex_clocklock(&mutex, CLOCK_PROCESS_CPUTIME_ID, &NEVER));
#endif
    SHOW(pthread_mutex_timedlock(&mutex, &INVALID));
    SHOW(pthread_mutex_timedlock(&mutex, &INVALID));
    SHOW(pthread_mutex_trylock(&mutex));
    SHOW(pthread_cond_timedwait(&condition, &mutex, &INVALID));
    SHOW(pthread_rwlock_timedrdlock(&rwlock, &INVALID));
#if __GLIBC_PREREQ(2, 30)
    SHOW(pthread_rwlock_clockwrlock(&rwlock, CLOCK_PROCESS_CPUTIME_ID, &NEVER));
#endif
    SHOW(pthread_rwlock_timedwrlock(&rwlock, &PAST));
    SHOW(pthread_rwlock_rdlock(&rwlock));
    SHOW(pthread_rwlock_wrlock(&rwlock));
    SHOW(pthread_join(pthread_self(), NULL));
    SHOW(sem_post(&semaphore));
    SHOW(sem_wait(&semaphore));
    SHOW(errno);
    SHOW(sem_post(&semaphore));
    SHOW(sem_timedwait(&semaphore, &INVALID));
    SHOW(errno);

    if (getenv("EMULATED")) /* qemu keeps no robust lists */
        return;
    start_sleeper(&waiter, die_holding);
    join_sleeper(&waiter);
    SHOW(pthread_mutex_lock(&robust));
    SHOW(pthread_mutex_unlock(&robust));
    SHOW(pthread_mutex_lock(&robust));
    SHOW(pthread_mutex_lock(&robust));
}

static void unlock(void *lock)
{
    pthread_mutex_unlock(lock);
}

STEP(cancelled_await, hold_mutex(); pthread_cleanup_push(unlock, &mutex);
     pthread_cond_wait(&condition, &mutex); pthread_cleanup_pop(1))
STEP(cancelled_read, int ends[2]; char byte; if (pipe(ends) == 0) SHOW(read(ends[0], &byte, 1)))
STEP(cancelled_early, pthread_cancel(pthread_self()); wait_mutex(); puts("locked"); post(); take();
     puts("not cancelled"))

static sigjmp_buf escape;

static void jump(int signal_number)
{
    siglongjmp(escape, signal_number);
}

STEP(jumped_out_of, if (!sigsetjmp(escape, 1)) take())

/* Waits that end without getting what they were for. */
static void abandoned(void)
{
    void (*const cancelled[])(void) = {cancelled_await, take, cancelled_read, cancelled_early};

    for (size_t i = 0; i < sizeof cancelled / sizeof *cancelled; i++) {
        start_sleeper(&waiter, cancelled[i]);
        pthread_cancel(waiter.thread);
        SHOW(join_sleeper(&waiter) == PTHREAD_CANCELED);
    }
    sem_trywait(&semaphore);
    signal(SIGUSR1, jump);
    start_sleeper(&waiter, jumped_out_of);
    pthread_kill(waiter.thread, SIGUSR1);
    join_sleeper(&waiter);
    hold_mutex();
    SHOW(pthread_cond_timedwait(&condition, &mutex, &PAST));
}

STEP(take_both, hold_mutex(); hold_checked())

/* A deadlock in which one mutex changes its owner after another thread has begun to wait for it. */
static void deadlock(void)
{
    struct sleeper first, second;

    hold_checked();
    hold_mutex();
    start_sleeper(&first, take_both);
    start_sleeper(&second, take_both);
    release_mutex();
    while (pthread_mutex_trylock(&mutex) == 0)
        release_mutex();
    alarm(1);
    hold_mutex();
}

static void set_up(void)
{
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&inheriting, &attributes);
    pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE);
    pthread_barrier_init(&barrier, NULL, 2);
    sem_init(&semaphore, 0, 0);
    mtx_init(&c11_mutex, mtx_timed);
    cnd_init(&c11_condition);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } SCENARIOS[] = {{"every-kind", every_kind},
                     {"several-waiters", several_waiters},
                     {"corners", corners},
                     {"abandoned", abandoned},
                     {"deadlock", deadlock}};

    set_up();
    for (size_t i = 0; argc == 2 && i < sizeof SCENARIOS / sizeof *SCENARIOS; i++) {
        if (strcmp(argv[1], SCENARIOS[i].name) == 0) {
            SCENARIOS[i].run();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
