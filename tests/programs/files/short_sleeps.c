/* A thread switches often and ends, while the main thread has long to go. */
#include <pthread.h>
#include <unistd.h>

static void *sleep_often(void *unused)
{
    for (int i = 0; i < 300; i++)
        usleep(50);
    return unused;
}

int main(void)
{
    pthread_t thread;

    usleep(50000);
    pthread_create(&thread, NULL, sleep_often, NULL);
    pthread_join(thread, NULL);
    return usleep(100000);
}
