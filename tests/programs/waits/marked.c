/* Has waits beside slices that only look like them: releases with "lock" or "wait" in their names,
 * a join of a thread that has ended, and an annotation. */
#include <fxtprof.h>

#include "asleep.h"

static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t is_ready = PTHREAD_COND_INITIALIZER;
static int ready;

static void read_table(void)
{
    pthread_rwlock_rdlock(&table_lock);
    pthread_rwlock_unlock(&table_lock);
}

static void make_ready(void)
{
    pthread_mutex_lock(&mutex);
    ready = 1;
    pthread_cond_signal(&is_ready);
    pthread_mutex_unlock(&mutex);
}

int main(void)
{
    FXTPROF_DURATION("lock", "wait for nothing", FXTPROF_STRING("name", "annotation"));
    struct sleeper other;

    for (int i = 0; i < 3; i++) {
        pthread_rwlock_wrlock(&table_lock);
        start_sleeper(&other, read_table);
        pthread_rwlock_unlock(&table_lock);
        join_sleeper(&other);
    }
    pthread_mutex_lock(&mutex);
    start_sleeper(&other, make_ready);
    while (!ready)
        pthread_cond_wait(&is_ready, &mutex);
    pthread_mutex_unlock(&mutex);
    while (syscall(SYS_tgkill, getpid(), other.tid, 0) == 0)
        usleep(100);
    join_sleeper(&other);
    return 0;
}
