/* fxtprof session: controls a session that goes on, through the protocol in docs/sessions.md. */
#include <errno.h>
#include <string.h>

#include "cli/session/actions.h"
#include "cli/term/suggest.h"
#include "cli/term/text.h"
#include "protocol/pattern_list.h"
#include "protocol/rendezvous.h"
#include "support/session_state.h"

extern const struct cli_command session_command;

static const char *const PROVIDER_COLUMNS[] = {"id",
                                               "pid",
                                               "name",
                                               "state",
                                               "mode",
                                               "buffers",
                                               "wrap_count",
                                               "records_dropped",
                                               "bytes_written",
                                               NULL};

static const struct cli_command *this_command;

bool session_check_arguments(const struct cli_command *command, int argc, char **argv,
                             bool takes_pid)
{
    if (argc != 2) {
        cli_misuse("usage: fxtprof %s [OPTION...] %s", command->name, command->arguments);
        return false;
    }
    if (session_name_is_valid(argv[1]) ||
        (takes_pid && g_ascii_string_to_unsigned(argv[1], 10, 1, G_MAXINT, NULL, NULL)))
        return true;
    cli_misuse("'%s' is not a session's name; accepted: " SESSION_NAMES_ACCEPTED, argv[1]);
    return false;
}

char *session_output_path(const char *path)
{
    g_autofree char *here = g_get_current_dir();

    return g_path_is_absolute(path) || g_str_equal(path, "-") ? g_strdup(path)
                                                              : g_build_filename(here, path, NULL);
}

static bool parse(int *argc, char **argv, const GOptionEntry *entries)
{
    return cli_parse_options(this_command, entries, argc, argv) &&
           session_check_arguments(this_command, *argc, argv, true);
}

/* Close it either way. */
static bool connect_or_show(struct control_connection *connection, const char *name,
                            const struct display *display)
{
    g_autofree char *socket_name = session_socket_of(name);
    const int result = control_connect(connection, socket_name);

    if (result == 0)
        return true;
    g_auto(Answer) answer = answer_error(
        "NOT_INITIALIZED", START_NOT_INITIALIZED, "%s %s: %s",
        session_name_is_valid(name) ? "there is no session"
                                    : "there is no private session with pid",
        name, result == -ECONNREFUSED ? "`fxtprof session list` shows yours" : g_strerror(-result));
    answer_show(&answer, display);
    return false;
}

/* Takes over the request. */
static int ask(const char *name, struct control_message *request, const struct display *display)
{
    struct control_connection connection;
    int status = CLI_FAILURE;

    if (connect_or_show(&connection, name, display)) {
        g_auto(Answer) answer = answer_await(&connection, request);
        status = answer_show(&answer, display);
    } else {
        control_message_free(request);
    }
    control_disconnect(&connection);
    return status;
}

/* For those whose request is just their own name. */
static int run_plain(int argc, char **argv, struct display display)
{
    gboolean is_json = false;

    if (!parse(&argc, argv, (GOptionEntry[]){JSON_OPTION(is_json), {NULL}}))
        return CLI_MISUSE;
    display.is_json = is_json;
    display.stream = stdout;
    return ask(argv[1], control_message_new(argv[0]), &display);
}

static int run_status(int argc, char **argv)
{
    return run_plain(argc, argv, (struct display){.shows_fields = true});
}

static int run_terminate(int argc, char **argv)
{
    return run_plain(argc, argv, (struct display){.items_key = "providers"});
}

static int run_providers(int argc, char **argv)
{
    return run_plain(argc, argv,
                     (struct display){.items_key = "providers", .columns = PROVIDER_COLUMNS});
}

static int run_categories(int argc, char **argv)
{
    static const char *const COLUMNS[] = {"name", "description", NULL};

    return run_plain(argc, argv, (struct display){.items_key = "categories", .columns = COLUMNS});
}

/* The manager may be in another folder, so each @FILE gets its whole path. */
static void add_patterns(struct control_message *request, const char *key, const char *list)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (!list)
        return;
    for (struct word item; pattern_list_next(&list, &item);) {
        g_autofree char *pattern = g_strndup(item.text, item.length);
        g_autofree char *path = *pattern == '@' ? g_canonicalize_filename(pattern + 1, NULL) : NULL;
        g_string_append_printf(text, path ? "@%s;" : "%s;", path ? path : pattern);
    }
    control_message_add_text(request, key, text->str);
}

