/* fxtprof open: serves one trace on loopback and points the Perfetto UI at it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/open/file_server.h"
#include "cli/term/terminal.h"

#define HOSTED_UI "https://ui.perfetto.dev"

enum {
    HOSTED_UI_PORT = 9001, /* its content security policy allows no other */
    MAX_PORT = 65535,
    COMFORTABLE_BYTES = 350 << 20, /* about 11 million slices */
};

extern const struct cli_command open_command;

struct open_request {
    char *ui;
    int port;
    gboolean no_browser, keep_serving;
};

/* Returns the origin as a browser writes it: scheme, host, and port unless that is the default.
 * Returns NULL unless the URL is http or https. */
static char *origin_of(const char *url)
{
    enum { SCHEME = 1, HOST, PORT };
    g_autofree char *lower = g_ascii_strdown(url, -1);
    g_auto(GStrv) parts = g_regex_split_simple(
        "^(https?)://(?:[^/?#@]*@)?([^][/?#@:\\s]+|\\[[0-9a-f:.]+])(?::([0-9]{0,5}))?(?:[/?#].*)?$",
        lower, 0, 0);
    if (g_strv_length(parts) <= PORT)
        return NULL;
    const unsigned long port = strtoul(parts[PORT], NULL, 10);
    if (!*parts[PORT] || port == (strcmp(parts[SCHEME], "https") == 0 ? 443 : 80))
        return g_strdup_printf("%s://%s", parts[SCHEME], parts[HOST]);
    return port > UINT16_MAX ? NULL
                             : g_strdup_printf("%s://%s:%lu", parts[SCHEME], parts[HOST], port);
}

static void note_refusal(void *context, enum fxt_problem problem, uint64_t offset G_GNUC_UNUSED,
                         const char *description G_GNUC_UNUSED)
{
    *(bool *)context |= problem == FXT_PROBLEM_NO_MAGIC || problem == FXT_PROBLEM_ZERO_WORDS;
}

/* Looks only at the start, so that a large trace opens at once. */
static bool opens_in_perfetto(const char *path, off_t size)
{
    enum { EXAMINED_RECORDS = 10000 };
    g_autoptr(GError) error = NULL;
    struct fxt_reader *reader = fxt_reader_open(path, &error);
    if (!reader) {
        cli_fail_with(error);
        return false;
    }
    bool refused = fxt_reader_storage(reader).swapped;
    fxt_reader_on_problem(reader, note_refusal, &refused);
    for (int count = 0; count < EXAMINED_RECORDS && fxt_reader_next(reader, NULL);)
        count++;
    fxt_reader_close(reader);
    if (refused)
        cli_fail("Perfetto would refuse %s as it is; `fxtprof cut` repairs it", path);
    else if (size > COMFORTABLE_BYTES)
        cli_warn("%s may be too large for a browser; `fxtprof cut` makes it smaller", path);
    return !refused;
}

static bool has_value(const char *variable)
{
    const char *value = g_getenv(variable);
    return value && *value;
}

/* BROWSER is a list of commands parted by colons, with %s for the URL or the URL at the end. */
static bool start_browser(const char *url)
{
    bool has_desktop = has_value("DISPLAY") || has_value("WAYLAND_DISPLAY");
    const char *list = has_value("BROWSER") ? g_getenv("BROWSER") : has_desktop ? "xdg-open" : "";
    g_auto(GStrv) commands = g_strsplit(list, ":", -1);
    g_autofree char *quoted = g_shell_quote(url);
    for (char **command = commands; *command; command++) {
        g_autoptr(GString) line = g_string_new(*command);
        if (g_string_replace(line, "%s", quoted, 0) == 0)
            g_string_append_printf(line, " %s", quoted);
        if (**command && g_spawn_command_line_async(line->str, NULL))
            return true;
    }
    return false;
}

