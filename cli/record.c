/* fxtprof record: runs a program under the preload, or has a running one observed, and waits for
 * its trace. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fatal_calls.h"
#include "cli/common/installation.h"
#include "cli/common/setting_options.h"
#include "cli/observable.h"
#include "cli/session/private_session.h"
#include "protocol/kernel.h"
#include "protocol/launch.h"
#include "protocol/quantity.h"

extern const struct cli_command record_command;

/* The exit statuses that a shell uses. */
enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

enum { MAX_TIMEOUTS = 3 };

static volatile sig_atomic_t program_pid, observation_fd;

/* What the child needs in order to become the program. */
struct start_order {
    struct session_link link;
    int supervisor;
};

static void prepend_to_variable(const char *name, const char *item)
{
    const char *rest = g_getenv(name);
    g_autofree char *value = g_strconcat(item, rest && *rest ? ":" : NULL, rest, NULL);

    g_setenv(name, value, true);
}

static void set_up_preload(const char *library, const struct session_link *link)
{
    char entry[LINK_ENTRY_BYTES];

    /* The loader splits LD_PRELOAD at spaces, but not its search path. */
    if (strchr(library, ' ')) {
        g_autofree char *folder = g_path_get_dirname(library);
        prepend_to_variable("LD_LIBRARY_PATH", folder);
        library = LIBRARY_NAME;
    }
    prepend_to_variable("LD_PRELOAD", library);
    session_link_format(link, entry);
    g_setenv(LINK_VARIABLE, entry + sizeof LINK_VARIABLE, true);
}

/* Yama lets only a process's ancestors see where it is blocked, unless it names another. */
static void let_manager_observe(int supervisor)
{
    if (MAY_CALL(prctl) && access("/proc/sys/kernel/yama/ptrace_scope", F_OK) == 0)
        prctl(PR_SET_PTRACER, supervisor);
}

/* Runs in the child. The program's pid goes into the names of the session and the file, so the
 * child is forked before the session exists, and waits here for its start_order. */
static _Noreturn void become_program(int link_fd, const char *library, char **command,
                                     bool trace_takes_stdout)
{
    struct start_order order;

    if (read(link_fd, &order, sizeof order) != sizeof order)
        _exit(CLI_FAILURE);
    let_manager_observe(order.supervisor);
    /* The manager has opened our standard output by now. */
    if (trace_takes_stdout && dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        close(STDOUT_FILENO);
    set_up_preload(library, &order.link);
    execvp(command[0], command);
    cli_fail("cannot run %s: %s", command[0], g_strerror(errno));
    _exit(STATUS_CANNOT_RUN);
}

static void forward_signal(int signal_number)
{
    kill(program_pid, signal_number);
}

/* A terminal sends its signals to the program too, so we ignore them. Others are forwarded to
 * it. */
static void forward_signals(void)
{
    static const int FORWARDED[] = {SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};

    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < G_N_ELEMENTS(FORWARDED); i++)
        signal(FORWARDED[i], forward_signal);
}

/* Whether the supervisor's child is known to be alive and not stopped. */
static bool manager_is_working(int supervisor)
{
    g_autofree char *list = g_strdup_printf("/proc/%d/task/%d/children", supervisor, supervisor);
    g_autofree char *child = NULL, *status = NULL;

    if (!g_file_get_contents(list, &child, NULL, NULL))
        return false;
    g_autofree char *path = g_strdup_printf("/proc/%s/status", g_strstrip(child));
    return g_file_get_contents(path, &status, NULL, NULL) &&
           g_regex_match_simple("^State:\t[RSD]", status, G_REGEX_MULTILINE, 0);
}

/* A large trace or a slow pipe may take any time, so only a manager that is not working is given up
 * on. */
static struct attend_result show_exit_message(int fd, int supervisor)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct attend_result result = {.has_failed = true};
    char part[1024];
    ssize_t size;

    /* Each time-out of the socket is ten seconds. */
    for (int timeouts = 0; timeouts < MAX_TIMEOUTS && (size = read(fd, part, sizeof part)) != 0;) {
        if (size > 0) {
            g_string_append_len(text, part, size);
        } else if (errno != EINTR) {
            timeouts += errno != EAGAIN || !manager_is_working(supervisor);
            signal(SIGINT, SIG_DFL); /* the program has ended, so Ctrl-C is meant for us */
        }
    }
    if (text->len < sizeof result) {
        cli_fail("the manager has stopped or died; the trace is missing or incomplete");
    } else {
        memcpy(&result, text->str, sizeof result);
        fputs(text->str + sizeof result, stderr);
    }
    return result;
}

