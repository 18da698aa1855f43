/* fxtprof session init and listen: start the manager of a named session. */
#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include "cli/common/installation.h"
#include "cli/common/setting_options.h"
#include "cli/session/actions.h"
#include "cli/session/discovery.h"
#include "protocol/launch.h"
#include "protocol/quantity.h"
#include "protocol/ticks.h"

struct options {
    gboolean is_json, attaches, defers_transfer;
    char *start_timeout, *version;
    char **providers;
};

/* It is no error if a manager of that name is running. Either it is READY and can be used, or it
 * will refuse the request and say why. Sets `*is_new`, if given, to whether one was started. */
static bool launch(const char *name, bool *is_new)
{
    g_autofree char *manager = cli_find_manager();
    struct session_link link;

    if (!manager)
        return false;
    session_link_named(&link, name);
    const int result = launch_manager((const char *const[]){manager, "--name", name, NULL}, &link);
    if (result < 0 && result != -EADDRINUSE)
        cli_fail("cannot start %s: %s", manager, g_strerror(-result));
    if (is_new)
        *is_new = result >= 0;
    return result >= 0 || result == -EADDRINUSE;
}

/* A new manager that has refused its settings exits, but only after it has answered. An `init` that
 * came before then would connect to it and get no answer. It stays if another client has connected
 * meanwhile, so the wait is bounded. */
static void await_free_name(const char *name)
{
    enum { TRIES = 400, PAUSE_US = 5000 };
    g_autofree char *socket_name = session_socket_of(name);

    for (int i = 0; i < TRIES; i++) {
        g_autoptr(GPtrArray) sockets = session_sockets();
        if (!g_ptr_array_find_with_equal_func(sockets, socket_name, g_str_equal, NULL))
            return;
        g_usleep(PAUSE_US);
    }
}

/* Frees `request`. Stores the connection, or NULL, in `*connection`. */
static struct answer *connect_and_ask(struct control_connection **connection, const char *name,
                                      struct control_message *request)
{
    g_autofree char *socket_name = session_socket_of(name);
    int failure = 0;

    *connection = control_connect(socket_name, &failure);
    if (*connection)
        return control_ask(*connection, request);
    control_message_free(request);
    return answer_new_error("DISCONNECTED", 0, "cannot reach the manager of %s: %s", name,
                            failure == EACCES ? "another user has taken its name"
                                              : g_strerror(failure));
}

/* Prints a message and returns NULL if an option is invalid. */
static struct control_message *make_request(const struct options *options)
{
    struct control_message *request = control_message_new("initialize");
    uint64_t timeout_ns = 0;

    if (options->start_timeout && !quantity_parse_duration(options->start_timeout, &timeout_ns)) {
        cli_misuse("--start-timeout %s is not valid; accepted: a time, such as 500ms",
                   options->start_timeout);
        control_message_free(request);
        return NULL;
    }
    if (options->start_timeout)
        control_message_add_number(request, "start_timeout_ms", timeout_ns / NS_PER_MS);
    control_message_add_number(request, "detach", !options->attaches);
    control_message_add_number(request, "defer_transfer", options->defers_transfer != 0);
    control_message_add_text(request, "version", options->version);
    for (char **spec = options->providers; spec && *spec; spec++)
        control_message_add_text(request, "provider", *spec);
    for (const struct setting *setting = SETTINGS; setting->name; setting++) {
        g_autofree char *variable = g_strconcat(SETTING_PREFIX, setting->name, NULL);
        g_autofree char *key = g_ascii_strdown(setting->name, -1);
        const char *value = g_getenv(variable);
        g_autofree char *path = value && setting->letter == 'o' ? session_output_path(value) : NULL;
        control_message_add_text(request, key, path ? path : value);
    }
    return request;
}

/* Waits until a named pipe has a reader, so that the manager does not block on opening it. Returns
 * the descriptor, or -1 if the path is no named pipe. */
static int await_reader(const char *typed)
{
    g_autofree char *path = session_output_path(typed);
    struct stat status;

    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode) ? open(path, O_WRONLY | O_CLOEXEC)
                                                                : -1;
}

