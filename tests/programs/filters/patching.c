/* Has its hooks patched out at awkward moments, and checks its results, its code and the protection
 * of its pages. The functions that are to be hidden are named hot*.
 *
 *     patching CASE SITES SEED
 *
 * SITES is how many bytes of a function are to change: 2, or 0 where hooks are not patched. */
#include "patching.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

#include "../expect_exit.h"

enum {
    UNTIL_MUTED = 100000,  /* calls, with time to spare for the manager */
    UNTIL_PATCHED = 10000, /* calls of a function that is hidden already */
    COUNTED = 1000,
    THREADS = 4,
    MAX_FORKS = 200,
    EXIT_UNSUPPORTED = 77,
};

static unsigned sites, seed;
static unsigned char original[1 << 16];
static pthread_barrier_t barrier;

#define DEFINE(name)                                                                               \
    WATCHED unsigned name(unsigned n)                                                              \
    {                                                                                              \
        return 3 * n;                                                                              \
    }
#define LIST(name) name,
#define FOUR(each, name) each(name##0) each(name##1) each(name##2) each(name##3)
#define SIXTEEN(each, name)                                                                        \
    FOUR(each, name##0) FOUR(each, name##1) FOUR(each, name##2) FOUR(each, name##3)
#define CROWD(each)                                                                                \
    SIXTEEN(each, hot_0) SIXTEEN(each, hot_1) SIXTEEN(each, hot_2) SIXTEEN(each, hot_3)

DEFINE(hot)
DEFINE(hot_in_child)
DEFINE(counted)
CROWD(DEFINE)

static tripler *crowd[] = {CROWD(LIST)};
enum { CROWD_SIZE = sizeof crowd / sizeof *crowd };

static UNTRACED void call(tripler *volatile function, unsigned times)
{
    for (unsigned n = 0; n < times; n++)
        KEEPING_ERRNO(EXPECT(function(n) == 3 * n));
}

static UNTRACED void remember(const unsigned char *start, const unsigned char *end)
{
    EXPECT((size_t)(end - start) <= sizeof original);
    memcpy(original, start, (size_t)(end - start));
}

static UNTRACED unsigned changed_in(const volatile unsigned char *start, const unsigned char *end)
{
    unsigned count = 0;

    for (size_t i = 0; start + i < end; i++)
        count += start[i] != original[i];
    return count;
}

static UNTRACED unsigned changed(void)
{
    return changed_in(__start_watched, __stop_watched);
}

static UNTRACED bool has_protection(const void *start, const void *end, const char *wanted)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    unsigned matching = 0, others = 0;
    char line[4096], *rest;

    EXPECT(maps);
    while (fgets(line, sizeof line, maps)) {
        const uintptr_t from = strtoul(line, &rest, 16), to = strtoul(rest + 1, &rest, 16);
        if (from < (uintptr_t)end && to > (uintptr_t)start)
            ++*(strncmp(rest + 1, wanted, strlen(wanted)) == 0 ? &matching : &others);
    }
    fclose(maps);
    return matching > 0 && others == 0;
}

static UNTRACED bool is_protected(void)
{
    return has_protection(__start_watched, __stop_watched, "r-x");
}

static UNTRACED unsigned char *first_page(void)
{
    return __start_watched - (uintptr_t)__start_watched % (uintptr_t)getpagesize();
}

static UNTRACED void protect(int protection)
{
    EXPECT(mprotect(first_page(), (size_t)(__stop_watched - first_page()), protection) == 0);
}

/* Returns the address that the plug-in's function had. */
static UNTRACED uintptr_t visit(const char *path, unsigned calls, unsigned bytes)
{
    void *library = dlopen(path, RTLD_NOW);
    EXPECT(library);
    const struct plugin plugin = *(const struct plugin *)dlsym(library, "PLUGIN");

    remember(plugin.start, plugin.end);
    call(plugin.function, calls);
    EXPECT(changed_in(plugin.start, plugin.end) == bytes);
    EXPECT(has_protection(plugin.start, plugin.end, "r-x"));
    EXPECT(dlclose(library) == 0 && !dlopen(path, RTLD_NOW | RTLD_NOLOAD));
    return (uintptr_t)plugin.function;
}

/* It prints how many of the later loads were at the address of the one before. */
static UNTRACED void plugins(void)
{
    uintptr_t last = visit("./hot.so", UNTIL_MUTED, sites);
    unsigned reused = 0;

    for (int i = 0; i < 4; i++) {
        const uintptr_t next =
            i % 2 ? visit("./hot.so", UNTIL_PATCHED, sites) : visit("./new.so", COUNTED, 0);
        reused += next == last;
        last = next;
    }
    printf("%u\n", reused);
}