static int end_as_program_did(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    if (!call_is_fatal(CALL_TO_MANAGE_LIMITS))
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return STATUS_SIGNALLED + WTERMSIG(status);
}

/* The program is not reaped yet, so that the manager can see how it ended. Only its parent can
 * still learn its peak of resident size, and only libc's wrapper of waitid leaves that out. */
static void await_death(int session_fd)
{
    siginfo_t death;
    struct rusage usage = {0};

    while (KERNEL_REGARDLESS(waitid, P_PID, program_pid, &death, WEXITED | WNOWAIT, &usage) ==
           -EINTR)
        continue;
    const struct attend_report report = {(uint64_t)usage.ru_maxrss << 10};
    if (session_fd >= 0)
        send(session_fd, &report, sizeof report, MSG_NOSIGNAL);
}

static int record(const char *manager, const char *library, char **command, bool trace_takes_stdout)
{
    struct start_order order = {0};
    int ends[2], status = 0;

    if (pipe2(ends, O_CLOEXEC) < 0 || (program_pid = fork()) < 0)
        return cli_fail("cannot start %s: %s", command[0], g_strerror(errno));
    close(ends[program_pid == 0]);
    if (program_pid == 0)
        become_program(ends[0], library, command, trace_takes_stdout);
    forward_signals();

    const int session_fd = private_session_start(manager, "--root", program_pid, command,
                                                 &order.link, &order.supervisor);
    const bool started = session_fd >= 0 && write(ends[1], &order, sizeof order) == sizeof order;
    close(ends[1]);
    await_death(session_fd);
    const struct attend_result result =
        started ? show_exit_message(session_fd, order.supervisor) : (struct attend_result){0};
    if (result.session_ended)
        launch_reap(order.supervisor);
    waitpid(program_pid, &status, 0);
    return !started || (result.has_failed && status == 0) ? CLI_FAILURE
                                                          : end_as_program_did(status);
}

/* The manager takes this as the request to end, and can still answer. */
static void end_observation(int signal_number)
{
    (void)signal_number;
    shutdown(observation_fd, SHUT_WR);
}

static int observe(const char *manager, pid_t pid, uint64_t duration_ns, bool is_quiet)
{
    static const int ENDINGS[] = {SIGINT, SIGTERM, SIGHUP};
    g_autofree char *client = g_strdup_printf("%d", getpid());
    g_autofree char *duration = g_strdup_printf("%" PRIu64, duration_ns);
    struct session_link link;
    sigset_t endings;
    int supervisor = 0;

    sigemptyset(&endings);
    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++)
        sigaddset(&endings, ENDINGS[i]);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    /* Under nohup, a hang-up is not meant to end it. */
    for (size_t i = 0; i < G_N_ELEMENTS(ENDINGS); i++)
        if (signal(ENDINGS[i], end_observation) == SIG_IGN && ENDINGS[i] == SIGHUP)
            signal(SIGHUP, SIG_IGN);
    observation_fd = private_session_start(manager, "--observe", pid,
                                           (char *[]){client, duration, NULL}, &link, &supervisor);
    if (observation_fd < 0)
        return CLI_FAILURE;
    sigprocmask(SIG_UNBLOCK, &endings, NULL);
    if (!is_quiet && duration_ns == 0)
        fprintf(stderr, "fxtprof: observing process %d until it ends; Ctrl-C stops\n", pid);
    /* This returns at the first signal too. */
    poll(&(struct pollfd){observation_fd, POLLIN}, 1, -1);

    const struct attend_result result = show_exit_message(observation_fd, supervisor);
    if (result.session_ended)
        launch_reap(supervisor);
    return result.has_failed ? CLI_FAILURE : CLI_SUCCESS;
}

