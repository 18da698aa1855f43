/* Threads in numbers, on the smallest stacks, and under limits. It leaves its peak memory, in KiB,
 * in the file "peak".
 *
 *     threads in-turn|at-once|locked|limited|one-more|renamed|same-id COUNT */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "../expect.h"

enum { MAX_AT_ONCE = 1000, CALLS = 10, OWN_STACK_USE = 6 << 10, ROOM_BYTES = 128 << 20 };

static pthread_attr_t smallest;
static pthread_barrier_t all_there;
static _Atomic long calls;

static void leaf(void)
{
    calls++;
}

static void *work(void *barrier)
{
    volatile char used[OWN_STACK_USE];

    used[0] = 0;
    for (int i = 0; i < CALLS; i++)
        KEEPING_ERRNO(leaf());
    if (barrier)
        pthread_barrier_wait(barrier);
    return NULL;
}

static UNTRACED void in_turn(long count)
{
    for (pthread_t thread; count-- > 0;)
        EXPECT(pthread_create(&thread, &smallest, work, NULL) == 0 && !pthread_join(thread, NULL));
}

static UNTRACED void at_once(long count, void (*meanwhile)(pthread_t *threads))
{
    static pthread_t threads[MAX_AT_ONCE];

    pthread_barrier_init(&all_there, NULL, (unsigned)count + 1);
    for (long i = 0; i < count; i++)
        EXPECT(pthread_create(&threads[i], &smallest, work, &all_there) == 0);
    if (meanwhile)
        meanwhile(threads);
    pthread_barrier_wait(&all_there);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static UNTRACED long status_kib(const char *field)
{
    char text[4096] = "";
    const int fd = open("/proc/self/status", O_RDONLY);

    EXPECT(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0 && strstr(text, field));
    return strtol(strstr(text, field) + strlen(field), NULL, 10);
}

static UNTRACED void lock_memory(pthread_t *threads)
{
    (void)threads;
    KEEPING_ERRNO(EXPECT(mlockall(MCL_CURRENT | MCL_FUTURE) == 0));
    EXPECT(status_kib("VmLck:") > 1024);
}

static UNTRACED void rename_threads(pthread_t *threads)
{
    EXPECT(pthread_setname_np(threads[0], "draft") == 0);
    EXPECT(pthread_setname_np(threads[0], "first") == 0);
    EXPECT(pthread_setname_np(threads[1], "second") == 0);
    EXPECT(prctl(PR_SET_NAME, "leader") == 0);
}

/* What the threads' buffers take must leave the program the room that it counted on. */
static UNTRACED void under_limit(long count)
{
    const rlim_t limit = (rlim_t)status_kib("VmSize:") * 1024 + 2 * (rlim_t)ROOM_BYTES;

    EXPECT(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
    at_once(count, NULL);
    EXPECT(mmap(NULL, ROOM_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

/* Under a limit, mapping a buffer must not take much address space even for a moment. */
static UNTRACED void one_more_at_a_time(long count)
{
    static pthread_t threads[MAX_AT_ONCE];

    pthread_barrier_init(&all_there, NULL, (unsigned)count + 1);
    for (long i = 0; i < count; i++) {
        EXPECT(pthread_create(&threads[i], &smallest, work, &all_there) == 0);
        while (calls < (i + 1) * CALLS)
            sched_yield();
    }
    EXPECT(status_kib("VmPeak:") - status_kib("VmSize:") < 2048);
    pthread_barrier_wait(&all_there);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* Only in a pid namespace of its own. */
static UNTRACED void with_same_id(long count)
{
    while (count-- > 0) {
        const int fd = open("/proc/sys/kernel/ns_last_pid", O_WRONLY);
        EXPECT(write(fd, "999", 3) == 3 && close(fd) == 0);
        in_turn(1);
        while (access("/proc/self/task/1000", F_OK) == 0)
            usleep(100);
    }
}

int main(int argc, char **argv)
{
    EXPECT(argc == 3);
    const long count = strtol(argv[2], NULL, 10);

    pthread_attr_init(&smallest);
    EXPECT(pthread_attr_setstacksize(&smallest, PTHREAD_STACK_MIN) == 0);
    if (strcmp(argv[1], "in-turn") == 0) {
        in_turn(count);
    } else if (strcmp(argv[1], "locked") == 0) {
        at_once(count / 2, lock_memory);
        at_once(count / 2, NULL);
    } else if (strcmp(argv[1], "limited") == 0) {
        under_limit(count);
    } else if (strcmp(argv[1], "one-more") == 0) {
        one_more_at_a_time(count);
    } else if (strcmp(argv[1], "same-id") == 0) {
        with_same_id(count);
    } else {
        at_once(count, strcmp(argv[1], "renamed") == 0 ? rename_threads : NULL);
    }
    const int fd = open("peak", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    EXPECT(dprintf(fd, "%ld\n", status_kib("VmHWM:")) > 0);
    printf("%ld calls\n", calls);
    return 0;
}
