/* Runs a command under a seccomp filter, as a service manager does. LIST is system calls by number,
 * divided by commas.
 * usage: under_filter kill LIST COMMAND...   these kill the process
 *        under_filter trap LIST COMMAND...   these raise SIGSYS
 *        under_filter fail LIST COMMAND...   these fail with EPERM
 *        under_filter only LIST COMMAND...   all others kill the process
 *        under_filter second LIST COMMAND... any call with such a second argument kills it */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static unsigned action_for_listed(const char *mode)
{
    if (strcmp(mode, "only") == 0)
        return SECCOMP_RET_ALLOW;
    if (strcmp(mode, "fail") == 0)
        return SECCOMP_RET_ERRNO | EPERM;
    return strcmp(mode, "trap") == 0 ? SECCOMP_RET_TRAP : SECCOMP_RET_KILL_PROCESS;
}

int main(int argc, char **argv)
{
    static struct sock_filter code[BPF_MAXINSNS] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    struct sock_fprog program = {1, code};

    if (argc < 4)
        return 2;
    if (strcmp(argv[1], "second") == 0)
        code[0].k = offsetof(struct seccomp_data, args[1]);
    const unsigned action = action_for_listed(argv[1]);
    for (char *number; (number = strsep(&argv[2], ","));) {
        code[program.len++] = (struct sock_filter)BPF_JUMP(
            BPF_JMP | BPF_JEQ | BPF_K, (unsigned)strtoul(number, NULL, 10), 0, 1);
        code[program.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action);
    }
    code[program.len++] = (struct sock_filter)BPF_STMT(
        BPF_RET | BPF_K,
        action == SECCOMP_RET_ALLOW ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ALLOW);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
        execvp(argv[3], argv + 3);
    perror("under_filter");
    return 2;
}
