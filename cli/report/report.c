/* fxtprof report: the exact statistics of a run, by function, thread, lock and more. */
#include "cli/report/report.h"

#include "analysis/views/through.h"
#include "cli/common/command.h"
#include "cli/common/input.h"
#include "cli/common/output.h"
#include "cli/common/profile_input.h"
#include "cli/report/overview.h"
#include "cli/report/report_header.h"
#include "cli/report/sample_notes.h"
#include "cli/report/slow_call.h"
#include "cli/report/stacks.h"
#include "cli/table/table_options.h"
#include "cli/term/text.h"

extern const struct cli_command report_command;

#define NO_PROFILE                                                                                 \
    "Only a stored profile has these figures. If the trace was cut, report on the whole one."

enum { TEXT_ROWS = 25 };

static const struct report_view *const VIEWS[] = {
    &function_view,   &thread_view,     &process_view,    &module_view,    &file_view, &lock_view,
    &lock_stack_view, &heap_view,       &heap_stack_view, &unpatched_view, &cpu_view,  &line_view,
    &mmap_view,       &mmap_stack_view, &io_view,         &io_stack_view,  &call_view,
};

struct report_request {
    char *by, *sort, *format, *output, **through;
    int top;
    gboolean raw, all_frames;
    struct row_filter filter;
};

struct filtering {
    const struct report *report;
    unsigned name_column;
};

static bool is_kept(const struct table_row *row, const void *context)
{
    const struct filtering *filtering = context;
    const struct report *report = filtering->report;
    unsigned flags = row_filter_test_name(report->filter, row->cells[filtering->name_column].text);
    for (const GSList *member = row->members; member; member = member->next)
        flags |= row_filter_test_location(report->filter, report->profile, member->data);
    return row_filter_keeps(report->filter, flags);
}

void report_filter(const struct report *report, struct table *table)
{
    table_keep_if(table, is_kept, &(struct filtering){report, table->name_column});
}

void report_print_table(const struct report *report, struct table *table)
{
    table_keep_first(table, report->top);
    fputc('\n', report->stream);
    table_print_text(table, report->stream);
}

static const struct report_view *parse_view(const char *name)
{
    const char *names[G_N_ELEMENTS(VIEWS) + 1] = {NULL};
    for (unsigned i = 0; i < G_N_ELEMENTS(VIEWS); i++)
        names[i] = VIEWS[i]->name;
    int choice = name ? cli_parse_choice("--by", name, names) : 0;
    return choice < 0 ? NULL : VIEWS[choice];
}

/* Looks at the rows that were printed, and at their stacks. */
static bool shows_addresses(const struct profile *profile, const struct table *table)
{
    for (unsigned i = 0; i < table->rows->len; i++) {
        const union cell *cells = table_row(table, i)->cells;
        for (unsigned column = 0; column < table->column_count; column++) {
            const struct column *kind = &table->columns[column];
            if (kind->type == COLUMN_LAZY
                    ? stack_has_address(profile, (uint32_t)cells[column].number)
                    : g_strcmp0(kind->key, "function") == 0 && name_is_address(cells[column].text))
                return true;
        }
    }
    return false;
}

static void print_report(const struct report *report, const struct report_view *view,
                         struct table *table, bool had_rows, enum table_format format,
                         const char *path)
{
    if (format != TABLE_TEXT) {
        table_keep_first(table, report->top);
        if (format == TABLE_CSV && (view == &heap_view || view == &heap_stack_view))
            report_header_warn_of_leaks(report->profile, path);
        report_header_print_with_rows(report->profile, path, table, format, report->stream);
        return;
    }
    report_header_print(report->profile, path, report->stream);
    const bool lacks_profile = view->needs_profile && report->profile->run.from_events;
    if (table->rows->len > 0 || (!had_rows && view->explains_absence && !lacks_profile)) {
        view->print_text(report, table);
        if (shows_addresses(report->profile, table))
            print_address_hint(report->stream);
        return;
    }
    const char *advice = lacks_profile      ? NO_PROFILE
                         : view->when_empty ? view->when_empty
                                            : no_calls_advice(report->profile);
    fputc('\n', report->stream);
    text_paragraph(report->stream, CLI_PLAIN, NULL, "%s",
                   had_rows ? "Nothing matches. A pattern must match a whole name: try '*part*'."
                            : advice);
}

