#include "cli/observable.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/term/messages.h"

bool settings_allow_observing(const struct settings *settings)
{
    const struct {
        bool is_set;
        const char *flag, *variable;
    } needing_library[] = {
        {settings->patch, "-P", "PATCH"},
        {settings->args, "--args", "ARGS"},
        {settings->only, "--only", "ONLY"},
        {settings->exclude, "--exclude", "EXCLUDE"},
        {settings->depth, "--depth", "DEPTH"},
        {settings->trigger, "--trigger", "TRIGGER"},
        {settings->heap_sample, "--heap-sample", "HEAP_SAMPLE"},
        {settings->session, "--session", "SESSION"},
        {settings->mute == MUTE_AUTO, "--mute auto", "MUTE"},
        {settings->sampler == SAMPLER_TIMER, "--sampler timer", "SAMPLER"},
        {settings->children == CHILDREN_FORCE, "--children force", "CHILDREN"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(needing_library); i++) {
        if (needing_library[i].is_set) {
            cli_misuse("%s (" SETTING_PREFIX "%s) needs our library in the process, and --pid only "
                       "observes; leave it out, or start the program with `fxtprof record`",
                       needing_library[i].flag, needing_library[i].variable);
            return false;
        }
    }
    return true;
}

static char *read_file(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    g_autofree char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) ? g_strdup(text) : NULL;
}

static gint64 number_after(const char *status, const char *label)
{
    const char *line = strstr(status, label);

    return line ? g_ascii_strtoll(line + strlen(label), NULL, 10) : -1;
}

static bool is_kernel_thread(pid_t pid)
{
    enum { FLAGS_FIELD = 7, KERNEL_THREAD_FLAG = 0x200000 };
    g_autofree char *text = read_file(pid, "stat");
    const char *after_name = text ? strrchr(text, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(after_name ? after_name : "", " ", 0);

    return g_strv_length(fields) > FLAGS_FIELD &&
           g_ascii_strtoull(fields[FLAGS_FIELD], NULL, 10) & KERNEL_THREAD_FLAG;
}

/* The kernel asks the same of whoever opens a process's maps as of perf_event_open. It gives the
 * files of a process that is not dumpable to root. */
static const char *lack_of_access(pid_t pid, const char *status)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat file;

    if (fd >= 0)
        close(fd);
    if (fd >= 0 || (errno != EACCES && errno != EPERM))
        return NULL;
    if (number_after(status, "\nUid:") != getuid())
        return "it belongs to another user; run fxtprof as that user, or as root";
    if (stat(path, &file) == 0 && file.st_uid != geteuid())
        return "it is not dumpable, as after a change of user or PR_SET_DUMPABLE; run fxtprof as "
               "root";
    return "it has a group or capabilities that we lack, or a security module protects it; run "
           "fxtprof as root, with CAP_SYS_PTRACE";
}

/* Returns NULL if there is none. */
static char *find_obstacle(pid_t pid)
{
    g_autofree char *status = read_file(pid, "status");

    if (!status && getpgid(pid) >= 0)
        return g_strdup("/proc hides it; run fxtprof as its user, or as root");
    if (!status)
        return g_strdup("there is no such process; `pgrep NAME` finds a program's pid");
    const gint64 process = number_after(status, "\nTgid:");
    if (process != pid)
        return g_strdup_printf("it is a thread of process %d; use --pid %d, which covers all its "
                               "threads",
                               (int)process, (int)process);
    if (is_kernel_thread(pid))
        return g_strdup("it is a kernel thread, and fxtprof sees only programs; use perf");
    if (strstr(status, "\nState:\tZ") && number_after(status, "\nThreads:") <= 1)
        return g_strdup("it has ended, and its parent has yet to wait for it");
    return g_strdup(pid == getpid() ? "it is this command itself" : lack_of_access(pid, status));
}

bool process_is_observable(pid_t pid)
{
    g_autofree char *obstacle = find_obstacle(pid);

    if (obstacle)
        cli_fail("cannot observe %d: %s", pid, obstacle);
    return !obstacle;
}
