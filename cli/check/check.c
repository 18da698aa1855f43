/* fxtprof check: says what is wrong with a trace, and where. */
#include <inttypes.h>

#include "cli/check/examine.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/output.h"

enum { SHOWN_PER_KIND = 10 };

extern const struct cli_command check_command;

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Returns the number of problems. */
static uint64_t summarize(const struct findings *findings, const struct trace_counts *counts)
{
    uint64_t problems = findings_finish(findings);
    g_autofree char *verdict =
        problems ? g_strdup_printf("%" PRIu64 " problem%s", problems, plural(problems))
                 : g_strdup("ok");
    findings_print(
        findings,
        "%s: %" PRIu64 " record%s, %" PRIu64 " slice%s in %" PRIu64 " level%s, %" PRIu64 " flow%s",
        verdict, counts->records, plural(counts->records), counts->slices, plural(counts->slices),
        counts->levels, plural(counts->levels), counts->flows, plural(counts->flows));
    return problems;
}

/* Returns whether the check could be carried out. */
static bool check_trace(const char *path, struct findings *findings, uint64_t *problems)
{
    g_autoptr(GError) error = NULL;
    struct trace_counts counts;
    if (examine_trace(path, findings, &counts, &error))
        *problems = summarize(findings, &counts);
    else
        cli_fail_with(error);
    return !error;
}

static int run_check(int argc, char **argv)
{
    g_autofree char *output_path = NULL;
    gboolean show_all = FALSE;
    const GOptionEntry options[] = {
        {"all", 'a', 0, G_OPTION_ARG_NONE, &show_all,
         "Show every problem, not only the first 10 of each kind", NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path, "Write to this file", "FILE"},
        {0},
    };
    if (!cli_parse_options(&check_command, options, &argc, argv))
        return CLI_MISUSE;
    g_autofree char *path = cli_trace_argument(argc, argv);
    if (!path || cli_overwrites_input(output_path, path))
        return CLI_MISUSE;
    struct cli_text_output output;
    if (!cli_open_text_output(&output, output_path))
        return CLI_FAILURE;

    uint64_t problems = 0;
    struct findings *findings =
        findings_new(output.stream, path, show_all ? UINT64_MAX : SHOWN_PER_KIND);
    bool checked = check_trace(path, findings, &problems);
    findings_free(findings);
    int status = cli_close_text_output(&output, checked ? CLI_SUCCESS : CLI_FAILURE);
    return problems > 0 ? CLI_FAILURE : status;
}

const struct cli_command check_command = {
    .name = "check",
    .arguments = "[TRACE]",
    .summary = "Say what is wrong with a trace, and at which offset",
    .details = "Finds what Perfetto would refuse, drop or draw wrongly, and the losses that the\n"
               "trace admits. Exits 1 if it finds a problem. `fxtprof dump` shows the offsets.\n",
    .run = run_check,
};
