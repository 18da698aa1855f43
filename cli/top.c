#include "cli/top.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/browse/headline.h"
#include "cli/browse/subjects.h"
#include "cli/common/installation.h"
#include "cli/common/profile_input.h"
#include "cli/observable.h"
#include "cli/report/report_header.h"
#include "cli/report/wait_notes.h"
#include "cli/session/actions.h"
#include "cli/session/discovery.h"
#include "cli/session/private_session.h"
#include "cli/table/table_options.h"
#include "cli/term/text.h"
#include "protocol/launch.h"
#include "protocol/quantity.h"
#include "support/format_number.h"
#include "support/patterns.h"

extern const struct cli_command top_command;

enum { TEXT_ROWS = 10, SHORTEST_INTERVAL_NS = 100 * NS_PER_MS };

struct top_request {
    char *by, *interval, **through, **source_folders;
    int count, top;
    gboolean all_frames;
    int subject; /* -1 without --by */
    struct monitor_options options;
};

/* The session that this command has started in order to observe a process. */
struct observation {
    int fd; /* -1 if there is none */
    int supervisor;
};

/* Returns the name of the new session's socket, or NULL after saying why there is none. */
static char *begin_observation(pid_t pid, struct observation *observation)
{
    static const char *const UNWANTED[] = {"MODE", "START", "BUDGET", "SESSION", "SAMPLER"};
    g_autofree char *manager = process_is_observable(pid) ? cli_find_manager() : NULL;
    g_autofree char *client = g_strdup_printf("%d", getpid());
    struct session_link link;

    if (!manager)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(UNWANTED); i++) {
        g_autofree char *variable = g_strconcat(SETTING_PREFIX, UNWANTED[i], NULL);
        g_unsetenv(variable);
    }
    g_setenv(SETTING_PREFIX "OUTPUT", "/dev/null", true);
    g_setenv(SETTING_PREFIX "QUIET", "1", true);
    observation->fd =
        private_session_start(manager, "--observe", pid, (char *[]){client, (char[]){"0"}, NULL},
                              &link, &observation->supervisor);
    return observation->fd < 0 ? NULL : g_strdup(link.socket_name);
}

/* The manager also ends by itself if this process is killed. */
static void end_observation(const struct observation *observation)
{
    struct attend_result result = {0};

    if (observation->fd < 0)
        return;
    shutdown(observation->fd, SHUT_WR);
    if (recv(observation->fd, &result, sizeof result, MSG_WAITALL) > 0 && result.session_ended)
        launch_reap(observation->supervisor);
    close(observation->fd);
}

/* Returns NULL after saying why not. */
static struct control_connection *connect_to(const char *name_or_pid,
                                             struct observation *observation)
{
    gint64 number;
    int failure = 0;

    if (!g_ascii_string_to_signed(name_or_pid, 10, 1, G_MAXINT, &number, NULL))
        return session_connect(name_or_pid, &(struct answer_format){false, stdout});
    const pid_t pid = session_program_of((pid_t)number);
    g_autofree char *socket_name = session_socket_tracing(pid);
    if (!socket_name && !(socket_name = begin_observation(pid, observation)))
        return NULL;
    struct control_connection *connection = control_connect(socket_name, &failure);
    if (!connection)
        cli_fail("cannot reach the manager of %s: %s", name_or_pid, g_strerror(failure));
    return connection;
}

static void print_interval(const struct top_request *request, const struct monitor_event *event)
{
    const struct profile *profile = event->profile;
    const struct report report = {profile, stdout, &(struct row_filter){0},
                                  rows_wanted(request->top, TABLE_TEXT, TEXT_ROWS), true};
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%T"), *figures = headline_of_interval(profile);

    text_paragraph(stdout, CLI_BOLD, NULL, "%s  last %s%s%s", time,
                   duration_text(profile->run.end_ns - profile->run.start_ns).text,
                   *figures ? "  " : "", figures);
    if (event->text)
        text_paragraph(stdout, CLI_YELLOW, NULL, "%s", event->text);
    for (int id = 0; id < SUBJECT_SUMMARY; id++) {
        if (!SUBJECTS[id].view || (request->subject >= 0 && request->subject != id))
            continue;
        struct table *table = subject_tabulate(&SUBJECTS[id], SUBJECTS[id].view, &report);
        if (table->rows->len > 0)
            text_heading(stdout, SUBJECTS[id].title);
        table_keep_first(table, report.top);
        table_print_text(table, stdout);
        table_free(table);
    }
    if (request->subject < 0 || request->subject == SUBJECT_SUMMARY) {
        print_unfinished_waits_briefly(&report);
        report_header_print_caveats(profile, stdout);
    }
    putchar('\n');
}

