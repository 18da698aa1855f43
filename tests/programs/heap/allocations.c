/* Every way to get a block and to give it up. Each function's figures are in
 * tests/system/heap/heap.sh. */
#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline))

enum { THREADS = 4, ROUNDS = 20000, FORKS = 10 };

static void *volatile kept;
static volatile size_t too_much = SIZE_MAX / 2, nothing = 0;
static void *_Atomic mailbox;
static void *volatile heirloom;

static SEPARATE __attribute__((constructor)) void before_main(void)
{
    kept = malloc(11);
    heirloom = malloc(13);
}

static SEPARATE __attribute__((destructor)) void after_main(void)
{
    free(heirloom);
}

static SEPARATE void whole_family(void)
{
    void *block = NULL;

    free(kept = malloc(1));
    free(kept = calloc(5, 2));
    free(kept = realloc(NULL, 100));
    free(kept = reallocarray(NULL, 10, 100));
    free(kept = aligned_alloc(16, 10000));
    free(kept = memalign(64, 100000));
    free(kept = valloc(1000000));
    printf("%d\n", posix_memalign(&block, 256, 10000000));
    kept = block;
}

static SEPARATE void grow(void)
{
    kept = malloc(10);
    for (size_t size = 100; size <= 1000000; size *= 10)
        kept =
            realloc(kept, size); // NOLINT(bugprone-suspicious-realloc-usage): it is meant to leak
}

static SEPARATE void fail_to_grow(void)
{
    void *volatile block = malloc(77), *unused = NULL;

    kept = realloc(block, too_much);
    printf("%p %d\n", kept, errno);
    kept = reallocarray(block, too_much, 4);
    kept = malloc(too_much);
    kept = calloc(too_much, 4);
    printf("%d\n", posix_memalign(&unused, 3, 8));
}

static SEPARATE void shrink_to_nothing(void)
{
    kept = malloc(33);
    free(realloc(kept, nothing));
}

static SEPARATE void copy_text(const char *text)
{
    kept = strdup(text);
}

/* Blocks are freed by whichever thread finds them, and their addresses are reused at once. */
static SEPARATE void *pass_around(void *unused)
{
    for (int i = 0; i < ROUNDS; i++)
        free(atomic_exchange(&mailbox, malloc(40)));
    return unused;
}

static SEPARATE void in_child(void *inherited)
{
    free(inherited);
    kept = malloc(7);
    _exit(0);
}

static SEPARATE void fork_among_threads(void)
{
    void *inherited = kept = malloc(5000);
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, pass_around, NULL);
    for (int i = 0; i < FORKS; i++) {
        if (fork() == 0)
            in_child(inherited);
        wait(NULL);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    free(mailbox);
}

/* All that this allocates is libc's own. */
static SEPARATE void fill_caches(void)
{
    setlocale(LC_ALL, "C.UTF-8");
    tzset();
}

int main(void)
{
    whole_family();
    grow();
    fail_to_grow();
    shrink_to_nothing();
    copy_text(getenv("NO_SUCH_VARIABLE") ? "" : "twelve bytes");
    fill_caches();
    fflush(stdout);
    fork_among_threads();
    errno = EDOM;
    free(kept = malloc(1));
    printf("%d, next descriptor %d\n", errno, dup(0));
    return 0;
}
