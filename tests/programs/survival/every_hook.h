/* One small use of each family of hooks, for the programs that run them in hard places. Each
 * reaches its hook before any other, and needs nothing that libc sets up after relocation. */
#ifndef TESTS_PROGRAMS_SURVIVAL_EVERY_HOOK_H
#define TESTS_PROGRAMS_SURVIVAL_EVERY_HOOK_H

#include <fcntl.h>
#include <link.h>
#include <linux/futex.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <syslog.h>
#include <threads.h>
#include <ucontext.h>

#include "../expect.h"
#include "fxtprof.h"

#define USE(name) static UNTRACED OUT_OF_LINE void use_##name(void)

/* Not declared in C, and there only if a C++ runtime is linked. */
void *_Znwm(size_t size);
void _ZdlPv(void *block);

static void *volatile kept;
static const struct timespec long_ago = {1};
static char text[3000];

static OUT_OF_LINE void instrumented(void)
{
    kept = NULL;
}

USE(call)
{
    instrumented();
}

USE(malloc)
{
    EXPECT((kept = malloc(100)));
    free(kept);
}

USE(calloc)
{
    EXPECT((kept = calloc(10, 10)));
}

USE(realloc)
{
    kept = NULL;
    EXPECT((kept = realloc(kept, 100)) && (kept = reallocarray(kept, 100, 10)));
}

USE(memalign)
{
    void *block;

    EXPECT(posix_memalign(&block, 64, 100) == 0 && (kept = aligned_alloc(64, 64)));
    free(block);
}

USE(new)
{
    EXPECT((kept = _Znwm(100)));
    _ZdlPv(kept);
}

USE(mmap)
{
    void *start = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    EXPECT(start != MAP_FAILED && mprotect(start, 1, PROT_READ) == 0);
    start = mremap(start, 1, 1 << 20, MREMAP_MAYMOVE);
    EXPECT(munmap(start, 1) == 0 && syscall(SYS_mremap, start, 1, 1, 0) < 0);
    EXPECT(syscall(SYS_mmap, start, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != -1);
}

USE(mutex)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    EXPECT(pthread_mutex_lock(&mutex) == 0);
    EXPECT(pthread_mutex_timedlock(&mutex, &long_ago) == ETIMEDOUT);
    EXPECT(pthread_mutex_unlock(&mutex) == 0);
}

USE(rwlock)
{
    static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

    EXPECT(pthread_rwlock_rdlock(&lock) == 0);
    EXPECT(pthread_rwlock_timedwrlock(&lock, &long_ago) == ETIMEDOUT);
    EXPECT(pthread_rwlock_unlock(&lock) == 0);
}

USE(condition)
{
    static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    EXPECT(pthread_cond_broadcast(&condition) == 0 && pthread_mutex_lock(&mutex) == 0);
    EXPECT(pthread_cond_timedwait(&condition, &mutex, &long_ago) == ETIMEDOUT);
    EXPECT(pthread_mutex_unlock(&mutex) == 0);
}

USE(semaphore)
{
    sem_t semaphore;

    sem_init(&semaphore, 0, 1);
    EXPECT(sem_wait(&semaphore) == 0 && sem_timedwait(&semaphore, &long_ago) < 0);
    EXPECT(sem_post(&semaphore) == 0);
}

USE(barrier)
{
    pthread_barrier_t barrier;

    pthread_barrier_init(&barrier, NULL, 1);
    EXPECT(pthread_barrier_wait(&barrier) != 0);
}

USE(once)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    EXPECT(pthread_once(&once, use_malloc) == 0);
}

USE(io)
{
    EXPECT(write(-1, "", 1) < 0 && errno == EBADF && poll(NULL, 0, 0) == 0 && usleep(1) == 0);
}

USE(pipe)
{
    int ends[2];

    EXPECT(pipe2(ends, O_CLOEXEC) == 0 && close(ends[0]) == 0 && close(ends[1]) == 0);
}

USE(target)
{
    const struct sockaddr nowhere = {AF_UNIX, "/missing"};
    const int fd = socket(AF_UNIX, SOCK_STREAM, 0);

    EXPECT(read(fd, text, 1) < 0 && connect(fd, &nowhere, sizeof nowhere) < 0);
    EXPECT(dup2(fd, fd) == fd && close(fd) == 0);
}

USE(file_lock)
{
    const int fd = open(".", O_RDONLY);

    EXPECT(flock(fd, LOCK_SH) == 0 && fcntl(fd, F_SETLKW, &(struct flock){F_RDLCK}) == 0);
    EXPECT(close(fd) == 0);
}

USE(futex)
{
    int word = 0;

    EXPECT(syscall(SYS_futex, &word, FUTEX_WAIT, 0, &(struct timespec){0, 1}) < 0);
    EXPECT(errno == ETIMEDOUT && syscall(SYS_futex, &word, FUTEX_WAKE, 1) == 0);
}

USE(syscall)
{
    char name[16];

    EXPECT(syscall(SYS_getpid) == getpid() && prctl(PR_GET_NAME, name) == 0);
}

USE(rename)
{
    EXPECT(pthread_setname_np(pthread_self(), "renamed") == 0 && prctl(PR_SET_NAME, "again") == 0);
}

USE(signals)
{
    static struct sigaction action = {.sa_flags = SA_ONSTACK};
    static stack_t stack;

    EXPECT(sigaction(SIGURG, &action, NULL) == 0 && sigaltstack(NULL, &stack) == 0);
    EXPECT(sigprocmask(SIG_BLOCK, &action.sa_mask, NULL) == 0);
}

USE(jump)
{
    static jmp_buf place;

    if (!setjmp(place))
        longjmp(place, 1);
}

USE(fiber)
{
    static ucontext_t home, fiber;
    static char stack[32 << 10];

    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &home;
    makecontext(&fiber, use_call, 0);
    EXPECT(swapcontext(&home, &fiber) == 0);
}

USE(cleanup)
{
    pthread_cleanup_push(free, NULL);
    pthread_cleanup_pop(1);
}

static UNTRACED int first_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size, (void)unused;
    return 1;
}

USE(modules)
{
    EXPECT(dl_iterate_phdr(first_module, NULL) == 1);
}

USE(exec)
{
    static char *const arguments[] = {"missing", NULL};

    EXPECT(execv("/missing", arguments) < 0 && errno == ENOENT);
}

USE(annotation)
{
    FXTPROF_DURATION("test", "duration", FXTPROF_BLOB("bytes", text, sizeof text));
    FXTPROF_INSTANT("test", "instant");
}

USE(log)
{
    FXTPROF_LOG("%s %.900f", "log", 1.5);
}

USE(control)
{
    fxtprof_alert("alert");
}

/* clang-format off */
#define EVERY_USE(DO)                                                                              \
    DO(call) DO(malloc) DO(calloc) DO(realloc) DO(memalign) DO(new) DO(mutex) DO(rwlock)           \
    DO(condition) DO(semaphore) DO(barrier) DO(once) DO(io) DO(pipe) DO(syscall) DO(rename)        \
    DO(jump) DO(fiber) DO(cleanup) DO(modules) DO(exec) DO(annotation) DO(log) DO(control)       \
    DO(signals) DO(target) DO(file_lock) DO(futex) DO(mmap)
/* clang-format on */

#endif
