#include "cli/browse/browse.h"

#include <errno.h>
#include <unistd.h>

#include "analysis/views/through.h"
#include "cli/browse/subjects.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/profile_input.h"
#include "cli/term/terminal.h"
#include "formats/input/trace_source.h"

#define SCREEN_PROGRAM "fxtprof-screen"

extern const struct cli_command browse_command;

struct browse_request {
    char *by, **through, **source_folders;
    gboolean raw, all_frames;
};

int become_screen_program(char **arguments, const char *instead)
{
    g_autofree char *path = helper_program_find(SCREEN_PROGRAM);
    g_autoptr(GPtrArray) all = g_ptr_array_new();

    if (!path)
        return cli_fail("this fxtprof has no screen, as " SCREEN_PROGRAM " is missing: install "
                        "libncurses-dev and build again, or %s",
                        instead);
    g_ptr_array_add(all, path);
    do
        g_ptr_array_add(all, *arguments);
    while (*arguments++);
    execv(path, (char **)all->pdata);
    return cli_fail("cannot run %s: %s", path, g_strerror(errno));
}

static int browse(const struct browse_request *request, int subject, const char *path,
                  screen_function *screen)
{
    struct profile *profile =
        cli_see_through(cli_load_profile(path, request->raw), request->through, THROUGH_FRAMES);

    if (!profile)
        return CLI_FAILURE;
    struct browser *browser = browser_new(path, request->source_folders, subject);
    browser_show(browser, request->all_frames ? profile : profile_see_through_libraries(profile),
                 NULL);
    const int status = screen(browser, NULL);
    browser_free(browser);
    return status;
}

static int run_request(const struct browse_request *request, int argc, char **argv, char **typed,
                       screen_function *screen)
{
    const int subject = request->by ? subject_parse(request->by, false) : -1;

    if (request->by && subject < 0)
        return CLI_MISUSE;
    if (!cli_is_terminal(stdout))
        return cli_misuse("browse needs a terminal; for a file or a pipe, use `fxtprof report`");
    if (!screen)
        return become_screen_program(typed, "use `fxtprof report`");
    g_autofree char *path = cli_trace_argument(argc, argv);
    return path ? browse(request, subject, path, screen) : CLI_MISUSE;
}

int browse_run(int argc, char **argv, screen_function *screen)
{
    g_auto(GStrv) typed = g_strdupv(argv);
    struct browse_request request = {0};
    const GOptionEntry options[] = {
        {"by", 'b', 0, G_OPTION_ARG_STRING, &request.by,
         "The view to start with: function, tree, cpu, lock, io, heap, summary or thread", "VIEW"},
        THROUGH_OPTION(request.through),
        ALL_FRAMES_OPTION(request.all_frames),
        RAW_OPTION(request.raw),
        SOURCE_DIR_OPTION(request.source_folders),
        {0},
    };
    const int status = cli_parse_options(&browse_command, options, &argc, argv)
                           ? run_request(&request, argc, argv, typed, screen)
                           : CLI_MISUSE;

    g_free(request.by);
    g_strfreev(request.through);
    g_strfreev(request.source_folders);
    return status;
}

static int run_browse(int argc, char **argv)
{
    return browse_run(argc, argv, NULL);
}

const struct cli_command browse_command = {
    .name = "browse",
    .arguments = "[TRACE]",
    .summary = "Browse the functions, call tree, samples, waits and heap in the terminal",
    .details =
        "The digits choose a view. From a row, u goes to its callers, d to its callees, t to\n"
        "its stacks and a to its source; q goes back. Press ? for all keys.\n",
    .run = run_browse,
};
