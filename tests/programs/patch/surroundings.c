/* What a program could notice of patching, besides its results. With -DLIBRARY=N this is a library
 * whose function returns N, and with -DEARLY_THREAD its constructor also starts a thread.
 *
 *     surroundings modules|locks|deep|plain
 *     surroundings lookups|load LIBRARY
 *     surroundings replace LIBRARY OTHER */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../expect_exit.h"

#ifdef LIBRARY
uint64_t plugin(void)
{
    return (uint64_t)LIBRARY << 40 | 1;
}

#ifdef EARLY_THREAD
static void *idle(void *unused)
{
    pause();
    return unused;
}

static __attribute__((constructor)) void start_thread(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, idle, NULL);
}
#endif
#else
static volatile int sink;
static void *volatile latest;
static volatile bool is_done;

OUT_OF_LINE void tiny(int value)
{
    sink = value + sink * 3;
}

static void run_until_unpatched(void)
{
    static void (*volatile const function)(int) = tiny;
    const uint64_t patched = *(const volatile uint64_t *)function;

    while (*(const volatile uint64_t *)function == patched)
        tiny(1);
}

static int count_module(struct dl_phdr_info *module, size_t size, void *count)
{
    (void)module, (void)size;
    ++*(uintptr_t *)count;
    return 0;
}

/* The words beside the count are whatever the hooks have left on the stack. */
static OUT_OF_LINE uintptr_t count_modules_below(size_t depth)
{
    volatile uintptr_t words[depth + 3];

    words[0] = 0;
    dl_iterate_phdr(count_module, (void *)words);
    return words[0];
}

static void modules(void)
{
    const uintptr_t count = count_modules_below(0);

    for (size_t depth = 0; depth < 64; depth++) {
        tiny(1);
        EXPECT(count_modules_below(depth) == count);
    }
}

static void locks(const char *self)
{
    struct flock lock = {F_RDLCK};
    const int fd = open(self, O_RDONLY);
    const uintptr_t page = (uintptr_t)tiny & -(uintptr_t)getpagesize();

    EXPECT(fcntl(fd, F_SETLK, &lock) == 0 && mlock((void *)page, 1) == 0);
    run_until_unpatched();
    EXPECT(msync((void *)page, 1, MS_INVALIDATE) < 0 && errno == EBUSY);
    const pid_t child = fork();
    lock.l_type = F_WRLCK;
    if (child == 0)
        _exit(fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type == F_RDLCK ? 0 : 1);
    expect_exit(child, 0);
}

OUT_OF_LINE void afterwards(void)
{
    usleep(1);
}

/* It is muted at the bottom, far below the calls that the runtime remembers. */
OUT_OF_LINE void recurse(int depth, bool waits) // NOLINT(misc-no-recursion): that is the test
{
    static void (*volatile const function)(int, bool) = recurse;
    const uint64_t patched = *(const volatile uint64_t *)function;

    if (depth > 0)
        recurse(depth - 1, waits);
    while (depth == 0 && waits && *(const volatile uint64_t *)function == patched)
        recurse(0, false);
    sink++;
}

OUT_OF_LINE uint64_t load(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);

    EXPECT(library);
    latest = dlsym(library, "plugin");
    const uint64_t result = latest ? ((uint64_t(*)(void))latest)() : 0;
    dlclose(library);
    return result >> 40;
}

static void *look_up_latest(void *unused)
{
    while (!is_done) {
        uintptr_t words[] = {0, (uintptr_t)latest, 0};
        dl_iterate_phdr(count_module, words);
    }
    return unused;
}

static void lookups(const char *path)
{
    pthread_t thread;

    EXPECT(pthread_create(&thread, NULL, look_up_latest, NULL) == 0);
    for (int i = 0; i < 500; i++)
        EXPECT(load(path) == 1);
    is_done = true;
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    EXPECT(argc >= 2);
    if (strcmp(argv[1], "modules") == 0) {
        modules();
    } else if (strcmp(argv[1], "locks") == 0) {
        locks(argv[0]);
    } else if (strcmp(argv[1], "deep") == 0) {
        recurse(20000, true);
    } else if (strcmp(argv[1], "lookups") == 0) {
        lookups(argv[2]);
    } else if (strcmp(argv[1], "load") == 0) {
        load(argv[2]);
    } else if (strcmp(argv[1], "replace") == 0) {
        EXPECT(load(argv[2]) == 1 && rename(argv[3], argv[2]) == 0 && load(argv[2]) == 2);
    }
    afterwards();
    return 0;
}
#endif
