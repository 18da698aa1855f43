/* The program behind the stored traces: calls, a wait for a mutex, a leak and an annotation. */
#include <fxtprof.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_waiter_near;
static void *volatile block;

static void leaf(void) {}

static void branch(void)
{
    for (int i = 0; i < 100; i++)
        leaf();
}

static void churn(void)
{
    block = malloc(1000);
    free(block);
}

static void leak(void)
{
    block = malloc(4096);
}

static void *waiter(void *unused)
{
    is_waiter_near = 1;
    pthread_mutex_lock(&ledger_lock);
    pthread_mutex_unlock(&ledger_lock);
    return unused;
}

static void holder(void)
{
    pthread_t thread;

    pthread_mutex_lock(&ledger_lock);
    pthread_create(&thread, NULL, waiter, NULL);
    do
        usleep(50000);
    while (!is_waiter_near);
    usleep(50000);
    pthread_mutex_unlock(&ledger_lock);
    pthread_join(thread, NULL);
}

int main(void)
{
    for (int i = 0; i < 5; i++) {
        branch();
        churn();
    }
    leak();
    holder();
    FXTPROF_INSTANT("stored", "done", FXTPROF_INT32("answer", 42));
    return 0;
}
