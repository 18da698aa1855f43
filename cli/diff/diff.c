/* fxtprof diff: what changed between two runs, and whether it is too much. */
#include "cli/diff/diff.h"

#include <math.h>

#include "analysis/views/through.h"
#include "cli/common/command.h"
#include "cli/common/output.h"
#include "cli/common/profile_input.h"
#include "cli/report/row_filter.h"
#include "cli/table/table_options.h"
#include "protocol/quantity.h"

extern const struct cli_command diff_command;

enum { TEXT_ROWS = 10 };

struct diff_request {
    char *fail_above, *on, *format, *output, **ignore_below, **through;
    int top;
    gboolean raw, all_frames;
    struct row_filter filter;
    double limit_percent;
    struct floors floors;
    bool judged[MEASURE_COUNT];
};

/* A function's location in either run counts for both, so that one that has moved to another file
 * does not appear to have come or gone. The result borrows its elements from `all`. */
static GPtrArray *filter_functions(const struct diff *diff, const struct row_filter *filter,
                                   const GPtrArray *all)
{
    GPtrArray *kept = g_ptr_array_new();
    for (unsigned i = 0; i < all->len; i++) {
        const struct compared_function *function = all->pdata[i];
        unsigned flags = row_filter_test_name(filter, function->name);
        for (enum side side = BEFORE; side <= AFTER; side++)
            for (const GSList *symbol = function->symbols[side]; symbol; symbol = symbol->next)
                flags |= row_filter_test_location(filter, diff->profiles[side], symbol->data);
        if (row_filter_keeps(filter, flags))
            g_ptr_array_add(kept, all->pdata[i]);
    }
    return kept;
}

static int show_and_judge(struct diff *diff, const struct diff_request *request,
                          enum table_format format)
{
    g_autoptr(GPtrArray) all = compare_profiles(diff->profiles[BEFORE], diff->profiles[AFTER]);
    g_autoptr(GPtrArray) kept = filter_functions(diff, &request->filter, all);
    if (!row_filter_check(&request->filter))
        return CLI_FAILURE;
    diff->functions = kept;
    diff->total = compared_total(kept, diff->profiles[BEFORE], diff->profiles[AFTER]);
    diff->noise =
        noise_of(diff->profiles[BEFORE], diff->profiles[AFTER], &diff->total, request->floors);

    struct cli_text_output output;
    if (!cli_open_text_output(&output, request->output))
        return CLI_FAILURE;
    unsigned top = rows_wanted(request->top, format, TEXT_ROWS);
    if (format == TABLE_TEXT)
        diff_print_text(diff, top, output.stream);
    else
        diff_print_data(diff, format, top, output.stream);
    fflush(output.stream); /* before the verdict, on standard error */
    int status = cli_close_text_output(&output, CLI_SUCCESS);
    for (enum measure_id measure = 0; request->fail_above && measure < MEASURE_COUNT; measure++) {
        const bool is_asked = request->on && *request->on ? request->judged[measure]
                                                          : measure == diff_default_measure(diff);
        if (is_asked && !diff_passes(diff, measure, request->limit_percent))
            status = CLI_FAILURE;
    }
    return status;
}

static bool parse_limit(struct diff_request *request)
{
    if (!request->fail_above) {
        if (request->on)
            cli_misuse("--on needs --fail-above, such as --fail-above 10%%");
        return !request->on;
    }
    char *end;
    request->limit_percent = g_ascii_strtod(request->fail_above, &end);
    const char *unit = end + strspn(end, " ");
    if (end == request->fail_above || (*unit && strcmp(unit, "%") != 0) ||
        !isfinite(request->limit_percent) || request->limit_percent < 0) {
        cli_misuse("--fail-above accepts a percentage such as 10%%, not '%s'", request->fail_above);
        return false;
    }
    g_auto(GStrv) names = g_strsplit(request->on ? request->on : "", ",", -1);
    for (char **name = names; *name; name++) {
        int measure = g_ascii_strcasecmp(g_strstrip(*name), "live") == 0
                          ? MEASURE_LEAKED
                          : cli_parse_choice("--on", *name, MEASURE_NAMES);
        if (measure < 0)
            return false;
        request->judged[measure] = true;
    }
    return true;
}

