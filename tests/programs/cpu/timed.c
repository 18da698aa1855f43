/* Does what could disturb a sampler that uses a signal, or be disturbed by one, and checks that it
 * behaves as it does untraced. Most ways spend WORK_NS of CPU time in `work`.
 *
 *     timed WAY */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>

#include "../expect_exit.h"
#include "cpu_time.h"

enum { WORK_NS = 200000000, TIMER_SIGNAL = 33, PAGE = 64 << 10 };

static char *program;
static volatile long sink, signals_seen;
static volatile int is_over;
static sem_t done;

static inline __attribute__((always_inline)) UNTRACED void spin(int turns)
{
    while (turns-- > 0)
        __asm__ volatile("");
}

static OUT_OF_LINE void work(void)
{
    FOR_CPU_TIME (WORK_NS)
        spin(100000);
}

static void *work_in_thread(void *unused)
{
    work();
    return unused;
}

static void in_thread(void *(*routine)(void *))
{
    pthread_t thread;

    EXPECT(pthread_create(&thread, NULL, routine, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void count_signal(int number)
{
    signals_seen += number > 0;
}

static int lines_with(const char *path, const char *text)
{
    FILE *file = fopen(path, "r");
    char line[512];
    int count = 0;

    while (file && fgets(line, sizeof line, file))
        count += strstr(line, text) != NULL;
    if (file)
        fclose(file);
    return count;
}

static void block_by_system_call(void)
{
    EXPECT(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){UINT64_MAX}, NULL, 8) == 0);
}

/* Memory with nothing mapped below it. */
static char *guarded(size_t size)
{
    char *memory = mmap(NULL, PAGE + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    EXPECT(mprotect(memory + PAGE, size, PROT_READ | PROT_WRITE) == 0);
    return memory + PAGE;
}

static void handlers(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, count_signal);
    work();
    EXPECT(signals_seen == 0);
}

static void defaults(void)
{
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
        syscall(SYS_rt_sigaction, number, (uint64_t[4]){0}, NULL, 8);
    }
    work();
}

