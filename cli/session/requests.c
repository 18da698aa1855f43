/* The actions of `fxtprof session` that send one request and print its answer. */
#include <string.h>

#include "cli/session/actions.h"
#include "protocol/pattern_list.h"
#include "support/session_state.h"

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

/* Frees `request`, and returns the exit status. */
static int ask(const char *name, struct control_message *request,
               const struct answer_format *format)
{
    g_autoptr(ControlConnection) connection = session_connect(name, format);

    if (!connection) {
        control_message_free(request);
        return CLI_FAILURE;
    }
    g_autoptr(Answer) answer = control_ask(connection, request);
    return answer_show(answer, format);
}

/* Runs an action whose request is the name of the action, with no fields. */
static int run_plain(const struct cli_command *command, int argc, char **argv,
                     struct answer_format format)
{
    gboolean is_json = false;

    if (!session_parse_options(command, (GOptionEntry[]){JSON_OPTION(is_json), {NULL}}, &argc,
                               argv))
        return CLI_MISUSE;
    format.is_json = is_json;
    format.stream = stdout;
    return ask(argv[1], control_message_new(argv[0]), &format);
}

static int run_status(int argc, char **argv)
{
    return run_plain(&session_status_command, argc, argv,
                     (struct answer_format){.shows_fields = true});
}

static int run_terminate(int argc, char **argv)
{
    return run_plain(&session_terminate_command, argc, argv,
                     (struct answer_format){.items_key = "providers"});
}

static int run_providers(int argc, char **argv)
{
    return run_plain(&session_providers_command, argc, argv,
                     (struct answer_format){.items_key = "providers", .columns = PROVIDER_COLUMNS});
}

static int run_categories(int argc, char **argv)
{
    static const char *const COLUMNS[] = {"name", "description", NULL};

    return run_plain(&session_categories_command, argc, argv,
                     (struct answer_format){.items_key = "categories", .columns = COLUMNS});
}

/* Makes the path of each @FILE absolute, since the manager may have another working directory. */
static void add_patterns(struct control_message *request, const char *key, const char *list)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (!list)
        return;
    list += strspn(list, " \r\n\t;,"); /* so that a list without items removes the filter */
    const char *copied = list;
    for (struct word item; pattern_list_next(&list, &item);) {
        if (*item.text != '@')
            continue;
        g_autofree char *name = g_strndup(item.text + 1, item.length - 1);
        g_autofree char *path = g_canonicalize_filename(name, NULL);
        g_string_append_len(text, copied, item.text - copied);
        g_string_append_printf(text, "@%s", path);
        copied = item.text + item.length;
    }
    g_string_append(text, copied);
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
         "From now on, record only these functions and what they call", "PATTERNS"},
        {"exclude", 0, 0, G_OPTION_ARG_STRING, &exclude, "From now on, hide these functions",
         "PATTERNS"},
        {"depth", 0, 0, G_OPTION_ARG_STRING, &depth,
         "From now on, record only so many levels of calls", "COUNT"},
        {"min-duration", 0, 0, G_OPTION_ARG_STRING, &min_duration,
         "From now on, leave shorter calls off the timeline", "TIME"},
        {NULL},
    };

    if (!session_parse_options(&session_start_command, entries, &argc, argv))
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
    return ask(argv[1], request, &(struct answer_format){is_json, stdout});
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

    if (!session_parse_options(&session_stop_command, entries, &argc, argv))
        return CLI_MISUSE;
    return ask(argv[1],
               control_message_add_number(control_message_new("stop"), "write_results",
                                          writes_results != 0),
               &(struct answer_format){is_json, stdout, "providers"});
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

    if (!session_parse_options(&session_snapshot_command, entries, &argc, argv))
        return CLI_MISUSE;
    if (!output || !*output)
        return cli_misuse("a snapshot needs a file; usage: fxtprof session snapshot NAME -o FILE");
    g_autofree char *path = session_output_path(output);
    const bool is_piped = g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout");
    return ask(argv[1], control_message_add_text(control_message_new("snapshot"), "output", path),
               &(struct answer_format){is_json, is_piped ? stderr : stdout});
}

const struct cli_command session_start_command = {
    .name = "session start",
    .arguments = "NAME|PID",
    .summary = "Start recording",
    .run = run_start,
};

const struct cli_command session_stop_command = {
    .name = "session stop",
    .arguments = "NAME|PID",
    .summary = "Stop recording; the program runs on, and can be started again",
    .run = run_stop,
};

const struct cli_command session_snapshot_command = {
    .name = "session snapshot",
    .arguments = "NAME|PID",
    .summary = "Write a trace of what is there, and go on",
    .run = run_snapshot,
};

const struct cli_command session_terminate_command = {
    .name = "session terminate",
    .arguments = "NAME|PID",
    .summary = "Write the trace and end the session",
    .run = run_terminate,
};

const struct cli_command session_status_command = {
    .name = "session status",
    .arguments = "NAME|PID",
    .summary = "Show the session's state and settings",
    .run = run_status,
};

const struct cli_command session_providers_command = {
    .name = "session providers",
    .arguments = "NAME|PID",
    .summary = "Show the traced processes and their statistics",
    .run = run_providers,
};

const struct cli_command session_categories_command = {
    .name = "session categories",
    .arguments = "NAME|PID",
    .summary = "Show the categories that can be recorded",
    .run = run_categories,
};