/* Waits until the session has ended. SIGINT or SIGTERM makes this command terminate it. */
static int stay_attached(struct control_connection *connection, int signal_fd,
                         const struct answer_format *format)
{
    if (!control_discard_until(connection, signal_fd))
        return CLI_SUCCESS;
    g_autoptr(Answer) answer = control_ask(connection, control_message_new("terminate"));
    return answer_show(answer, format);
}

static int open_signal_fd(void)
{
    sigset_t endings;

    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    return signalfd(-1, &endings, SFD_CLOEXEC);
}

static int initialize(const char *name, const struct options *options, const char *output)
{
    const bool is_piped = output_descriptor(output) == STDOUT_FILENO;
    const struct answer_format format = {options->is_json, is_piped ? stderr : stdout};
    g_autoptr(ControlMessage) request = make_request(options);
    g_autoptr(ControlConnection) connection = NULL;
    bool is_new = false;

    if (!request)
        return CLI_MISUSE;
    const int pipe_fd = await_reader(output);
    if (!launch(name, &is_new))
        return CLI_FAILURE;
    const int signal_fd = options->attaches ? open_signal_fd() : -1;
    g_autoptr(Answer) answer = connect_and_ask(&connection, name, g_steal_pointer(&request));
    int status = answer_show(answer, &format);
    if (pipe_fd >= 0)
        close(pipe_fd);
    if (!g_strcmp0(answer_error_name(answer), "BAD_REQUEST"))
        status = CLI_MISUSE;
    fflush(stdout);
    if (status == CLI_MISUSE && is_new)
        await_free_name(name);
    if (status == CLI_SUCCESS && options->attaches)
        status = stay_attached(connection, signal_fd, &format);
    return status;
}

static int run_init(int argc, char **argv)
{
    struct options options = {0};
    struct settings settings;
    const GOptionEntry entries[] = {
        JSON_OPTION(options.is_json),
        {"attach", 0, 0, G_OPTION_ARG_NONE, &options.attaches,
         "Stay in the foreground; the session ends when this command does"},
        {"provider", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options.providers,
         "Another buffer size or other categories for the programs of one name; may be repeated",
         "NAME:[SIZE][:LIST]"},
        {"start-timeout", 0, 0, G_OPTION_ARG_STRING, &options.start_timeout,
         "How long a start waits for a process that is joining (default: 5s)", "TIME"},
        {"defer-transfer", 0, 0, G_OPTION_ARG_NONE, &options.defers_transfer,
         "With --budget all, hold the trace back until the session ends"},
        {"format-version", 0, 0, G_OPTION_ARG_STRING, &options.version,
         "The latest version of FXT that the reader knows (default: 0.1)", "MAJOR.MINOR"},
        {NULL},
    };
    const int status =
        cli_parse_options_and_settings(&session_init_command, entries, &argc, argv, &settings) &&
                session_check_arguments(&session_init_command, argc, argv, false)
            ? initialize(argv[1], &options, settings.output)
            : CLI_MISUSE;

    g_free(options.start_timeout);
    g_free(options.version);
    g_strfreev(options.providers);
    return status;
}

static int run_listen(int argc, char **argv)
{
    gboolean is_json = false;
    g_autoptr(ControlConnection) connection = NULL;

    if (!cli_parse_options(&session_listen_command, (GOptionEntry[]){JSON_OPTION(is_json), {NULL}},
                           &argc, argv) ||
        !session_check_arguments(&session_listen_command, argc, argv, false))
        return CLI_MISUSE;
    if (!launch(argv[1], NULL))
        return CLI_FAILURE;
    g_autoptr(Answer) answer = connect_and_ask(&connection, argv[1], control_message_new("status"));
    return answer_show(answer, &(struct answer_format){is_json, stdout});
}

const struct cli_command session_init_command = {
    .name = "session init",
    .arguments = "NAME",
    .summary = "Make a session, which records nothing until it is started",
    .details = "Programs join it with FXTPROF_SESSION=NAME LD_PRELOAD=libfxtprof.so, whether they\n"
               "start before it or after. The session's settings are the ones that count.\n",
    .run = run_init,
};

const struct cli_command session_listen_command = {
    .name = "session listen",
    .arguments = "NAME",
    .summary = "Start a manager for a client of your own to initialize",
    .details = "It ends after a minute or two if none has. The protocol is in docs/formats.md.\n",
    .run = run_listen,
};
