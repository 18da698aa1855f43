/* Looks for the functions that glibc gained from 2.29 to 2.34, as portable programs do. Whichever
 * it finds must work, even if that is only a hook. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <pty.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../expect.h"

enum { WAIT_NS = 20000000, SECOND = 1000000000 };

typedef int wait_for_object(void *, clockid_t, const struct timespec *);
typedef int wait_with_argument(void *, void *, clockid_t, const struct timespec *);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;

static long now(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

/* The wait must end at its deadline, on either clock. On a wrong clock it would end at once, or
 * never.
 */
static void check_wait(const char *name, void *object, void *argument, int has_argument)
{
    void *wait = dlsym(RTLD_DEFAULT, name);

    for (clockid_t clock = CLOCK_REALTIME; wait && clock <= CLOCK_MONOTONIC; clock++) {
        const long end = now(clock) + WAIT_NS;
        const struct timespec deadline = {end / SECOND, end % SECOND};
        const int result = has_argument
                               ? ((wait_with_argument *)wait)(object, argument, clock, &deadline)
                               : ((wait_for_object *)wait)(object, clock, &deadline);
        EXPECT((result < 0 ? errno : result) == ETIMEDOUT && now(clock) >= end);
    }
}

static void *wait_for_each(void *main_thread)
{
    pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
    pthread_condattr_t attributes;
    pthread_cond_t condition;
    sem_t semaphore;

    check_wait("pthread_mutex_clocklock", &mutex, NULL, 0);
    check_wait("pthread_rwlock_clockrdlock", &rwlock, NULL, 0);
    check_wait("pthread_rwlock_clockwrlock", &rwlock, NULL, 0);
    check_wait("pthread_clockjoin_np", main_thread, NULL, 1);
    sem_init(&semaphore, 0, 0);
    check_wait("sem_clockwait", &semaphore, NULL, 0);
    pthread_mutex_lock(&own);
    pthread_condattr_init(&attributes);
    for (clockid_t clock = CLOCK_REALTIME; clock <= CLOCK_MONOTONIC; clock++) {
        pthread_condattr_setclock(&attributes, clock);
        pthread_cond_init(&condition, &attributes);
        check_wait("pthread_cond_clockwait", &condition, &own, 1);
    }
    return NULL;
}

static void check_closing(void)
{
    int (*close_some)(unsigned, unsigned, int) = dlsym(RTLD_DEFAULT, "close_range");
    void (*close_rest)(int) = dlsym(RTLD_DEFAULT, "closefrom");

    EXPECT(dup2(STDOUT_FILENO, 50) == 50 && dup2(STDOUT_FILENO, 51) == 51);
    if (close_some && close_some(50, 50, 0) == 0)
        EXPECT(fcntl(50, F_GETFD) < 0 && fcntl(51, F_GETFD) == 0);
    if (close_rest) {
        close_rest(51);
        EXPECT(fcntl(51, F_GETFD) < 0);
    }
}

static void check_children(void)
{
    pid_t (*fork_safely)(void) = dlsym(RTLD_DEFAULT, "_Fork");
    int (*run)(int, const char *, char **, char **, int) = dlsym(RTLD_DEFAULT, "execveat");
    int status, terminal;

    if (fork_safely && run) {
        if (fork_safely() == 0)
            _exit(run(AT_FDCWD, "/bin/sh", (char *[]){"sh", "-c", "exit 7", NULL}, environ, 0));
        EXPECT(wait(&status) > 0 && WEXITSTATUS(status) == 7);
    }
    /* The library is loaded late, and forkpty must still reach it. */
    EXPECT(dlopen("libutil.so.1", RTLD_NOW | RTLD_GLOBAL));
    if (((__typeof__(&forkpty))dlsym(RTLD_DEFAULT, "forkpty"))(&terminal, NULL, NULL, NULL) == 0)
        _exit(9);
    EXPECT(wait(&status) > 0 && WEXITSTATUS(status) == 9);
}

int main(void)
{
    pthread_t thread;

    pthread_mutex_lock(&mutex);
    pthread_rwlock_wrlock(&rwlock);
    pthread_create(&thread, NULL, wait_for_each, (void *)pthread_self());
    pthread_join(thread, NULL);
    check_closing();
    check_children();
    return 0;
}
