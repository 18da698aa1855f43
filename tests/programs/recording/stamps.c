/* Reads CLOCK_MONOTONIC around a call, in threads that get their names in each way. With an
 * argument, the call comes after more nanoseconds than 32 bits hold. */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static pthread_barrier_t named;

__attribute__((no_instrument_function)) static long long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void timed(void)
{
    usleep(1000);
}

static void *names_itself(void *unused)
{
    prctl(PR_SET_NAME, "by-prctl");
    return unused;
}

static void *outlives_main(void *unused)
{
    pthread_barrier_wait(&named);
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    (void)argv;
    pthread_barrier_init(&named, NULL, 2);
    pthread_create(&thread, NULL, names_itself, NULL);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, outlives_main, NULL);
    pthread_setname_np(thread, "by-another");
    pthread_barrier_wait(&named);

    usleep(argc > 1 ? 4400000 : 50000);
    long long before = now();
    timed();
    printf("%lld %lld\n", before, now());
    return 0;
}