/* The child patches for itself, whatever its parent had done or was doing. */
static UNTRACED void fork_and_patch(unsigned calls)
{
    const pid_t child = fork();

    if (child == 0) {
        const unsigned inherited = changed();
        EXPECT(is_protected());
        call(hot_in_child, calls);
        call(hot, calls);
        call(counted, COUNTED);
        EXPECT(changed() >= inherited + sites && changed() >= 2 * sites && is_protected());
        _exit(0);
    }
    expect_exit(child, 0);
}

static UNTRACED void forks(void)
{
    fork_and_patch(UNTIL_MUTED);
    EXPECT(changed() == 0);
    call(hot, UNTIL_PATCHED);
    EXPECT(changed() == sites);
    fork_and_patch(UNTIL_PATCHED);
    call(counted, COUNTED);
    EXPECT(changed() == sites && is_protected());
}

static UNTRACED void shuffle_crowd(void)
{
    for (int i = CROWD_SIZE - 1; i > 0; i--) {
        const int other = rand_r(&seed) % (i + 1);
        tripler *const function = crowd[other];
        crowd[other] = crowd[i];
        crowd[i] = function;
    }
}

static UNTRACED void *call_crowd(void *is_done)
{
    for (int i = 0; i < CROWD_SIZE; i++)
        call(crowd[i], UNTIL_PATCHED);
    *(atomic_bool *)is_done = true;
    return NULL;
}

/* Puts the hooks back, and makes the runtime forget which functions it has tried to patch. */
static UNTRACED void unpatch(void)
{
    protect(PROT_READ | PROT_WRITE | PROT_EXEC);
    memcpy(__start_watched, original, (size_t)(__stop_watched - __start_watched));
    protect(PROT_READ | PROT_EXEC);
    dlclose(dlopen(NULL, RTLD_NOW));
}

/* A page is writable only for microseconds while it is patched, so it takes many forks for one to
 * fall in that time. Prints the number of forks. */
static UNTRACED void forks_meanwhile(void)
{
    unsigned count = 0;

    do {
        atomic_bool is_done = false;
        pthread_t thread;
        unpatch();
        shuffle_crowd();
        EXPECT(pthread_create(&thread, NULL, call_crowd, &is_done) == 0);
        do
            fork_and_patch(UNTIL_PATCHED);
        while (++count < MAX_FORKS && !is_done);
        pthread_join(thread, NULL);
        EXPECT(changed() == CROWD_SIZE * sites && is_protected());
    } while (count < MAX_FORKS && sites > 0);
    printf("%u\n", count);
}

static UNTRACED void *call_crowd_in_step(void *unused)
{
    for (int i = 0; i < CROWD_SIZE; i++) {
        pthread_barrier_wait(&barrier);
        call(crowd[i], UNTIL_PATCHED);
        call(counted, 1);
    }
    return unused;
}

static UNTRACED void threads(void)
{
    pthread_t all[THREADS];

    shuffle_crowd();
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&all[i], NULL, call_crowd_in_step, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
    EXPECT(changed() >= CROWD_SIZE * sites / 2);
    /* A thread skips patching while another is at it, so a function may still have its hooks. */
    for (int i = 0; i < CROWD_SIZE; i++)
        call(crowd[i], UNTIL_PATCHED);
    EXPECT(changed() == CROWD_SIZE * sites && is_protected());
}

static _Thread_local void (*volatile detour)(void);

WATCHED unsigned hot_in_flight(unsigned n)
{
    void (*const taken)(void) = detour;

    detour = NULL;
    if (taken)
        taken();
    return 3 * n;
}

static UNTRACED void spin_for_20_ms(void)
{
    struct timespec start, now;

    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 20000000);
}

static OUT_OF_LINE void await_muting(void)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
}

static OUT_OF_LINE void cause_muting(void)
{
    pthread_barrier_wait(&barrier);
    call(hot_in_flight, UNTIL_MUTED);
    EXPECT(changed() >= sites);
    pthread_barrier_wait(&barrier);
}

static OUT_OF_LINE void goes_on(void (*inside)(void))
{
    detour = inside;
    call(hot_in_flight, 1);
    usleep(20000);
    call(counted, COUNTED);
}

static OUT_OF_LINE void returns(void (*inside)(void))
{
    detour = inside;
    call(hot_in_flight, 1);
    spin_for_20_ms();
}

