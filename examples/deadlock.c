/* Two transfers in opposite directions, each of which locks its own account first. The program
 * never ends: stop it with Ctrl-C or `timeout`. docs/waiting.md walks through its trace. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

struct account {
    pthread_mutex_t lock;
    long balance;
};

static struct account checking = {PTHREAD_MUTEX_INITIALIZER, 100};
static struct account savings = {PTHREAD_MUTEX_INITIALIZER, 100};

static void authorize(void)
{
    usleep(100000);
}

static void transfer(struct account *from, struct account *to, long amount)
{
    pthread_mutex_lock(&from->lock);
    authorize();
    pthread_mutex_lock(&to->lock); /* the flaw: all must take the locks in one order */
    from->balance -= amount;
    to->balance += amount;
    pthread_mutex_unlock(&to->lock);
    pthread_mutex_unlock(&from->lock);
}

static void *save_up(void *unused)
{
    pthread_setname_np(pthread_self(), "saver");
    transfer(&checking, &savings, 30);
    return unused;
}

static void *spend(void *unused)
{
    pthread_setname_np(pthread_self(), "spender");
    transfer(&savings, &checking, 50);
    return unused;
}

int main(void)
{
    pthread_t saver, spender;

    if (pthread_create(&saver, NULL, save_up, NULL) != 0 ||
        pthread_create(&spender, NULL, spend, NULL) != 0)
        return EXIT_FAILURE;
    pthread_join(saver, NULL);
    pthread_join(spender, NULL);
    return EXIT_SUCCESS;
}
