/* fxtprof cut: writes part of a trace, thinned and repaired so that Perfetto can open it. */
#include <inttypes.h>
#include <unistd.h>

#include "analysis/slices/profile_load.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "cli/cut/cut.h"
#include "cli/cut/draft.h"
#include "cli/cut/mend.h"
#include "cli/cut/rewrite.h"
#include "fxt/file/scratch.h"
#include "protocol/quantity.h"
#include "support/format_number.h"

struct cut_request {
    struct selection selection;
    uint64_t budget;
    const char *output;
};

static void say_what_was_kept(const struct cut_request *request, const struct cut_plan *plan)
{
    const struct budget *budget = &plan->budget;
    uint64_t kept = 0;
    for (int kind = 0; kind < BUDGET_KINDS; kind++)
        kept += budget->kept[kind];
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%" PRIu64 " of %" PRIu64 "%s events", kept, plan->events,
                    selection_is_partial(plan->selection) ? " selected" : "");
    bool lost_slices = budget->kept[BUDGET_SLICE] < budget->demand[BUDGET_SLICE];
    if (lost_slices && budget->threshold > INT64_MAX)
        g_string_append(line, "; the budget is too small even for the slices that never end");
    else if (lost_slices)
        g_string_append_printf(line, "; slices under %s gave way to the budget",
                               duration_text(budget->threshold).text);
    if (budget->kept[BUDGET_SCHEDULING] < budget->demand[BUDGET_SCHEDULING])
        g_string_append(line, "; scheduling stops early");
    cli_note("wrote %s: %s", strcmp(request->output, "-") ? request->output : "standard output",
             line->str);
    if (plan->selection->shortest_call > budget->threshold)
        cli_warn("so many calls match that those under %s come without their callees",
                 duration_text(plan->selection->shortest_call).text);
}

static int write_draft(struct cut_plan *plan, int fd, const char *name)
{
    g_autoptr(GError) error = NULL;
    struct fxt_writer *writer = fxt_writer_new(fd);
    bool read = rewrite_trace(plan, writer, &error);
    int written = fxt_writer_close(writer);
    if (!read)
        return cli_fail_with(error);
    return written < 0 ? cli_fail_to_write(name, -written) : CLI_SUCCESS;
}

static int deliver_mended(const struct cut_request *request, int draft, int output)
{
    g_autoptr(GError) error = NULL;
    struct mended mended;
    int written = mend_trace(draft, &mended, &error)
                      ? draft_deliver(mended.fd < 0 ? draft : mended.fd, output, draft == output)
                      : 0;
    if (mended.fd >= 0)
        close(mended.fd);
    if (error)
        return cli_fail_with(error);
    if (written < 0)
        return cli_fail_to_write(request->output, -written);
    if (mended.fd >= 0)
        cli_warn("records that Perfetto would reject or misread: %" PRIu64 " left out, %" PRIu64
                 " repaired",
                 mended.dropped, mended.changed);
    if (mended.has_faults)
        cli_warn("not everything could be repaired; `fxtprof check` lists the rest");
    return CLI_SUCCESS;
}

static int write_plan(const struct cut_request *request, struct cut_plan *plan, int output)
{
    g_autoptr(GError) error = NULL;
    int draft = draft_open(output, &error);
    if (draft < 0)
        return cli_fail_with(error);
    int status = write_draft(plan, draft, draft == output ? request->output : scratch_folder());
    if (status == CLI_SUCCESS)
        status = deliver_mended(request, draft, output);
    if (draft != output)
        close(draft);
    return status;
}

/* A trace whose profile cannot be read can still be cut; pattern_option_check then warns. */
static void learn_modules(struct pattern_option *functions, const char *path)
{
    if (!functions || !pattern_option_needs_profile(functions))
        return;
    struct profile *profile = profile_load(path, NULL, NULL);
    pattern_option_learn_modules(functions, profile);
    profile_free(profile);
}

static bool check_patterns(const struct selection *selection)
{
    return pattern_option_check(selection->threads) && pattern_option_check(selection->processes) &&
           pattern_option_check(selection->functions);
}

static int cut_file(struct cut_request *request, const char *path)
{
    g_autoptr(GError) error = NULL;
    struct fxt_reader *reader = cli_open_trace(path);
    if (!reader)
        return CLI_FAILURE;
    learn_modules(request->selection.functions, path);
    struct fxt_output *output = fxt_output_open(request->output, &error);
    struct cut_plan *plan = cut_plan_new(&request->selection, path);
    bool planned = output && cut_plan_make(plan, reader, request->budget, &error);
    cli_close_trace(reader);

    int status;
    if (!planned)
        status = cli_fail_with(error);
    else if (!check_patterns(&request->selection))
        status = CLI_FAILURE;
    else if (plan->events == 0 && selection_is_partial(&request->selection))
        status = cli_fail("no event is selected, so nothing was written");
    else
        status = write_plan(request, plan, fxt_output_fd(output));
    if (status != CLI_SUCCESS)
        fxt_output_discard(output);
    else if (fxt_output_commit(output, &error))
        say_what_was_kept(request, plan);
    else
        status = cli_fail_with(error);
    cut_plan_free(plan);
    return status;
}