static void blocked(void)
{
    sigset_t all;

    memset(&all, 0xff, sizeof all);
    EXPECT(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
    in_thread(work_in_thread);
}

static void awaited(void)
{
    struct signalfd_siginfo info;
    sigset_t all;

    sigfillset(&all);
    EXPECT(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
    const int fd = signalfd(-1, &all, SFD_NONBLOCK);
    work();
    EXPECT(read(fd, &info, sizeof info) < 0 && errno == EAGAIN);
    EXPECT(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0 && errno == EAGAIN);
    EXPECT(sigpending(&all) == 0 && sigisemptyset(&all));
}

static void *change_ids(void *unused)
{
    while (!is_over)
        EXPECT(setuid(getuid()) == 0 && usleep(500) == 0);
    return unused;
}

/* glibc sends each thread the same signal for setuid, and waits until it has been handled. */
static void ids(void)
{
    pthread_t thread;

    EXPECT(pthread_create(&thread, NULL, change_ids, NULL) == 0);
    work();
    is_over = 1;
    EXPECT(pthread_join(thread, NULL) == 0);
}

static void work_when_notified(union sigval unused)
{
    (void)unused;
    free(strdup(program));
    work();
    sem_post(&done);
}

/* libc makes this thread without passing the hook. */
static void notified(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = work_when_notified};
    timer_t timer;

    sem_init(&done, 0, 0);
    EXPECT(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    EXPECT(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0);
    EXPECT(sem_wait(&done) == 0);
}

static void work_in_handler(int number)
{
    work();
    signals_seen = number;
}

/* The stack has room for one signal frame. */
static void alternate(void)
{
    const size_t size = (size_t)sysconf(_SC_MINSIGSTKSZ) + 2048;
    const stack_t own = {.ss_sp = guarded(size), .ss_size = size};
    struct sigaction action = {.sa_handler = work_in_handler, .sa_flags = SA_ONSTACK};
    stack_t stack;

    EXPECT(sigaltstack(&own, &stack) == 0 && stack.ss_flags == SS_DISABLE && !stack.ss_sp);
    work();
    EXPECT(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0 && signals_seen);
    EXPECT(sigaction(SIGUSR1, NULL, &action) == 0 && action.sa_mask.__val[0] == 0);
    EXPECT(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &stack) == 0 &&
           stack.ss_sp == own.ss_sp);
    EXPECT(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
}

static void *work_on_small_stack(void *unused)
{
    ucontext_t home, fiber;

    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = guarded(PAGE), .ss_size = 1200};
    fiber.uc_link = &home;
    makecontext(&fiber, work, 0);
    EXPECT(swapcontext(&home, &fiber) == 0);
    return unused;
}

/* No signal frame fits. */
static void small(void)
{
    EXPECT(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
    work_on_small_stack(NULL);
    in_thread(work_on_small_stack);
}

static void sleeps(void)
{
    const struct timespec moment = {0, 1000};
    static char bytes[1 << 18];
    const int zeros = open("/dev/zero", O_RDONLY);

    FOR_CPU_TIME (WORK_NS) {
        EXPECT(nanosleep(&moment, NULL) == 0 && ppoll(NULL, 0, &moment, NULL) == 0);
        EXPECT(read(zeros, bytes, sizeof bytes) == sizeof bytes);
        KEEPING_ERRNO(spin(20000); __asm__ volatile("" ::: "memory"));
    }
}

static OUT_OF_LINE double mix(double seed)
{
    double a = seed, b = 2, c = 3;
    uint64_t x = 1, y = 2;

    for (int i = 0; i < 200000; i++) {
        a = a * 0.999 + b, b = b * 0.5 + c, c = c * 0.25 + (double)(x & 7);
        x = x * 6364136223846793005 + y, y ^= x >> 9;
    }
    return a + (double)(y & 0xffff);
}

static void registers(void)
{
    static volatile double seed = 1;
    const double first = mix(seed);

    FOR_CPU_TIME (WORK_NS)
        EXPECT(mix(seed) == first);
}

static OUT_OF_LINE void tiny(void)
{
    sink++;
}

/* Nearly every signal comes inside a hook. The ticks are too few to reach each instruction, so a
 * timer on the wall clock sends more, with the value of this thread's own. */
static void hooks(void)
{
    const struct sigevent event = {.sigev_signo = TIMER_SIGNAL, .sigev_notify = SIGEV_SIGNAL};
    const struct itimerspec often = {{0, 200000}, {0, 200000}};
    int timer;

    EXPECT(syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0);
    EXPECT(syscall(SYS_timer_settime, timer, 0, &often, NULL) == 0);
    FOR_CPU_TIME (2L * WORK_NS) {
        for (int i = 0; i < 10000; i++) {
            void *volatile block = malloc(24);
            tiny();
            free(block);
        }
    }
    printf("%ld\n", sink);
}

static void *work_briefly(void *unused)
{
    spin(20000);
    return unused;
}

static void churn(void)
{
    struct timespec used;

    in_thread(work_briefly);
    const int mappings = lines_with("/proc/self/maps", "-");
    for (int i = 0; i < 10000; i++)
        in_thread(work_briefly);
    EXPECT(lines_with("/proc/self/timers", "signal:") <= 1);
    EXPECT(lines_with("/proc/self/maps", "-") < mappings + 100);
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    printf("%ld\n", used.tv_sec * 1000 + used.tv_nsec / 1000000);
}

/* The next program is not traced, and so has no handler. */
static void replaced(void)
{
    block_by_system_call();
    work();
    execle(program, program, "successor", NULL, (char *[]){NULL});
    EXPECT(0);
}

static void successor(void)
{
    EXPECT(lines_with("/proc/self/timers", "signal:") == 0);
    EXPECT(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &(uint64_t){0}, NULL, 8) == 0);
    work();
}

static void *work_deaf(void *unused)
{
    block_by_system_call();
    work();
    return unused;
}

static void deaf(void)
{
    in_thread(work_deaf);
}

static void limited(void)
{
    EXPECT(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, 0}) == 0);
    in_thread(work_in_thread);
}

