/* fxtprof diff: what changed between two runs, and whether it is too much. */
#include <math.h>

#include "analysis/views/comparison.h"
#include "analysis/views/cpu_usage.h"
#include "cli/common/command.h"
#include "cli/common/output.h"
#include "cli/common/profile_input.h"
#include "cli/report/report_header.h"
#include "cli/report/row_filter.h"
#include "cli/table/table_options.h"
#include "cli/term/text.h"
#include "protocol/quantity.h"
#include "support/format_number.h"

extern const struct cli_command diff_command;

enum { TEXT_ROWS = 10, FINDINGS_NAMED = 10 };

static const char *const MEASURE_NAMES[] = {"time", "calls",  "allocations", "bytes",
                                            "peak", "leaked", "cpu",         NULL};

static const struct measure {
    const char *headings[2]; /* of those that grew, and those that shrank */
    enum column_type type;
    struct number_text (*text)(uint64_t value);
    const char *keys[3];
} MEASURES[MEASURE_COUNT] = {
    {{"Slower", "Faster"},
     COLUMN_DURATION,
     duration_text,
     {"self_ns_before", "self_ns_after", "self_change_percent"}},
    {{"Called more", "Called less"},
     COLUMN_COUNT,
     count_text,
     {"calls_before", "calls_after", "calls_change_percent"}},
    {{"Allocated more often", "Allocated less often"},
     COLUMN_COUNT,
     count_text,
     {"allocations_before", "allocations_after", "allocations_change_percent"}},
    {{"Allocated more bytes", "Allocated fewer bytes"},
     COLUMN_BYTES,
     bytes_text,
     {"bytes_before", "bytes_after", "bytes_change_percent"}},
    {{"Held more at the peak", "Held less at the peak"},
     COLUMN_BYTES,
     bytes_text,
     {"peak_bytes_before", "peak_bytes_after", "peak_change_percent"}},
    {{"Leaked more", "Leaked less"},
     COLUMN_BYTES,
     bytes_text,
     {"leaked_bytes_before", "leaked_bytes_after", "leaked_change_percent"}},
    {{"More CPU time", "Less CPU time"},
     COLUMN_DURATION,
     duration_text,
     {"cpu_ns_before", "cpu_ns_after", "cpu_change_percent"}},
};

struct diff_request {
    char *fail_above, *on, *ignore_below, *format, *output, **through;
    int top;
    gboolean raw;
    struct row_filter filter;
    double limit_percent;
    uint64_t least_count;
    bool judged[MEASURE_COUNT];
};

struct diff {
    const char *paths[2];
    struct profile *profiles[2];
    GPtrArray *functions;
    struct compared_function total;
    uint64_t least_count;
};

/* Returns the path of a trace that has no samples, or NULL. */
static const char *without_samples(const struct diff *diff)
{
    for (enum side side = BEFORE; side <= AFTER; side++)
        if (diff->profiles[side]->samples->len == 0)
            return diff->paths[side];
    return NULL;
}

/* The first trace decides, so that a second one that has lost its hooks is noticed. */
static enum measure_id default_measure(const struct diff *diff)
{
    return profile_prefers_samples(diff->profiles[BEFORE]) ? MEASURE_CPU : MEASURE_TIME;
}

static bool is_noise(const struct diff *diff, const struct compared_function *function,
                     enum measure_id measure)
{
    return change_is_noise(function, &diff->total, measure, diff->least_count);
}

static int by_largest_change(gconstpointer left, gconstpointer right, gpointer measure)
{
    const struct compared_function *a = *(void *const *)left, *b = *(void *const *)right;
    uint64_t of_a = compared_distance(a, GPOINTER_TO_UINT(measure));
    uint64_t of_b = compared_distance(b, GPOINTER_TO_UINT(measure));
    return of_a != of_b ? (of_a < of_b ? 1 : -1) : strcmp(a->label, b->label);
}

static void sort_by_change(const struct diff *diff, enum measure_id measure)
{
    g_ptr_array_sort_with_data(diff->functions, by_largest_change, GUINT_TO_POINTER(measure));
}