static int copy_trace(const char *path, int fd)
{
    g_autoptr(GError) damage = NULL;
    struct fxt_reader *reader = cli_open_trace(path);
    if (!reader)
        return CLI_FAILURE;
    struct fxt_writer *writer = fxt_writer_new(fd);
    for (const struct fxt_record *record; (record = fxt_reader_next(reader, &damage));)
        fxt_write(writer, record);
    cli_close_trace(reader);
    if (damage)
        cli_warn("%s; keeping what comes before", damage->message);
    int written = fxt_writer_close(writer);
    return written < 0 ? cli_fail_to_write(g_get_tmp_dir(), -written) : CLI_SUCCESS;
}

/* A pipe can be read only once, so it is first copied to an unlinked temporary file. */
static int cut_pipe(struct cut_request *request, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *name = NULL;
    int fd = g_file_open_tmp("fxtprof-XXXXXX", &name, &error);
    if (fd < 0)
        return cli_fail_with(error);
    unlink(name);
    g_autofree char *copy = path_of_descriptor(fd);
    int status = copy_trace(path, fd);
    if (status == CLI_SUCCESS)
        status = cut_file(request, copy);
    close(fd);
    return status;
}

static char *default_output(const char *input)
{
    if (strcmp(input, "-") == 0)
        return g_strdup("-");
    g_autofree char *name = g_path_get_basename(input);
    char *extension = g_strrstr(name, ".fxt");
    if (extension)
        *extension = '\0';
    return g_strconcat(name, "-cut.fxt", NULL);
}

static int cut_trace(struct cut_request *request, int argc, char **argv)
{
    g_autofree char *path = cli_trace_argument(argc, argv);
    if (!path)
        return CLI_MISUSE;
    g_autofree char *output = request->output ? g_strdup(request->output) : default_output(path);
    if (cli_overwrites_input(output, path))
        return CLI_MISUSE;
    if (strcmp(output, "-") == 0 && isatty(STDOUT_FILENO))
        return cli_misuse("a trace is not for a terminal; name a file with -o");
    struct cut_request settled = *request;
    settled.output = output;
    selection_init(&settled.selection);
    int status = can_be_reread(path) ? cut_file(&settled, path) : cut_pipe(&settled, path);
    selection_clear(&settled.selection);
    return status;
}

static bool parse_time(const char *flag, const char *text, uint64_t *time)
{
    if (!text || quantity_parse_duration(text, time))
        return true;
    cli_misuse("%s takes a time such as 1.5s or 20ms, not '%s'", flag, text);
    return false;
}

bool parse_budget(const char *text, uint64_t *budget)
{
    *budget = UINT64_MAX;
    if (g_ascii_strcasecmp(text, "all") == 0 || (quantity_parse_count(text, budget) && *budget > 0))
        return true;
    cli_misuse("--budget takes a number of events such as 500k, or all, not '%s'", text);
    return false;
}

static int run_cut(int argc, char **argv)
{
    g_autofree char *output = NULL, *from = NULL, *to = NULL, *budget = NULL;
    g_auto(GStrv) thread_values = NULL, process_values = NULL, function_values = NULL;
    gboolean absolute = FALSE;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write to this file (for NAME.fxt, NAME-cut.fxt here)", "FILE"},
        {"from", 0, 0, G_OPTION_ARG_STRING, &from, "Start this long after the first event", "TIME"},
        {"to", 0, 0, G_OPTION_ARG_STRING, &to, "End this long after the first event", "TIME"},
        {"absolute", 0, 0, G_OPTION_ARG_NONE, &absolute,
         "Read those times on the trace's own clock, as dump prints them", NULL},
        {"thread", 't', 0, G_OPTION_ARG_STRING_ARRAY, &thread_values,
         "Keep these threads, by id or name", "PATTERNS"},
        {"process", 'p', 0, G_OPTION_ARG_STRING_ARRAY, &process_values,
         "Keep these processes, by id or name", "PATTERNS"},
        {"function", 'f', 0, G_OPTION_ARG_STRING_ARRAY, &function_values,
         "Keep the calls of these functions, with all that happens inside them", "PATTERNS"},
        {"budget", 'b', 0, G_OPTION_ARG_STRING, &budget,
         "Keep at most this many events, or all; the shortest slices go first (" DEFAULT_BUDGET ")",
         "N"},
        {0},
    };
    if (!cli_parse_options(&cut_command, options, &argc, argv))
        return CLI_MISUSE;
    g_autoptr(PatternOption) threads =
        pattern_option_new("--thread", (const char *const *)thread_values);
    g_autoptr(PatternOption) processes =
        pattern_option_new("--process", (const char *const *)process_values);
    g_autoptr(PatternOption) functions =
        pattern_option_new("--function", (const char *const *)function_values);
    struct cut_request request = {.selection = {.to = UINT64_MAX,
                                                .absolute = absolute,
                                                .threads = threads,
                                                .processes = processes,
                                                .functions = functions},
                                  .output = output};
    if (!parse_time("--from", from, &request.selection.from) ||
        !parse_time("--to", to, &request.selection.to) ||
        !parse_budget(budget ? budget : DEFAULT_BUDGET, &request.budget))
        return CLI_MISUSE;
    if (request.selection.from >= request.selection.to)
        return cli_misuse("--to must be later than --from");
    return cut_trace(&request, argc, argv);
}

const struct cli_command cut_command = {
    .name = "cut",
    .arguments = "[TRACE]",
    .summary = "Write part of a trace, or repair one, so that Perfetto opens it",
    .details = "The options that take PATTERNS may be repeated. Slices are clipped to the\n"
               "time range. The exact profile stays only if nothing but the budget was applied;\n"
               "otherwise it has just the selected samples.\n"
               "\n" PATTERNS_HELP,
    .run = run_cut,
};