static int print_intervals(const struct top_request *request, struct monitor *monitor)
{
    for (int printed = 0; request->count <= 0 || printed < request->count;) {
        const struct monitor_event event = monitor_step(monitor);
        if (event.kind == MONITOR_FAILED)
            return cli_fail("%s", event.text);
        if (event.kind == MONITOR_ENDED) {
            cli_note("the recording has ended");
            break;
        }
        if (event.kind == MONITOR_SILENCE)
            cli_warn("%s", event.text);
        if (event.kind != MONITOR_PROFILE) {
            poll(&(struct pollfd){monitor_descriptor(monitor), POLLIN}, 1,
                 monitor_timeout(monitor));
            continue;
        }
        print_interval(request, &event);
        profile_free(event.profile);
        printed++;
        if (fflush(stdout) != 0)
            return cli_fail_to_write("-", errno);
    }
    return CLI_SUCCESS;
}

/* Without a `screen` it prints. */
static int watch(const struct top_request *request, const char *name_or_pid,
                 screen_function *screen)
{
    struct observation observation = {-1};
    struct control_connection *connection = connect_to(name_or_pid, &observation);
    int status = CLI_FAILURE;

    if (connection) {
        struct monitor *monitor = monitor_new(connection, &request->options);
        struct browser *browser = browser_new(NULL, request->source_folders, request->subject);
        status = screen ? screen(browser, monitor) : print_intervals(request, monitor);
        browser_free(browser);
        monitor_free(monitor);
        control_disconnect(connection);
    }
    end_observation(&observation);
    return status;
}

/* pattern_option_check comes after the matching, by when the screen would hide its message. */
static bool lists_are_readable(char **lists)
{
    for (; lists && *lists; lists++) {
        g_autoptr(GError) error = NULL;
        struct patterns *patterns = patterns_new(*lists, &error);
        if (!patterns) {
            cli_fail("--through %s: %s", *lists, error->message);
            return false;
        }
        patterns_free(patterns);
    }
    return true;
}

static int run_request(struct top_request *request, const char *name_or_pid, char **typed,
                       screen_function *screen)
{
    const bool prints = request->count != COUNT_NOT_GIVEN || !cli_is_terminal(stdout);
    g_autoptr(PatternOption) through =
        pattern_option_new("--through", (const char *const *)request->through);

    request->options =
        (struct monitor_options){NS_PER_SECOND, !prints, through, request->all_frames};
    request->subject = request->by ? subject_parse(request->by, true) : -1;
    if ((request->by && request->subject < 0) || !count_option_is_valid("--top", request->top) ||
        !count_option_is_valid("--count", request->count))
        return CLI_MISUSE;
    if (request->interval &&
        (!quantity_parse_duration(request->interval, &request->options.interval_ns) ||
         request->options.interval_ns < SHORTEST_INTERVAL_NS))
        return cli_misuse("--interval accepts a time of 100ms or more, such as 5s, not '%s'",
                          request->interval);
    if (!lists_are_readable(request->through))
        return CLI_FAILURE;
    if (prints && request->subject == SUBJECT_TREE)
        return cli_misuse("--by tree is only for the screen; `fxtprof tree` prints a snapshot's");
    if (!prints && !screen)
        return become_screen_program(typed, "print the tables with --count 0");
    return watch(request, name_or_pid, prints ? NULL : screen);
}

int top_run(int argc, char **argv, screen_function *screen)
{
    g_auto(GStrv) typed = g_strdupv(argv);
    struct top_request request = {.count = COUNT_NOT_GIVEN, .top = COUNT_NOT_GIVEN};
    const GOptionEntry options[] = {
        {"by", 'b', 0, G_OPTION_ARG_STRING, &request.by,
         "The view to start with, or to print alone: function, tree, cpu, lock, io, heap or "
         "summary",
         "VIEW"},
        {"interval", 'i', 0, G_OPTION_ARG_STRING, &request.interval,
         "Refresh this often (default: 1s)", "TIME"},
        {"count", 'c', 0, G_OPTION_ARG_INT, &request.count,
         "Print the tables of this many intervals, even on a terminal; 0 is no limit", "N"},
        {"top", 'n', 0, G_OPTION_ARG_INT, &request.top,
         "Print this many rows of each table; 0 is all (default: 10)", "N"},
        THROUGH_OPTION(request.through),
        ALL_FRAMES_OPTION(request.all_frames),
        SOURCE_DIR_OPTION(request.source_folders),
        {0},
    };
    const int status = session_parse_options(&top_command, options, &argc, argv)
                           ? run_request(&request, argv[1], typed, screen)
                           : CLI_MISUSE;

    g_free(request.by);
    g_free(request.interval);
    g_strfreev(request.through);
    g_strfreev(request.source_folders);
    return status;
}

static int run_top(int argc, char **argv)
{
    return top_run(argc, argv, NULL);
}

const struct cli_command top_command = {
    .name = "top",
    .arguments = "NAME|PID",
    .summary = "Show the last second of a running recording, or of any process",
    .details =
        "The screen is that of `fxtprof browse`. S writes a snapshot, p pauses, and ? lists\n"
        "all keys. Off a terminal, the tables are printed at each interval.\n"
        "\n"
        "A process that is not being traced is observed, as by `fxtprof record --pid`. That\n"
        "shows samples and waits, and ends with this command.\n",
    .run = run_top,
};