static void *work_until_over(void *unused)
{
    sem_post(&done);
    while (!is_over)
        spin(1000);
    return unused;
}

static void confined(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_timer_delete, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sigaltstack, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    pthread_t thread;

    sem_init(&done, 0, 0);
    EXPECT(pthread_create(&thread, NULL, work_until_over, NULL) == 0 && sem_wait(&done) == 0);
    work();
    EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    EXPECT(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                   &(struct sock_fprog){sizeof rules / sizeof *rules, rules}) == 0);
    work();
    is_over = 1;
    EXPECT(pthread_join(thread, NULL) == 0);
}

/* Much memory makes each fork slow. */
static void forks(void)
{
    enum { BYTES = 64 << 20 };
    char *memory = guarded(BYTES);

    madvise(memory, BYTES, MADV_NOHUGEPAGE);
    memset(memory, 1, BYTES);
    FOR_CPU_TIME (WORK_NS) {
        const pid_t child = fork();
        if (child == 0)
            syscall(SYS_exit, 0);
        expect_exit(child, 0);
    }
}

static void killed(void)
{
    const pid_t child = fork();
    int status;

    if (child == 0) {
        syscall(SYS_rt_sigaction, TIMER_SIGNAL, (uint64_t[4]){0}, NULL, 8);
        kill(getpid(), TIMER_SIGNAL);
        _exit(0);
    }
    EXPECT(waitpid(child, &status, 0) == child && WTERMSIG(status) == TIMER_SIGNAL);
}

static void untouched(void)
{
    uint64_t action[4];
    stack_t stack;

    EXPECT(syscall(SYS_rt_sigaction, TIMER_SIGNAL, NULL, action, 8) == 0 && action[0] <= 1);
    EXPECT(syscall(SYS_sigaltstack, NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    EXPECT(lines_with("/proc/self/timers", "signal:") == 0);
}

/* Each line of input makes a thread that runs no hook work in the next of two functions. */
static volatile int orders, answers;

static OUT_OF_LINE void unrecorded(void)
{
    work();
    sink = 1;
}

static OUT_OF_LINE void recorded(void)
{
    work();
    sink = 2;
}

static void *obey(void *unused)
{
    while (!is_over) {
        if (answers == orders) {
            sched_yield();
            continue;
        }
        (answers % 2 ? recorded : unrecorded)();
        answers++;
    }
    return unused;
}

static void ordered(void)
{
    struct pollfd input = {STDIN_FILENO, POLLIN};
    pthread_t thread;
    char line;

    EXPECT(pthread_create(&thread, NULL, obey, NULL) == 0);
    for (;;) {
        while (poll(&input, 1, 20) == 0)
            continue;
        if (read(STDIN_FILENO, &line, 1) != 1)
            break;
        for (orders++; answers != orders;)
            usleep(5000);
        dprintf(STDOUT_FILENO, "%d\n", answers);
    }
    is_over = 1;
    EXPECT(pthread_join(thread, NULL) == 0);
}

#define WAY(name)                                                                                  \
    {                                                                                              \
#name, name                                                                                \
    }

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } WAYS[] = {WAY(handlers), WAY(defaults),  WAY(blocked),  WAY(awaited),   WAY(ids),
                WAY(notified), WAY(alternate), WAY(small),    WAY(sleeps),    WAY(registers),
                WAY(hooks),    WAY(churn),     WAY(replaced), WAY(successor), WAY(deaf),
                WAY(limited),  WAY(confined),  WAY(forks),    WAY(killed),    WAY(untouched),
                WAY(ordered)};

    EXPECT(argc == 2);
    program = argv[0];
    for (size_t i = 0; i < sizeof WAYS / sizeof *WAYS; i++) {
        if (strcmp(argv[1], WAYS[i].name) == 0) {
            WAYS[i].run();
            return 0;
        }
    }
    return 2;
}