/* Returns a text such as "1.00 ms → 2.00 ms (+100.0%)". The caller frees it. */
static char *change_text(const struct compared_function *function, enum measure_id measure)
{
    double change = compared_change(function, measure);
    g_autofree char *percent = isinf(change) ? g_strdup("new") : g_strdup_printf("%+.1f%%", change);
    return g_strdup_printf("%s → %s (%s)",
                           MEASURES[measure].text(function->values[measure][BEFORE]).text,
                           MEASURES[measure].text(function->values[measure][AFTER]).text, percent);
}

/* Prints the functions that grew, or those that shrank. Returns whether there were any. */
static bool print_changes(const struct diff *diff, enum measure_id measure, bool shrank,
                          unsigned top, FILE *stream)
{
    enum column_type type = MEASURES[measure].type;
    const struct column columns[] = {
        {NULL, "function", COLUMN_TEXT, 5, 0}, {NULL, "before", type, 1, 0},
        {NULL, "after", type, 2, 0},           {NULL, "by", type, 3, 1},
        {NULL, "change", COLUMN_CHANGE, 4, 0},
    };
    struct table *table = table_new(columns, G_N_ELEMENTS(columns));
    for (unsigned i = 0; i < diff->functions->len; i++) {
        const struct compared_function *function = diff->functions->pdata[i];
        const uint64_t *values = function->values[measure];
        if ((values[AFTER] < values[BEFORE]) != shrank || is_noise(diff, function, measure))
            continue;
        union cell cells[] = {{.text = function->label},
                              {values[BEFORE]},
                              {values[AFTER]},
                              {compared_distance(function, measure)},
                              {.real = compared_change(function, measure)}};
        table_add(table, cells)->tag = function->muted ? "muted" : NULL;
    }
    bool any = table->rows->len > 0;
    if (any)
        text_heading(stream, MEASURES[measure].headings[shrank]);
    table_keep_first(table, top);
    table_print_text(table, stream);
    table_free(table);
    return any;
}

static void print_text(const struct diff *diff, unsigned top, FILE *stream)
{
    static const char *const labels[] = {"Time", "Calls",  "Allocs", "Bytes",
                                         "Peak", "Leaked", "CPU"};
    const enum measure_id end = without_samples(diff) ? MEASURE_CPU : MEASURE_COUNT;
    for (enum side side = BEFORE; side <= AFTER; side++) {
        const struct profile_run *run = &diff->profiles[side]->run;
        text_paragraph(stream, CLI_BOLD, side == BEFORE ? "Before" : "After", "%s%s%s%s",
                       diff->paths[side], run->command ? ": " : "",
                       run->command ? run->command : "",
                       run->heap_sample_bytes ? " (heap figures are estimates)" : "");
        report_header_print_caveats(diff->profiles[side], stream);
    }
    for (enum measure_id measure = 0; measure < end; measure++) {
        g_autofree char *change = change_text(&diff->total, measure);
        if (diff->total.values[measure][BEFORE] || diff->total.values[measure][AFTER])
            text_paragraph(stream, CLI_BOLD, labels[measure], "%s", change);
    }

    bool any = false;
    for (enum measure_id measure = 0; measure < end; measure++) {
        sort_by_change(diff, measure);
        any |= print_changes(diff, measure, false, top, stream);
        any |= print_changes(diff, measure, true, top, stream);
    }
    fputc('\n', stream);
    text_paragraph(stream, any ? CLI_DIM : CLI_PLAIN, NULL,
                   any ? "Times are self times; changes within the noise are left out."
                       : "No function changed by more than the noise.");
    if (without_samples(diff) && diff->total.samples > 0)
        text_paragraph(stream, CLI_DIM, NULL, "CPU time is not compared: %s has no samples.",
                       without_samples(diff));
}

/* Each measure has three columns. Those of CPU time are newer than `file`, so they follow it. */
enum { FILE_COLUMN = 1 + 3 * MEASURE_CPU };