static int run_observer(const char *pid_text, const char *duration_text,
                        const struct settings *settings)
{
    gint64 pid;
    uint64_t duration_ns = 0;

    if (!g_ascii_string_to_signed(pid_text, 10, 1, G_MAXINT, &pid, NULL))
        return cli_misuse("--pid %s is not valid; accepted: the id of one process", pid_text);
    if (duration_text && (!quantity_parse_duration(duration_text, &duration_ns) || !duration_ns))
        return cli_misuse("--duration %s is not valid; accepted: a time, such as 5s or 500ms",
                          duration_text);
    if (!settings_allow_observing(settings))
        return CLI_MISUSE;
    g_autofree char *manager = process_is_observable((pid_t)pid) ? cli_find_manager() : NULL;
    return manager ? observe(manager, (pid_t)pid, duration_ns, settings->quiet) : CLI_FAILURE;
}

/* A named session has its own manager, settings and end, so there is no trace to wait for. */
static int run_in_session(const char *name, const char *library, char **command)
{
    struct session_link link;

    session_link_named(&link, name);
    set_up_preload(library, &link);
    execvp(command[0], command);
    cli_fail("cannot run %s: %s", command[0], g_strerror(errno));
    return STATUS_CANNOT_RUN;
}

/* A terminal counts, but /dev/null does not. */
static bool stdout_is_stderr(void)
{
    struct stat out, error;

    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &error) == 0 &&
           out.st_dev == error.st_dev && out.st_ino == error.st_ino &&
           (!S_ISCHR(out.st_mode) || isatty(STDOUT_FILENO));
}

static int run_record(int argc, char **argv)
{
    struct settings settings;
    g_autofree char *pid = NULL, *duration = NULL;
    const GOptionEntry entries[] = {
        {"pid", 'p', 0, G_OPTION_ARG_STRING, &pid,
         "Observe a process that is running already, and leave it unchanged", "PID"},
        {"duration", 0, 0, G_OPTION_ARG_STRING, &duration,
         "With --pid, stop after so long, such as 5s", "TIME"},
        {0},
    };

    if (!cli_parse_options_and_settings(&record_command, entries, &argc, argv, &settings))
        return CLI_MISUSE;
    if (pid && argc > 1)
        return cli_misuse("--pid observes a running process, so it takes no command ('%s')",
                          argv[1]);
    if (duration && !pid)
        return cli_misuse("--duration needs --pid; to limit a command, run it under `timeout`");
    if (argc < 2 && !pid)
        return cli_misuse("nothing to run; usage: fxtprof record [OPTION...] -- COMMAND...");
    const bool takes_stdout =
        !settings.session && output_descriptor(settings.output) == STDOUT_FILENO;
    if (takes_stdout && stdout_is_stderr())
        return cli_misuse("the trace would be mixed with the program's output: send standard "
                          "output to a pipe or file, and standard error elsewhere");
    if (pid)
        return run_observer(pid, duration, &settings);
    argv[argc] = NULL;
    g_autofree char *program = g_find_program_in_path(argv[1]);
    if (!program) {
        const bool exists = strchr(argv[1], '/') && access(argv[1], F_OK) == 0;
        cli_fail("cannot run %s: %s", argv[1], exists ? "it is not executable" : "not found");
        return exists ? STATUS_CANNOT_RUN : STATUS_NOT_FOUND;
    }
    g_autofree char *manager = settings.session ? NULL : cli_find_manager();
    g_autofree char *library = manager || settings.session ? cli_find_library() : NULL;
    if (library && settings.session)
        return run_in_session(settings.session, library, argv + 1);
    return library ? record(manager, library, argv + 1, takes_stdout) : CLI_FAILURE;
}

const struct cli_command record_command = {
    .name = "record",
    .arguments = "[--] COMMAND [ARGUMENT...] | --pid PID",
    .summary = "Run a program, or observe a running one, and write its trace",
    .details = "The same as LD_PRELOAD=libfxtprof.so COMMAND, but it waits for the trace however\n"
               "the program ends. Each setting is also a variable: --budget is FXTPROF_BUDGET.\n"
               "The exit status is the program's, or 1 if that is 0 and the trace could not be\n"
               "written. With -o - the program's standard output goes to standard error.\n"
               "\n"
               "With --pid, nothing is loaded into the process, and it is never stopped. The\n"
               "trace has samples, scheduling, resident size and where threads are blocked, but\n"
               "no calls. It ends with the process, after --duration, or at Ctrl-C. A static\n"
               "program is observed in the same way.\n",
    .runs_program = true,
    .run = run_record,
};
