/* Threads whose states are known: on one CPU, two spinners preempt each other while the main
 * thread sleeps. One exists before the manager opens its perf events; the other and a child
 * start later, and inherit them.
 * usage: scheduled
 *        scheduled refused COMMAND...   runs the command without perf_event_open
 *        scheduled probe                exits with 77 if the kernel refuses perf_event_open */
#include <errno.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_bool is_over;

static void *spin(void *name)
{
    pthread_setname_np(pthread_self(), name);
    while (!is_over)
        continue;
    return NULL;
}

static int run_refused(char **command)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {sizeof filter / sizeof *filter, filter};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
        execvp(*command, command);
    return EXIT_FAILURE;
}

/* Asks for the least that any process may have: its own context switches. */
static int probe(void)
{
    enum { EXIT_UNSUPPORTED = 77 };
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_DUMMY,
        .exclude_kernel = true,
        .exclude_hv = true,
        .context_switch = true,
    };

    if (syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0) >= 0)
        return EXIT_SUCCESS;
    puts(strerror(errno));
    return EXIT_UNSUPPORTED;
}

static void nap_in_child(void)
{
    if (fork() == 0) {
        prctl(PR_SET_NAME, "child");
        for (int i = 0; i < 5; i++)
            usleep(2000);
        _exit(EXIT_SUCCESS);
    }
    wait(NULL);
}

int main(int argc, char **argv)
{
    static char early_name[] = "early", late_name[] = "late";
    pthread_t early, late;
    cpu_set_t cpus;

    if (argc > 2)
        return run_refused(argv + 2);
    if (argc == 2)
        return probe();
    CPU_ZERO(&cpus);
    CPU_SET((size_t)sched_getcpu(), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    pthread_create(&early, NULL, spin, early_name);
    usleep(400000);
    pthread_create(&late, NULL, spin, late_name);
    usleep(100000);
    is_over = 1;
    pthread_join(early, NULL);
    pthread_join(late, NULL);
    nap_in_child();
    return EXIT_SUCCESS;
}