/* "64k" is a count of 64,000, which applies to bytes too unless a size such as "64KiB" is given. */
static bool parse_floors(struct diff_request *request)
{
    request->floors.bytes = UINT64_MAX;
    for (char **text = request->ignore_below; text && *text; text++) {
        if (!quantity_parse_count(*text, &request->floors.count) &&
            !quantity_parse_bytes(*text, &request->floors.bytes) &&
            !quantity_parse_duration(*text, &request->floors.ns)) {
            cli_misuse("--ignore-below accepts a count or a size, such as 100 or 64KiB, or a time "
                       "such as 5ms, not '%s'",
                       *text);
            return false;
        }
    }
    if (request->floors.bytes == UINT64_MAX)
        request->floors.bytes = request->floors.count;
    return true;
}

static struct profile *load(const struct diff_request *request, const char *path, int format)
{
    struct profile *profile =
        cli_see_through(cli_load_profile(path, request->raw), request->through, THROUGH_FRAMES);

    return profile && format == TABLE_TEXT && !request->all_frames
               ? profile_see_through_libraries(profile)
               : profile;
}

static int run_request(struct diff_request *request, int argc, char **argv)
{
    int format = table_parse_format(request->format);
    if (format < 0 || !count_option_is_valid("--top", request->top) || !parse_limit(request) ||
        !parse_floors(request))
        return CLI_MISUSE;
    if (argc != 3)
        return cli_misuse("diff takes two traces: fxtprof diff BEFORE AFTER");
    if (cli_overwrites_input(request->output, argv[1]) ||
        cli_overwrites_input(request->output, argv[2]))
        return CLI_MISUSE;

    struct diff diff = {.paths = {argv[1], argv[2]}};
    int status = CLI_FAILURE;
    if ((diff.profiles[BEFORE] = load(request, argv[1], format)) &&
        (diff.profiles[AFTER] = load(request, argv[2], format)))
        status = show_and_judge(&diff, request, (enum table_format)format);
    profile_free(diff.profiles[BEFORE]);
    profile_free(diff.profiles[AFTER]);
    return status;
}

static int run_diff(int argc, char **argv)
{
    struct diff_request request = {.top = COUNT_NOT_GIVEN};
    const GOptionEntry options[] = {
        {"fail-above", 0, 0, G_OPTION_ARG_STRING, &request.fail_above,
         "Exit with 1 if the run or a function grew by more than this, such as 10%", "PERCENT"},
        {"on", 0, 0, G_OPTION_ARG_STRING, &request.on,
         "What --fail-above judges: any of time (default), calls, allocations, bytes, peak, "
         "leaked, "
         "live (the same, for snapshots), mmap, resident and cpu (default without calls)",
         "LIST"},
        {"ignore-below", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request.ignore_below,
         "Ignore a change of fewer calls, allocations or bytes than this, such as 100 or 64KiB, "
         "or of less time, such as 5ms; may be repeated",
         "COUNT"},
        TOP_OPTION(request.top, "10 of each kind"),
        ROW_FILTER_OPTIONS(request.filter),
        THROUGH_OPTION(request.through),
        ALL_FRAMES_OPTION(request.all_frames),
        RAW_OPTION(request.raw),
        TABLE_OUTPUT_OPTIONS(request.format, request.output),
        {0},
    };
    int status = CLI_MISUSE;
    if (cli_parse_options(&diff_command, options, &argc, argv)) {
        row_filter_parse(&request.filter);
        status = run_request(&request, argc, argv);
    }
    g_free(request.fail_above);
    g_free(request.on);
    g_strfreev(request.through);
    g_strfreev(request.ignore_below);
    g_free(request.format);
    g_free(request.output);
    row_filter_clear(&request.filter);
    return status;
}

const struct cli_command diff_command = {
    .name = "diff",
    .arguments = "BEFORE AFTER",
    .summary = "Show what got slower, was called more, or leaked more between two traces",
    .details =
        "Time is self time without the hooks' cost and without preemption. A change that the\n"
        "machine or sampling can explain is noise, and is left out. Counts and bytes are exact.\n"
        "Between two snapshots of a server, live is the growth of its heap.\n"
        "  fxtprof diff main.fxt branch.fxt --fail-above 10% --on time,calls,allocations\n"
        "  fxtprof diff main.fxt branch.fxt --fail-above 10% --on peak,leaked --ignore-below 4KiB\n"
        "  fxtprof diff early.fxt late.fxt --fail-above 5% --on live,mmap\n"
        "\n" PATTERNS_HELP,
    .run = run_diff,
};
