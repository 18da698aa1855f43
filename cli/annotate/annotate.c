/* fxtprof annotate: a function's source, with each line's samples, allocations and waits. */
#include "cli/annotate/listing.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "cli/common/patterns.h"
#include "cli/common/profile_input.h"
#include "cli/report/report_header.h"
#include "cli/report/sample_notes.h"
#include "cli/table/table_options.h"
#include "cli/term/text.h"
#include "support/format_number.h"

extern const struct cli_command annotate_command;

enum { FUNCTIONS_SHOWN = 5, CONTEXT_LINES = 20 };

struct annotate_request {
    char *function, *output, **source_folders, **through;
    int top, context;
};

/* Returns NULL after printing why there are none. */
static GPtrArray *find_costs(const struct profile *profile, const char *list)
{
    g_autoptr(PatternOption) option =
        pattern_option_new("--function", (const char *[]){list, NULL});
    bool found = false;
    g_autofree bool *chosen = pattern_option_match_rows(option, profile, profile->frames, &found);

    g_free(pattern_option_match_rows(option, profile, profile->functions, &found));
    if (!pattern_option_check(option))
        return NULL;
    if (!found) {
        suggest_function(profile, profile->frames, list);
        return NULL;
    }
    g_autoptr(GPtrArray) functions = line_costs_of(profile, chosen);
    if (functions->len > 0)
        return g_steal_pointer(&functions);
    cli_fail("no sample, allocation or wait was found in '%s'", list);
    return NULL;
}

static void print_legend(const struct profile *profile, unsigned left_out, FILE *stream)
{
    fputc('\n', stream);
    if (left_out)
        text_paragraph(stream, CLI_DIM, NULL, "… and %s; --top 0 shows all",
                       counted(left_out, "more function").text);
    text_paragraph(
        stream, CLI_DIM, NULL,
        "Shares are of all samples. A line's callees include inlined ones and the kernel. "
        "Its allocations%s and waits include its callees'.",
        profile->run.heap_sample_bytes ? ", which are estimates," : "");
    if (profile->samples->len > 0)
        sample_notes_print(profile, stream);
    else
        text_paragraph(stream, CLI_DIM, NULL, NO_SAMPLES);
}

static int annotate(const struct profile *profile, const struct annotate_request *request)
{
    g_autoptr(GPtrArray) functions = find_costs(profile, request->function);
    struct cli_text_output output;

    if (!functions || !cli_open_text_output(&output, request->output))
        return CLI_FAILURE;
    struct listing_options options = {output.stream, request->source_folders,
                                      (unsigned)request->context, profile_sample_count(profile),
                                      .recorded_ns = profile->run.wall_clock[0].realtime_ns};

    const unsigned top = rows_wanted(request->top, TABLE_TEXT, FUNCTIONS_SHOWN);
    const unsigned shown = top ? MIN(top, functions->len) : functions->len;
    bool has_source = false;
    report_header_print_caveats(profile, output.stream);
    for (unsigned i = 0; i < shown && !ferror(output.stream); i++)
        has_source |= listing_print(functions->pdata[i], &options);
    print_legend(profile, functions->len - shown, output.stream);
    fflush(output.stream); /* before the failure, on standard error */
    const int status = cli_close_text_output(&output, CLI_SUCCESS);
    return has_source ? status : cli_fail("found no source for '%s'", request->function);
}

static int run_request(const struct annotate_request *request, int argc, char **argv)
{
    if (!request->function)
        return cli_misuse("annotate needs --function; `fxtprof report --by cpu` lists the busiest");
    if (!count_option_is_valid("--top", request->top))
        return CLI_MISUSE;
    if (request->context < 0)
        return cli_misuse("--context takes a number of lines, not %d", request->context);
    g_autofree char *path = cli_trace_argument(argc, argv);
    if (!path || cli_overwrites_input(request->output, path))
        return CLI_MISUSE;
    struct profile *profile =
        cli_see_through(cli_load_profile(path, false), request->through, THROUGH_FRAMES);
    const int status = profile ? annotate(profile, request) : CLI_FAILURE;
    profile_free(profile);
    return status;
}

static int run_annotate(int argc, char **argv)
{
    struct annotate_request request = {.top = COUNT_NOT_GIVEN, .context = CONTEXT_LINES};
    const GOptionEntry options[] = {
        {"function", 0, 0, G_OPTION_ARG_STRING, &request.function, "Show these functions",
         "PATTERNS"},
        SOURCE_DIR_OPTION(request.source_folders),
        {"context", 'C', 0, G_OPTION_ARG_INT, &request.context,
         "Of a stretch without figures, show this many lines at each end (default: 20)", "N"},
        {"top", 'n', 0, G_OPTION_ARG_INT, &request.top,
         "Show this many functions; 0 is all (default: the 5 busiest)", "N"},
        THROUGH_OPTION(request.through),
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request.output, "Write to this file", "FILE"},
        {0},
    };
    const int status = cli_parse_options(&annotate_command, options, &argc, argv)
                           ? run_request(&request, argc, argv)
                           : CLI_MISUSE;
    g_free(request.function);
    g_free(request.output);
    g_strfreev(request.source_folders);
    g_strfreev(request.through);
    return status;
}

const struct cli_command annotate_command = {
    .name = "annotate",
    .arguments = "[TRACE] --function PATTERNS",
    .summary = "Show a function's source with each line's samples, allocations and waits",
    .details = "The program must have been built with -g.\n"
               "\n" PATTERNS_HELP "\n"
               "Examples:\n"
               "  fxtprof annotate --function parse_line\n"
               "  fxtprof annotate --function 'Cache::*' --through 'std::*' --source-dir ~/app\n",
    .run = run_annotate,
};