static int report_on(const struct profile *profile, const struct report_request *request,
                     const struct report_view *view, enum table_format format, const char *path)
{
    struct table *table = view->tabulate(profile);
    int column = request->sort ? table_parse_column(table, "--sort", request->sort) : 0;
    int status = column < 0 ? CLI_MISUSE : CLI_FAILURE;
    struct cli_text_output output;
    struct report report = {profile, NULL, &request->filter,
                            rows_wanted(request->top, format, TEXT_ROWS)};
    bool had_rows = table->rows->len > 0;
    report_filter(&report, table);
    if (column >= 0 && row_filter_check(&request->filter) &&
        cli_open_text_output(&output, request->output)) {
        if (request->sort)
            table_sort(table, (unsigned)column);
        report.stream = output.stream;
        print_report(&report, view, table, had_rows, format, path);
        status = cli_close_text_output(&output, CLI_SUCCESS);
    }
    table_free(table);
    return status;
}

/* Options that choose or order rows are about the table of functions. */
static bool wants_overview(const struct report_request *request, enum table_format format)
{
    return format == TABLE_TEXT && !request->by && !request->sort && !request->filter.match &&
           !request->filter.exclude;
}

static int report_overview(const struct profile *profile, const struct report_request *request,
                           const char *path)
{
    struct cli_text_output output;
    if (!cli_open_text_output(&output, request->output))
        return CLI_FAILURE;
    const struct report report = {profile, output.stream, &request->filter,
                                  rows_wanted(request->top, TABLE_TEXT, TEXT_ROWS)};
    slow_call_print(&report, path);
    report_header_print(profile, path, output.stream);
    overview_print(&report, request->top != COUNT_NOT_GIVEN);
    return cli_close_text_output(&output, CLI_SUCCESS);
}

static int run_request(const struct report_request *request, int argc, char **argv)
{
    const struct report_view *view = parse_view(request->by);
    int format = table_parse_format(request->format);
    if (!view || format < 0 || !count_option_is_valid("--top", request->top))
        return CLI_MISUSE;
    if (request->through && (request->by || format != TABLE_TEXT) && !view->has_stacks)
        return cli_misuse(
            "--through is for stacks, and --by %s has none; try --by cpu, or `fxtprof tree`",
            view->name);
    g_autofree char *path = cli_trace_argument(argc, argv);
    if (!path || cli_overwrites_input(request->output, path))
        return CLI_MISUSE;
    struct profile *profile =
        cli_see_through(cli_load_profile(path, request->raw), request->through, THROUGH_FRAMES);
    if (!profile)
        return CLI_FAILURE;
    if (format == TABLE_TEXT && !request->all_frames)
        profile = profile_see_through_libraries(profile);
    int status = wants_overview(request, (enum table_format)format) && overview_is_possible(profile)
                     ? report_overview(profile, request, path)
                     : report_on(profile, request, view, (enum table_format)format, path);
    profile_free(profile);
    return status;
}

static int run_report(int argc, char **argv)
{
    struct report_request request = {.top = COUNT_NOT_GIVEN};
    const GOptionEntry options[] = {
        {"by", 'b', 0, G_OPTION_ARG_STRING, &request.by,
         "A row for each: function, thread, process, module, file, lock, lock-stack, io, io-stack, "
         "heap, heap-stack, mmap, mmap-stack, unpatched, cpu (sampled functions), line, or call "
         "(the "
         "slowest, with their arguments)",
         "VIEW"},
        {"sort", 's', 0, G_OPTION_ARG_STRING, &request.sort,
         "Sort by this column, such as self, total, calls, p99 or raw-self", "COLUMN"},
        TOP_OPTION(request.top, "25"),
        ROW_FILTER_OPTIONS(request.filter),
        THROUGH_OPTION(request.through),
        ALL_FRAMES_OPTION(request.all_frames),
        RAW_OPTION(request.raw),
        TABLE_OUTPUT_OPTIONS(request.format, request.output),
        {0},
    };
    int status = CLI_MISUSE;
    if (cli_parse_options(&report_command, options, &argc, argv)) {
        row_filter_parse(&request.filter);
        status = run_request(&request, argc, argv);
    }
    g_free(request.by);
    g_free(request.sort);
    g_strfreev(request.through);
    g_free(request.format);
    g_free(request.output);
    row_filter_clear(&request.filter);
    return status;
}

const struct cli_command report_command = {
    .name = "report",
    .arguments = "[TRACE]",
    .summary = "Show where the time, the waits and the memory went",
    .details =
        "Without --by, it divides the threads' time into running, waiting and idling, and lists\n"
        "the top rows of each. CSV, JSON, --sort, --match and --exclude imply --by function.\n"
        "\n"
        "The numbers come from the profile stored in the trace, so they cover every call,\n"
        "even those that the timeline left out. Other traces are counted from their events.\n"
        "\n" PATTERNS_HELP "\n"
        "Examples:\n"
        "  fxtprof report --sort calls --top 10\n"
        "  fxtprof report --by lock\n"
        "  fxtprof report --by heap --through 'zmalloc,zcalloc'\n"
        "  fxtprof report --by heap --format csv -o heap.csv\n",
    .run = run_report,
};