static void announce(const struct open_request *request, const char *origin, const char *path,
                     const struct file_server *server)
{
    const unsigned port = file_server_port(server);
    /* The hosted UI reaches any other port only through one that is forwarded to it. */
    const unsigned browser_port = strcmp(origin, HOSTED_UI) == 0 ? HOSTED_UI_PORT : port;
    g_autofree char *base = g_strndup(request->ui, strcspn(request->ui, "#"));
    bool has_path = strpbrk(strstr(base, "//") + 2, "/?") != NULL;
    g_autofree char *url =
        g_strdup_printf("%s%s#!/?url=http://127.0.0.1:%u%s", base, has_path ? "" : "/",
                        browser_port, file_server_target(server));
    g_autofree char *printable = cli_printable(url);
    puts(printable);
    fflush(stdout);
    if (browser_port != port || request->no_browser || !start_browser(url)) {
        if (browser_port != port)
            cli_note("the hosted UI loads only from port %u, so first run this where the browser "
                     "is, and then open that address:",
                     browser_port);
        else
            cli_note(
                "open that address in a browser; if it is on another machine, first run there:");
        cli_note("  ssh -N -L %u:127.0.0.1:%u %s@%s", browser_port, port, g_get_user_name(),
                 g_get_host_name());
    }
    cli_note("if the page cannot load the trace, allow %s to reach the local network or", origin);
    cli_note("this device in the browser's site settings and reload, or drag %s into the page",
             path);
    cli_note(request->keep_serving ? "serving the trace; Ctrl-C stops"
                                   : "waiting for the browser to fetch the trace, after which the "
                                     "address expires; Ctrl-C stops");
}

static int serve(const struct open_request *request, const char *origin, const char *path, int file)
{
    struct file_server *server;
    int failure = file_server_start(&server, (unsigned)request->port, origin, path, file);
    if (failure)
        return cli_fail("cannot listen on 127.0.0.1:%d: %s%s", request->port, g_strerror(failure),
                        failure == EADDRINUSE ? "; is another `fxtprof open` or a trace_processor "
                                                "running? With --ui, --port may help"
                                              : "");
    announce(request, origin, path, server);
    failure = file_server_run(server, request->keep_serving);
    file_server_stop(server);
    return failure ? cli_fail("cannot serve %s: %s", path, g_strerror(failure)) : CLI_SUCCESS;
}

static int open_trace(const struct open_request *request, const char *path)
{
    g_autofree char *origin = origin_of(request->ui);
    if (!origin)
        return cli_misuse("--ui takes an http or https address, not '%s'", request->ui);
    if (request->port < 0 || request->port > MAX_PORT)
        return cli_misuse("--port takes a number from 0 to %d", MAX_PORT);
    if (strcmp(path, "-") == 0)
        return cli_misuse("open needs a file, not standard input");

    struct stat status;
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return cli_fail("cannot read %s: %s", path, g_strerror(errno));
    int result = CLI_FAILURE;
    if (fstat(file, &status) < 0 || !S_ISREG(status.st_mode))
        cli_fail("cannot serve %s: it is not a regular file", path);
    else if (opens_in_perfetto(path, status.st_size))
        result = serve(request, origin, path, file);
    close(file);
    return result;
}

static int run_open(int argc, char **argv)
{
    g_autofree char *ui = NULL;
    struct open_request request = {.port = HOSTED_UI_PORT};
    const GOptionEntry options[] = {
        {"ui", 0, 0, G_OPTION_ARG_STRING, &ui, "The Perfetto UI to use (" HOSTED_UI ")", "URL"},
        {"port", 'p', 0, G_OPTION_ARG_INT, &request.port,
         "Listen on this port, or any free one for 0 (9001, which the hosted UI requires)", "N"},
        {"no-browser", 'n', 0, G_OPTION_ARG_NONE, &request.no_browser,
         "Only print the address and the ssh line", NULL},
        {"keep-serving", 'k', 0, G_OPTION_ARG_NONE, &request.keep_serving,
         "Do not exit once the trace has been fetched", NULL},
        {0},
    };
    if (!cli_parse_options(&open_command, options, &argc, argv))
        return CLI_MISUSE;
    g_autofree char *path = cli_trace_argument(argc, argv);
    if (!path)
        return CLI_MISUSE;
    if (!ui)
        ui = g_strdup(HOSTED_UI);
    request.ui = ui;
    return open_trace(&request, path);
}

const struct cli_command open_command = {
    .name = "open",
    .arguments = "[TRACE]",
    .summary = "Show a trace in the Perfetto UI",
    .details = "The file is served on 127.0.0.1 only, and is not uploaded: the UI runs in your\n"
               "browser. BROWSER names the browser to start.\n",
    .run = run_open,
};
