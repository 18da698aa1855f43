/* Makes children in every way there is. Its argument names a part of the test. */
#include <fcntl.h>
#include <pthread.h>
#include <pty.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "../expect_exit.h"

enum { CHILD_STATUS = 7, STACK_BYTES = 1 << 16, RACING_CALLS = 20000 };

static char *self;
static char stack[STACK_BYTES] __attribute__((aligned(16)));
static volatile int shared;
static atomic_bool stopping;

static void in_child(void)
{
    shared++;
}

static void in_parent(void)
{
    __asm__ volatile("");
}

static UNTRACED void finish_fork(long pid)
{
    if (pid == 0) {
        in_child();
        _exit(CHILD_STATUS);
    }
    expect_exit((pid_t)pid, CHILD_STATUS);
    in_parent();
}

static void by_fork(void)
{
    pid_t pid;

    KEEPING_ERRNO(pid = fork());
    finish_fork(pid);
}

static void by_underscore_fork(void)
{
#if __GLIBC_PREREQ(2, 34)
    finish_fork(_Fork());
#else
    finish_fork(fork());
#endif
}

static void by_system_call(void)
{
    finish_fork(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}

static void by_forkpty(void)
{
    int master;

    finish_fork(forkpty(&master, NULL, NULL, NULL));
}

/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): under test */
static void by_vfork(void)
{
    const int before = shared;
    const pid_t pid = vfork();

    if (pid == 0) {
        in_child();
        execl("/nonexistent", "nonexistent", NULL);
        EXPECT(errno == ENOENT);
        in_child();
        execl(self, self, "image", NULL);
        _exit(1);
    }
    EXPECT(shared == before + 2 || getenv("EMULATED"));
    finish_fork(pid);
}
/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */

static int cloned(void *calls)
{
    for (long i = 0; i < (long)calls; i++)
        in_child();
    return CHILD_STATUS;
}

static void by_clone(void)
{
    finish_fork(clone(cloned, stack + STACK_BYTES, SIGCHLD, (void *)1));
}

static void by_clone_in_same_memory(void)
{
    const pid_t pid = clone(cloned, stack + STACK_BYTES, CLONE_VM | SIGCHLD, (void *)RACING_CALLS);

    for (int i = 1; i < RACING_CALLS; i++)
        in_parent();
    finish_fork(pid);
}

static void by_posix_spawn(void)
{
    char *arguments[] = {self, "image", NULL};
    pid_t pid;

    EXPECT(posix_spawn(&pid, "/nonexistent", NULL, NULL, arguments, environ) == ENOENT);
    EXPECT(posix_spawn(&pid, self, NULL, NULL, arguments, environ) == 0);
    finish_fork(pid);
}

/* NOLINTBEGIN(cert-env33-c): under test */
static void by_system(void)
{
    EXPECT(system("exec ./forking image") == W_EXITCODE(CHILD_STATUS, 0));
}

static void by_popen(void)
{
    EXPECT(pclose(popen("exec ./forking image", "r")) == W_EXITCODE(CHILD_STATUS, 0));
}
/* NOLINTEND(cert-env33-c) */

static void in_every_way(void)
{
    by_fork();
    by_underscore_fork();
    by_system_call();
    by_forkpty();
    by_vfork();
    by_clone();
    by_clone_in_same_memory();
    by_posix_spawn();
    by_system();
    by_popen();
}

/* qemu shares no memory between processes, and makes a fork of vfork. */
static void in_emulated_ways(void)
{
    by_fork();
    by_underscore_fork();
    by_system_call();
    by_vfork();
    by_clone();
}

static UNTRACED void *allocate(void *unused)
{
    while (!stopping) {
        void *volatile block = malloc(64);
        free(block);
        sched_yield();
    }
    return unused;
}

static void among_threads(void)
{
    pthread_t threads[2];

    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, allocate, NULL);
    for (int i = 0; i < 10; i++) {
        const pid_t pid = fork();
        void *volatile block = malloc(64);
        free(block);
        finish_fork(pid);
    }
    stopping = true;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

/* The new program gets an environment that holds only the preload. */
static void *exec_from_thread(void *unused)
{
    char preload[4096];

    snprintf(preload, sizeof preload, "LD_PRELOAD=%s", getenv("LD_PRELOAD") ?: "");
    execle(self, self, "image", NULL, (char *[]){preload, NULL});
    return unused;
}

static void replace_self(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, exec_from_thread, NULL);
    pthread_join(thread, NULL);
}

/* The child outlives us, until its standard input ends. */
static void leave_untraced_child(void)
{
    char *arguments[] = {"cat", NULL}, *nothing[] = {NULL};
    pid_t pid = fork();

    if (pid == 0)
        execve(self, (char *[]){self, "image", NULL}, nothing);
    finish_fork(pid);
    EXPECT(posix_spawnp(&pid, "cat", NULL, NULL, arguments, nothing) == 0);
}

static void as_daemon(void)
{
    const int gate = open("gate", O_RDONLY);
    char byte;

    EXPECT(daemon(0, 0) == 0 && getsid(0) == getpid() && access("proc", F_OK) == 0);
    EXPECT(read(gate, &byte, 1) == 1 && read(STDIN_FILENO, &byte, 1) == 0);
    in_child();
}

static void *in_thread(void *unused)
{
    return unused;
}

static UNTRACED int count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;

    for (int byte; (byte = fgetc(maps)) != EOF;)
        count += byte == '\n';
    fclose(maps);
    return count;
}

static void in_a_chain(void)
{
    int mappings = 0;
    pthread_t thread;

    for (int generation = 0; generation < 40; generation++) {
        pthread_create(&thread, NULL, in_thread, NULL);
        pthread_join(thread, NULL);
        const pid_t pid = fork();
        if (pid > 0) {
            expect_exit(pid, 0);
            _exit(0);
        }
        mappings = generation == 2 ? count_mappings() : mappings;
    }
    EXPECT(count_mappings() < mappings + 10);
}

/* Each of the two namespaces has a pid 1 and a pid 2. */
static int as_init(void *unused)
{
    EXPECT(getpid() == 1 && !unused);
    by_fork();
    by_posix_spawn();
    return CHILD_STATUS;
}

static void in_namespaces(void)
{
    for (int i = 0; i < 2; i++)
        finish_fork(
            clone(as_init, stack + STACK_BYTES, CLONE_NEWUSER | CLONE_NEWPID | SIGCHLD, NULL));
}

static void in_a_tree(void)
{
    for (int branch = 0; branch < 20; branch++) {
        if (fork() != 0)
            continue;
        for (int leaf = 0; leaf < 99; leaf++)
            finish_fork(fork());
        _exit(0);
    }
    while (wait(NULL) > 0)
        continue;
}

static void as_image(void)
{
    exit(CHILD_STATUS);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } PARTS[] = {
        {"ways", in_every_way}, {"threads", among_threads},
        {"exec", replace_self}, {"untraced", leave_untraced_child},
        {"daemon", as_daemon},  {"chain", in_a_chain},
        {"tree", in_a_tree},    {"namespaces", in_namespaces},
        {"image", as_image},    {"emulated", in_emulated_ways},
    };

    self = argv[0];
    for (size_t i = 0; i < sizeof PARTS / sizeof *PARTS; i++)
        if (argc == 2 && strcmp(argv[1], PARTS[i].name) == 0)
            PARTS[i].run();
    return 0;
}
