/* A program that gets in the way of patching.
 * usage: obstacles plain           has two functions that are left alone, and nothing worse
 *        obstacles crowded         leaves no free address near its code
 *        obstacles altered         has a breakpoint at the start of `never_called`
 *        obstacles load LIBRARY    calls a library that it loads while it has two threads
 *        obstacles mdwe COMMAND... runs the command where memory may not become executable */
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "../expect.h"
#include "choice.h"

enum { EXIT_UNSUPPORTED = 77 };

static volatile int counter;

void without_unwind_table(void);
__asm__(".pushsection .text\n"
        ".type without_unwind_table, %function\n"
        "without_unwind_table: ret\n"
        ".size without_unwind_table, . - without_unwind_table\n"
        ".popsection");

static AS_WRITTEN void like_the_unwinder(void)
{
    counter += 1;
}
/* The symbol that a statically linked unwinder has. */
static void unwinder_alias(void) __asm__("_Unwind_RaiseException")
    __attribute__((alias("like_the_unwinder"), used));

AS_WRITTEN void work(void)
{
    void *volatile block = malloc(4321);

    free(block);
    counter += 2;
}

AS_WRITTEN void never_called(void)
{
    counter += 3;
}

/* Maps every free page in the range, whose size is a power of two. */
static void occupy(uintptr_t start, size_t size)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;

    if (mmap((void *)start, size, PROT_NONE, flags, -1, 0) != MAP_FAILED ||
        size == (size_t)getpagesize())
        return;
    occupy(start, size / 2);
    occupy(start + size / 2, size / 2);
}

static void set_breakpoint(void)
{
    /* The planner would take an instruction that names the code for a sign of data there. */
    uint8_t *volatile code = (uint8_t *)never_called;
    const uintptr_t size = (uintptr_t)getpagesize();
    void *page = (void *)((uintptr_t)code & -size);

    EXPECT(mprotect(page, size, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    *code = 0xcc;
    EXPECT(mprotect(page, size, PROT_READ | PROT_EXEC) == 0);
}

/* It runs before any library's constructor, and so before the program is patched. */
static void prepare(int argc, char **argv)
{
    const uintptr_t reach = UINT64_C(1) << 32;

    if (argc > 1 && strcmp(argv[1], "crowded") == 0)
        occupy(((uintptr_t)work & -(uintptr_t)getpagesize()) - reach, 2 * reach);
    if (argc > 1 && strcmp(argv[1], "altered") == 0)
        set_breakpoint();
}
__attribute__((section(".preinit_array"), used)) static void (*const PREPARE)(int,
                                                                              char **) = prepare;

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void load(const char *path)
{
    pthread_t thread;

    EXPECT(pthread_create(&thread, NULL, idle, NULL) == 0);
    void *library = dlopen(path, RTLD_NOW);
    EXPECT(library);
    ((void (*)(void))dlsym(library, "library_entry"))();
}

static int deny_write_execute(char **command)
{
    enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };

    if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0L, 0L, 0L) != 0)
        return EXIT_UNSUPPORTED;
    execvp(command[0], command);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc > 2 && strcmp(argv[1], "mdwe") == 0)
        return deny_write_execute(argv + 2);
    if (argc > 2 && strcmp(argv[1], "load") == 0)
        load(argv[2]);
    without_unwind_table();
    like_the_unwinder();
    work();
    return 0;
}