static unsigned first_column_of(enum measure_id measure)
{
    return 1 + 3 * measure + (measure >= MEASURE_CPU);
}

static struct table *tabulate(const struct diff *diff)
{
    struct column columns[2 + 3 * MEASURE_COUNT] = {
        {.key = "function", .type = COLUMN_TEXT},
        [FILE_COLUMN] = {.key = "file", .type = COLUMN_TEXT}};
    for (unsigned i = 0; i < 3 * MEASURE_COUNT; i++)
        columns[first_column_of(i / 3) + i % 3] = (struct column){
            .key = MEASURES[i / 3].keys[i % 3], .type = i % 3 == 2 ? COLUMN_CHANGE : COLUMN_COUNT};
    struct table *table = table_new(columns, G_N_ELEMENTS(columns));
    sort_by_change(diff, default_measure(diff));
    for (unsigned i = 0; i < diff->functions->len; i++) {
        const struct compared_function *function = diff->functions->pdata[i];
        union cell *cells = table_add(table, NULL)->cells;
        cells[0].text = function->name;
        cells[FILE_COLUMN].text = function->path;
        for (enum measure_id measure = 0; measure < MEASURE_COUNT; measure++) {
            union cell *cell = &cells[first_column_of(measure)];
            cell[0].number = function->values[measure][BEFORE];
            cell[1].number = function->values[measure][AFTER];
            cell[2].real = compared_change(function, measure);
        }
    }
    return table;
}

static void print_data(const struct diff *diff, enum table_format format, unsigned top,
                       FILE *stream)
{
    struct table *table = tabulate(diff);
    table_keep_first(table, top);
    for (enum side side = BEFORE; side <= AFTER; side++) {
        if (format == TABLE_CSV) {
            report_header_warn(diff->profiles[side], diff->paths[side]);
            report_header_warn_of_estimates(diff->profiles[side], diff->paths[side]);
            report_header_warn_of_leaks(diff->profiles[side], diff->paths[side]);
            continue;
        }
        fputs(side == BEFORE ? "{\"before\": " : ",\n\"after\": ", stream);
        report_header_print_json(diff->profiles[side], stream);
    }
    if (format == TABLE_CSV)
        table_print_csv(table, stream);
    else
        table_end_json(table, stream);
    table_free(table);
}

/* A new function may be an old one renamed, and a muted one's calls are partial, so those count
 * only in the total. */
static bool is_judged(const struct compared_function *function, enum measure_id measure)
{
    if (measure == MEASURE_CPU)
        return function->in_baseline || function->values[measure][BEFORE] > 0;
    return function->in_baseline && !function->muted;
}

/* Reports what grew by more than the limit, and returns the number of findings. */
static unsigned judge(const struct diff *diff, enum measure_id measure, double limit_percent)
{
    unsigned findings = 0;
    if (measure == MEASURE_CPU && without_samples(diff)) {
        cli_fail("cannot judge cpu: %s has no samples to compare", without_samples(diff));
        return 1;
    }
    sort_by_change(diff, measure);
    for (unsigned i = 0; i <= diff->functions->len; i++) {
        const struct compared_function *function = i ? diff->functions->pdata[i - 1] : &diff->total;
        if (!is_judged(function, measure) || compared_change(function, measure) <= limit_percent ||
            is_noise(diff, function, measure) || ++findings > FINDINGS_NAMED)
            continue;
        g_autofree char *change = change_text(function, measure);
        cli_fail("%s of %s grew by more than %g%%: %s", MEASURE_NAMES[measure],
                 i ? function->label : "the whole run", limit_percent, change);
    }
    if (findings > FINDINGS_NAMED)
        cli_fail("and so did the %s of %s", MEASURE_NAMES[measure],
                 counted(findings - FINDINGS_NAMED, "more function").text);

    /* A check that passes because the build lost its instrumentation is worse than none. */
    if (measure <= MEASURE_CALLS && diff->total.values[MEASURE_CALLS][AFTER] == 0) {
        cli_fail("cannot judge %s: %s has no calls to compare", MEASURE_NAMES[measure],
                 diff->paths[AFTER]);
        findings++;
    } else if ((measure == MEASURE_PEAK || measure == MEASURE_LEAKED) &&
               diff->profiles[AFTER]->run.from_events) {
        cli_fail("cannot judge %s: %s stores no profile, so it has no allocations to compare",
                 MEASURE_NAMES[measure], diff->paths[AFTER]);
        findings++;
    }
    return findings;
}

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
    diff->total = compared_total(kept);

    struct cli_text_output output;
    if (!cli_open_text_output(&output, request->output))
        return CLI_FAILURE;
    unsigned top = rows_wanted(request->top, format, TEXT_ROWS);
    if (format == TABLE_TEXT)
        print_text(diff, top, output.stream);
    else
        print_data(diff, format, top, output.stream);
    fflush(output.stream); /* before the verdict, on standard error */
    int status = cli_close_text_output(&output, CLI_SUCCESS);
    for (enum measure_id measure = 0; request->fail_above && measure < MEASURE_COUNT; measure++) {
        const bool is_asked = request->on && *request->on ? request->judged[measure]
                                                          : measure == default_measure(diff);
        if (is_asked && judge(diff, measure, request->limit_percent) > 0)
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
        int measure = cli_parse_choice("--on", g_strstrip(*name), MEASURE_NAMES);
        if (measure < 0)
            return false;
        request->judged[measure] = true;
    }
    return true;
}