static int run_start(int argc, char **argv)
{
    static const char *const DISPOSITIONS[] = {DISPOSITION_WORDS, NULL};
    g_autofree char *disposition = NULL, *categories = NULL, *only = NULL, *exclude = NULL,
                    *depth = NULL, *min_duration = NULL;
    gboolean is_json = false;
    const GOptionEntry entries[] = {
        JSON_OPTION(is_json),
        {"disposition", 0, 0, G_OPTION_ARG_STRING, &disposition,
         "What becomes of what was recorded before: retain (default), clear-nondurable or clear",
         "WORD"},
        {"categories", 0, 0, G_OPTION_ARG_STRING, &categories,
         "Record these as well, until the next stop", "LIST"},
        {"only", 0, 0, G_OPTION_ARG_STRING, &only,
         "From now on, record only these functions and what they call", "LIST"},
        {"exclude", 0, 0, G_OPTION_ARG_STRING, &exclude, "From now on, hide these functions",
         "LIST"},
        {"depth", 0, 0, G_OPTION_ARG_STRING, &depth,
         "From now on, record only so many levels of calls", "COUNT"},
        {"min-duration", 0, 0, G_OPTION_ARG_STRING, &min_duration,
         "From now on, leave shorter calls off the timeline", "TIME"},
        {NULL},
    };

    if (!parse(&argc, argv, entries))
        return CLI_MISUSE;
    const int choice =
        disposition ? cli_parse_choice("--disposition", disposition, DISPOSITIONS) : 0;
    if (choice < 0)
        return CLI_MISUSE;
    struct control_message *request = control_message_new("start");
    control_message_add_text(request, "disposition", DISPOSITIONS[choice]);
    control_message_add_text(request, "categories", categories);
    add_patterns(request, "only", only);
    add_patterns(request, "exclude", exclude);
    control_message_add_text(request, "depth", depth);
    control_message_add_text(request, "min_duration", min_duration);
    return ask(argv[1], request, &(struct display){is_json, stdout});
}

static int run_stop(int argc, char **argv)
{
    gboolean is_json = false, writes_results = false;
    const GOptionEntry entries[] = {
        JSON_OPTION(is_json),
        {"write-results", 0, 0, G_OPTION_ARG_NONE, &writes_results,
         "Add what was recorded to the output now, rather than when the session ends"},
        {NULL},
    };

    if (!parse(&argc, argv, entries))
        return CLI_MISUSE;
    return ask(argv[1],
               control_message_add_number(control_message_new("stop"), "write_results",
                                          writes_results != 0),
               &(struct display){is_json, stdout, "providers"});
}

static int run_snapshot(int argc, char **argv)
{
    g_autofree char *output = NULL;
    gboolean is_json = false;
    const GOptionEntry entries[] = {
        JSON_OPTION(is_json),
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "The trace to write; - is standard output", "FILE"},
        {NULL},
    };

    if (!parse(&argc, argv, entries))
        return CLI_MISUSE;
    if (!output || !*output)
        return cli_misuse("a snapshot needs a file; usage: fxtprof session snapshot NAME -o FILE");
    g_autofree char *path = session_output_path(output);
    const bool is_piped = g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout");
    return ask(argv[1], control_message_add_text(control_message_new("snapshot"), "output", path),
               &(struct display){is_json, is_piped ? stderr : stdout});
}

static void show_event(const struct control_message *message, const char *key, bool is_json)
{
    g_autoptr(GString) line = g_string_new(NULL);

    text_append_fitted(line, control_message_get(message, key), G_MAXINT);
    if (is_json)
        control_message_print_json(message, stdout);
    else
        printf("%s %s\n", key, line->str);
    fflush(stdout);
}

static int watch(struct control_connection *connection, int alerts_left, bool is_json)
{
    bool is_asking = false, has_had_session = false;

    for (struct control_message *next; (next = control_receive(connection, 0));) {
        g_autoptr(ControlMessage) message = next;
        if (g_str_equal(message->word, "event")) {
            const bool is_ready = g_strcmp0(control_message_get(message, "state"), "READY") == 0;
            show_event(message, "state", is_json);
            if (is_ready && has_had_session)
                return CLI_SUCCESS;
            has_had_session = !is_ready;
        } else if (control_message_get(message, "alert")) {
            show_event(message, "alert", is_json);
            is_asking = false;
            if (alerts_left > 0 && --alerts_left == 0)
                return CLI_SUCCESS;
        }
        if (ferror(stdout))
            return CLI_FAILURE;
        if (has_had_session && !is_asking)
            control_send(connection, control_message_new("watch_alert"));
        is_asking = has_had_session;
    }
    return cli_fail("the manager has stopped or died");
}

static int run_watch(int argc, char **argv)
{
    gboolean is_json = false;
    int count = 0;
    const GOptionEntry entries[] = {
        JSON_OPTION(is_json),
        {"count", 'n', 0, G_OPTION_ARG_INT, &count, "Exit after this many alerts", "N"},
        {NULL},
    };
    struct control_connection connection;

    if (!parse(&argc, argv, entries))
        return CLI_MISUSE;
    if (count < 0)
        return cli_misuse("--count must not be negative");
    const int status = connect_or_show(&connection, argv[1], &(struct display){is_json, stdout})
                           ? watch(&connection, count, is_json)
                           : CLI_FAILURE;
    control_disconnect(&connection);
    return status;
}