static void *bystander(void *caller)
{
    ((void (*)(void (*)(void)))caller)(await_muting);
    call(counted, COUNTED);
    return NULL;
}

/* Three calls are open as their function is muted: one in the thread that patches it. */
static UNTRACED void in_flight(void)
{
    pthread_t first, second;

    pthread_barrier_init(&barrier, NULL, 3);
    EXPECT(pthread_create(&first, NULL, bystander, (void *)goes_on) == 0);
    EXPECT(pthread_create(&second, NULL, bystander, (void *)returns) == 0);
    goes_on(cause_muting);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}

static UNTRACED void run_unpatched(void)
{
    call(hot, UNTIL_MUTED);
    call(counted, COUNTED);
    EXPECT(changed() == 0 && is_protected());
}

/* The constants are spelled out, because the system headers may be too old to have them. */
static UNTRACED void deny_write_execute(void)
{
    enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };

    if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0L, 0L, 0L) != 0)
        exit(EXIT_UNSUPPORTED);
    run_unpatched();
}

static UNTRACED void sealed(void)
{
    enum { MSEAL = 462 };

    if (syscall(MSEAL, first_page(), __stop_watched - first_page(), 0L) != 0)
        exit(EXIT_UNSUPPORTED);
    run_unpatched();
}

static UNTRACED void writable(void)
{
    protect(PROT_READ | PROT_WRITE | PROT_EXEC);
    call(hot, UNTIL_MUTED);
    call(counted, COUNTED);
    EXPECT(changed() == sites && has_protection(__start_watched, __stop_watched, "rwx"));
}

#if defined(__x86_64__)
/* A function with four hook calls. Two have labels, so that altered() can change them. */
__asm__(".pushsection watched, \"ax\", @progbits\n"
        ".type hot_altered, @function\n"
        "hot_altered: .cfi_startproc\n"
        "push %rdi\n"
        ".cfi_adjust_cfa_offset 8\n"
        "lea hot_altered(%rip), %rdi\n"
        "redirected_site: call __cyg_profile_func_enter@PLT\n"
        "lea hot_altered(%rip), %rdi\n"
        "call __cyg_profile_func_enter@PLT\n"
        "lea hot_altered(%rip), %rdi\n"
        "replaced_site: call __cyg_profile_func_exit@PLT\n"
        "lea hot_altered(%rip), %rdi\n"
        "call __cyg_profile_func_exit@PLT\n"
        "pop %rax\n"
        ".cfi_adjust_cfa_offset -8\n"
        "lea (%rax,%rax,2), %eax\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size hot_altered, . - hot_altered\n"
        ".popsection\n");
tripler hot_altered;
extern __attribute__((visibility("hidden"))) unsigned char redirected_site[], replaced_site[];

static volatile unsigned redirected_calls;

static UNTRACED void count_redirected(void)
{
    redirected_calls++;
}

/* As a debugger or a live patch would, it changes the operand of one call and the opcode of one. */
static UNTRACED void altered(void)
{
    enum { CALL_BYTES = 5, MOVE_TO_EAX = 0xb8 };
    const int32_t distance =
        (int32_t)((uintptr_t)count_redirected - (uintptr_t)redirected_site - CALL_BYTES);

    protect(PROT_READ | PROT_WRITE | PROT_EXEC);
    memcpy(redirected_site + 1, &distance, sizeof distance);
    *replaced_site = MOVE_TO_EAX;
    protect(PROT_READ | PROT_EXEC);
    remember(__start_watched, __stop_watched);
    call(hot_altered, UNTIL_PATCHED);
    call(counted, COUNTED);
    EXPECT(redirected_calls == UNTIL_PATCHED);
    EXPECT(*(volatile unsigned char *)replaced_site == MOVE_TO_EAX);
    EXPECT(changed() == sites && is_protected());
}
#else
static UNTRACED void altered(void)
{
    exit(EXIT_UNSUPPORTED);
}
#endif

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } CASES[] = {
        {"plugins", plugins}, {"forks", forks},         {"forks-meanwhile", forks_meanwhile},
        {"threads", threads}, {"in-flight", in_flight}, {"mdwe", deny_write_execute},
        {"sealed", sealed},   {"writable", writable},   {"altered", altered}};

    EXPECT(argc == 4);
    sites = (unsigned)strtoul(argv[2], NULL, 10);
    seed = (unsigned)strtoul(argv[3], NULL, 10);
    remember(__start_watched, __stop_watched);
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        if (strcmp(argv[1], CASES[i].name) == 0) {
            CASES[i].run();
            return 0;
        }
    }
    return 2;
}