/* "64k" is a count of 64,000. "64KiB" is accepted too, since some of the measures are bytes. */
static bool parse_floor(struct diff_request *request)
{
    if (!request->ignore_below ||
        quantity_parse_count(request->ignore_below, &request->least_count) ||
        quantity_parse_bytes(request->ignore_below, &request->least_count))
        return true;
    cli_misuse("--ignore-below accepts a count or a size, such as 100 or 64KiB, not '%s'",
               request->ignore_below);
    return false;
}

static struct profile *load(const struct diff_request *request, const char *path)
{
    return cli_see_through(cli_load_profile(path, request->raw), request->through, THROUGH_FRAMES);
}

static int run_request(struct diff_request *request, int argc, char **argv)
{
    int format = table_parse_format(request->format);
    if (format < 0 || !count_option_is_valid("--top", request->top) || !parse_limit(request) ||
        !parse_floor(request))
        return CLI_MISUSE;
    if (argc != 3)
        return cli_misuse("diff takes two traces: fxtprof diff BEFORE AFTER");
    if (cli_overwrites_input(request->output, argv[1]) ||
        cli_overwrites_input(request->output, argv[2]))
        return CLI_MISUSE;

    struct diff diff = {.paths = {argv[1], argv[2]}, .least_count = request->least_count};
    int status = CLI_FAILURE;
    if ((diff.profiles[BEFORE] = load(request, argv[1])) &&
        (diff.profiles[AFTER] = load(request, argv[2])))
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
         "What --fail-above judges: any of time (default), calls, allocations, bytes, peak, leaked "
         "and cpu (default without calls)",
         "LIST"},
        {"ignore-below", 0, 0, G_OPTION_ARG_STRING, &request.ignore_below,
         "Ignore a change of fewer calls, allocations or bytes than this, such as 100 or 64KiB",
         "COUNT"},
        TOP_OPTION(request.top, "10 of each kind"),
        ROW_FILTER_OPTIONS(request.filter),
        THROUGH_OPTION(request.through),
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
    g_free(request.ignore_below);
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
        "A change of time is noise if it is under 1 ms, 1% of the run, or a tenth of the\n"
        "hooks' cost that was taken off it. A change of CPU time is noise if it is under 1%\n"
        "of the run, or within the error of sampling. Counts are exact, which suits CI best:\n"
        "  fxtprof diff main.fxt branch.fxt --fail-above 10% --on calls,allocations\n"
        "  fxtprof diff main.fxt branch.fxt --fail-above 10% --on peak,leaked --ignore-below 4KiB\n"
        "\n" PATTERNS_HELP,
    .run = run_diff,
};