/* One that is busy writing its trace, or has just ended, is left out. */
static struct control_message *status_of(const char *socket_name)
{
    enum { TIMEOUT_SECONDS = 2 };
    struct control_connection connection;
    struct control_message *message = NULL;

    if (control_connect(&connection, socket_name) == 0) {
        control_send(&connection, control_message_new("status"));
        while ((message = control_receive(&connection, TIMEOUT_SECONDS)) &&
               !g_str_equal(message->word, "ok"))
            control_message_free(message);
    }
    control_disconnect(&connection);
    return message;
}

static int compare_names(const void *a, const void *b)
{
    return g_strcmp0(control_message_get(*(struct control_message *const *)a, "name"),
                     control_message_get(*(struct control_message *const *)b, "name"));
}

static int run_list(int argc, char **argv)
{
    static const char *const COLUMNS[] = {"name", "state", "mode", "processes", "output", NULL};
    gboolean is_json = false;

    if (!cli_parse_options(this_command, (GOptionEntry[]){JSON_OPTION(is_json), {NULL}}, &argc,
                           argv))
        return CLI_MISUSE;
    if (argc > 1)
        return cli_misuse("fxtprof session list takes no arguments");
    g_autoptr(GPtrArray) sockets = session_sockets();
    g_auto(Answer) answer = {g_ptr_array_new_with_free_func((GDestroyNotify)control_message_free),
                             control_message_new("ok")};
    for (guint i = 0; i < sockets->len; i++) {
        struct control_message *status = status_of(sockets->pdata[i]);
        if (status)
            g_ptr_array_add(answer.items, status);
    }
    g_ptr_array_sort(answer.items, compare_names);
    return answer_show(&answer, &(struct display){is_json, stdout, "sessions", COLUMNS});
}

#define ACTION(word, what)                                                                         \
    &(const struct cli_command)                                                                    \
    {                                                                                              \
        "session " #word, "NAME|PID", what, .run = run_##word                                      \
    }

static const struct cli_command *const ACTIONS[] = {
    &session_init_command,
    ACTION(start, "Start recording"),
    ACTION(stop, "Stop recording; the program runs on, and can be started again"),
    ACTION(snapshot, "Write a trace of what is there, and go on"),
    ACTION(terminate, "Write the trace and end the session"),
    ACTION(status, "Show the session's state and settings"),
    ACTION(providers, "Show the traced processes and their statistics"),
    ACTION(categories, "Show the categories that can be recorded"),
    ACTION(watch, "Print each change of state and each alert, until the session ends"),
    &(const struct cli_command){"session list", "", "Show your sessions", .run = run_list},
    &session_listen_command,
};

static const char *word_of_action(const struct cli_command *action)
{
    return action->name + strlen("session ");
}

static void print_usage(FILE *stream)
{
    fprintf(stream, "Usage: fxtprof session ACTION [OPTION...] NAME|PID\n\n%s.\n\nActions:\n",
            session_command.summary);
    for (size_t i = 0; i < G_N_ELEMENTS(ACTIONS); i++)
        fprintf(stream, "  %-12s%s\n", word_of_action(ACTIONS[i]), ACTIONS[i]->summary);
    fputs("\nA pid stands for the private session of a program under plain LD_PRELOAD.\n"
          "See `fxtprof session ACTION --help` for its options; each has --json.\n",
          stream);
}

static int run_session(int argc, char **argv)
{
    if (argc < 2 || g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h")) {
        print_usage(argc < 2 ? stderr : stdout);
        return argc < 2 ? CLI_MISUSE : CLI_SUCCESS;
    }
    struct cli_suggestion suggestion = {.typed = argv[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(ACTIONS); i++) {
        if (g_str_equal(argv[1], word_of_action(ACTIONS[i]))) {
            this_command = ACTIONS[i];
            return this_command->run(argc - 1, argv + 1);
        }
        cli_consider(&suggestion, word_of_action(ACTIONS[i]));
    }
    const char *kind = argv[1][0] == '-' ? "option" : "action";
    if (suggestion.best)
        return cli_misuse("unknown %s '%s'; did you mean %s?", kind, argv[1], suggestion.best);
    return cli_misuse("unknown %s '%s'; see `fxtprof session --help`", kind, argv[1]);
}

const struct cli_command session_command = {
    .name = "session",
    .arguments = "ACTION NAME|PID",
    .summary = "Start, stop and take snapshots of a program that keeps running",
    .run = run_session,
};
