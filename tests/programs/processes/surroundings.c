/* Looks for a tracer among its children, and takes away what a tracer might depend on: descriptors,
 * the folder, the root, the user, the environment and the system calls. Its argument says which. */
#include <dirent.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "../expect_exit.h"

enum { CALLS = 20000, FILES = 8, NOBODY = 65534 };

static volatile sig_atomic_t child_signals;

static void work(void)
{
    __asm__ volatile("");
}

/* Enough to fill buffers, so that the manager is needed. */
static UNTRACED void *keep_busy(void *unused)
{
    for (int i = 0; i < CALLS; i++)
        KEEPING_ERRNO(work());
    return unused;
}

/* A new thread and a new process each need new buffers. */
static UNTRACED void carry_on(void)
{
    pthread_t thread;

    EXPECT(pthread_create(&thread, NULL, keep_busy, NULL) == 0 && pthread_join(thread, NULL) == 0);
    const pid_t pid = fork();
    keep_busy(NULL);
    if (pid == 0)
        _exit(0);
    expect_exit(pid, 0);
}

static UNTRACED int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    int count = -2;

    EXPECT(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static UNTRACED void on_child(int number)
{
    child_signals += number == SIGCHLD;
}

static void children(void)
{
    printf("%d descriptors\n", count_entries("/proc/self/fd"));
    EXPECT(count_entries("/proc/self/task") == 1);
    EXPECT(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    signal(SIGCHLD, on_child);
    EXPECT(wait(NULL) < 0 && errno == ECHILD);
    printf("new user namespace: %d\n", unshare(CLONE_NEWUSER));
    fflush(stdout);
    carry_on();
    EXPECT(wait(NULL) < 0 && errno == ECHILD && child_signals == 1);
}

/* The reader of our output must see its end while we still run: it then writes to `gate`. */
static void pipeline(void)
{
    char byte;

    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    EXPECT(read(open("gate", O_RDONLY), &byte, 1) == 1);
    carry_on();
}

static void descriptors(void)
{
    char name[] = "file0";

    EXPECT(close_range(0, ~0U, 0) == 0);
    for (int fd = 0; fd < FILES; fd++, name[4]++)
        EXPECT(open(name, O_WRONLY | O_CREAT | O_TRUNC, 0666) == fd && write(fd, name, 5) == 5);
    carry_on();
}

static void born_without_descriptors(void)
{
    EXPECT(fcntl(0, F_GETFD) < 0 && fcntl(1, F_GETFD) < 0 && fcntl(2, F_GETFD) < 0);
    descriptors();
}

static void moving(void)
{
    mkdir("jail", 0755);
    EXPECT(chdir("jail") == 0 && clearenv() == 0);
    if (geteuid() != 0)
        printf("new user namespace: %d\n", unshare(CLONE_NEWUSER));
    printf("chroot: %d\n", chroot("."));
    printf("setuid: %d\n", setuid(NOBODY));
    fflush(stdout);
    carry_on();
}

#define ALLOW(name)                                                                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1),                                         \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static UNTRACED void *spin(void *unused)
{
    for (;;)
        work();
    return unused;
}

static void *start_spinning(void *started)
{
    *(volatile int *)started = 1;
    return spin(NULL);
}

/* As libseccomp does it: a probe, then the filter, for all threads at once. */
static void allow_list(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ALLOW(write),
        ALLOW(exit_group),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    const struct sock_fprog filter = {sizeof code / sizeof *code, code};
    static volatile int started;
    pthread_t thread;

    EXPECT(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) < 0 && errno == EFAULT);
    keep_busy(NULL);
    EXPECT(pthread_create(&thread, NULL, start_spinning, (void *)&started) == 0);
    while (!started)
        sched_yield();
    EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    EXPECT(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) == 0);
    keep_busy(NULL);
    EXPECT(write(STDOUT_FILENO, "confined\n", 9) == 9);
}

static void strict(void)
{
    keep_busy(NULL);
    /* A process that has a filter already, as in a container, is refused. */
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) < 0)
        return;
    keep_busy(NULL);
    syscall(SYS_exit, 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } PARTS[] = {
        {"children", children},       {"pipeline", pipeline},
        {"descriptors", descriptors}, {"born_without_descriptors", born_without_descriptors},
        {"moving", moving},           {"allow_list", allow_list},
        {"strict", strict},
    };

    for (size_t i = 0; i < sizeof PARTS / sizeof *PARTS; i++)
        if (argc == 2 && strcmp(argv[1], PARTS[i].name) == 0)
            PARTS[i].run();
    return 0;
}
