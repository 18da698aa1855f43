/* Mappings of known sizes. Each function maps in its own way, and `main` runs those of one mode.
 * usage: mappings forms|race|fork|exec|arenas|splinters */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../expect.h"

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

#define MIB ((size_t)1 << 20)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define WRITABLE (PROT_READ | PROT_WRITE)
/* A macro, so that the mapping is its user's. */
#define MAP(size, protection) checked(mmap(NULL, size, protection, ANONYMOUS, -1, 0))

enum { THREADS = 4, ROUNDS = 3000, SPLINTERS = 300000 };

static void *volatile kept;

static OUT_OF_LINE char *checked(void *start)
{
    EXPECT(start != MAP_FAILED);
    return kept = start;
}

static OUT_OF_LINE void transient(void)
{
    EXPECT(munmap(MAP(2 * MIB, WRITABLE), 2 * MIB) == 0);
}

static OUT_OF_LINE void trimmed(void)
{
    char *start = MAP(8 * MIB, WRITABLE);

    EXPECT(munmap(start, MIB) == 0 && munmap(start + 7 * MIB, MIB) == 0);
    EXPECT(munmap(start + 3 * MIB, MIB - 1) == 0);
}

static OUT_OF_LINE void covering(char *start)
{
    checked(mmap64(start, MIB, WRITABLE, ANONYMOUS | MAP_FIXED, -1, 0));
}

static OUT_OF_LINE void covered(void)
{
    covering(MAP(4 * MIB, WRITABLE) + MIB);
    kept = NULL;
}

static OUT_OF_LINE char *resized(char *start, size_t size, size_t new_size, int flags, char *place)
{
    char *moved = checked(mremap(start, size, new_size, flags, place));

    kept = NULL;
    return moved;
}

static OUT_OF_LINE void moved(void)
{
    char *start = resized(MAP(MIB, WRITABLE), MIB, 3 * MIB, MREMAP_MAYMOVE, NULL);

    start = resized(start, 3 * MIB, 2 * MIB, 0, NULL);
    resized(start, 2 * MIB, 2 * MIB, MREMAP_MAYMOVE | MREMAP_FIXED, MAP(3 * MIB, WRITABLE));
    kept = NULL;
}

/* Both forms leave the old mapping where it is. */
static OUT_OF_LINE void doubled(void)
{
    char *shared = checked(mmap(NULL, MIB, WRITABLE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));

    checked(mremap(shared, 0, MIB, MREMAP_MAYMOVE));
    checked(mremap(MAP(MIB, WRITABLE), MIB, MIB, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL));
}

static OUT_OF_LINE void refused(void)
{
    char *start = MAP(2 * MIB, WRITABLE);

    EXPECT(mremap(start, MIB, 4 * MIB, 0) == MAP_FAILED && errno == ENOMEM);
    EXPECT(munmap(start + 1, MIB) < 0 && munmap(start, SIZE_MAX) < 0 && errno == EINVAL);
    EXPECT(mmap(NULL, MIB, WRITABLE, MAP_PRIVATE, -1, 0) == MAP_FAILED && errno == EBADF);
}

static OUT_OF_LINE void by_syscall(void)
{
    char *start = checked((void *)syscall(SYS_mmap, NULL, MIB, WRITABLE, ANONYMOUS, -1, 0));

    start = checked((void *)syscall(SYS_mremap, start, MIB, 4 * MIB, MREMAP_MAYMOVE));
    EXPECT(syscall(SYS_munmap, start, MIB) == 0);
    EXPECT(syscall(SYS_mprotect, start + MIB, MIB, PROT_NONE) == 0);
}

static OUT_OF_LINE void committed(char *start)
{
    EXPECT(mprotect(start, 2 * MIB, WRITABLE) == 0 && mprotect(start, 3 * MIB, PROT_READ) == 0);
    EXPECT(mprotect(start, MIB, WRITABLE) == 0);
}

static OUT_OF_LINE void reserved(void)
{
    committed(MAP(64 * MIB, PROT_NONE));
    kept = NULL;
}

static OUT_OF_LINE void of_file(void)
{
    char *start =
        checked(mmap(NULL, MIB, PROT_READ, MAP_PRIVATE, open("/proc/self/exe", O_RDONLY), 0));

    checked(mremap(start, MIB, 5 * MIB, MREMAP_MAYMOVE));
}

static void forms(void)
{
    transient();
    trimmed();
    covered();
    moved();
    doubled();
    refused();
    by_syscall();
    reserved();
    of_file();
}

/* Each thread keeps getting the addresses that another has just given up. */
static OUT_OF_LINE void *racing(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        char *start = checked(mremap(MAP(MIB, WRITABLE), MIB, 2 * MIB, MREMAP_MAYMOVE));
        EXPECT(munmap(start, (i % 100 ? 2 : 1) * MIB) == 0);
    }
    return unused;
}

static void race(void)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, racing, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static OUT_OF_LINE void in_parent(void)
{
    char *own = MAP(2 * MIB, WRITABLE), *reservation = MAP(8 * MIB, PROT_NONE);

    if (fork() == 0) {
        EXPECT(munmap(own, 2 * MIB) == 0);
        committed(reservation);
        _exit(0);
    }
    wait(NULL);
}

/* The allocator maps arenas as it starts, in malloc, and in functions of its own. */
static OUT_OF_LINE void beside_arenas(void)
{
    void *(*mallocx)(size_t, int) = (void *(*)(size_t, int))dlsym(RTLD_DEFAULT, "mallocx");

    for (int i = 0; i < 2000; i++)
        kept = malloc(i % 100 ? 30000 : 8 * MIB);
    if (mallocx)
        kept = mallocx(64 * MIB, 0);
    MAP(MIB, WRITABLE);
}

/* The kernel joins neighbours, and so can the manager if they are of one stack. */
static OUT_OF_LINE void splinters(int stacks)
{
    const size_t page = (size_t)getpagesize();

    for (int i = 0; i < SPLINTERS; i++) {
        if (i % stacks)
            MAP(page, PROT_READ);
        else
            checked(mmap64(NULL, page, PROT_READ, ANONYMOUS, -1, 0));
    }
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";

    if (strcmp(mode, "forms") == 0)
        forms();
    if (strcmp(mode, "race") == 0)
        race();
    if (strcmp(mode, "fork") == 0)
        in_parent();
    if (strcmp(mode, "arenas") == 0)
        beside_arenas();
    if (strcmp(mode, "splinters") == 0)
        splinters(atoi(argv[2]));
    if (strcmp(mode, "exec") == 0) {
        trimmed();
        execl(argv[0], argv[0], NULL);
    }
    return 0;
}
