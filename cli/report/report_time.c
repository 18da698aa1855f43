/* Reports of time: by function, thread, process, module and file. */
#include "analysis/views/corrected.h"
#include "cli/report/report.h"
#include "cli/report/stacks.h"
#include "cli/term/text.h"
#include "support/format_number.h"

/* Fills in the `share` column from the `time` column, and sorts by it. --sort may reorder it
 * later. */
static struct table *finish(struct table *table, const struct profile *profile, unsigned share,
                            unsigned time, unsigned raw_time)
{
    uint64_t whole = 0;
    for (unsigned i = 0; i < table->rows->len; i++)
        whole += table_row(table, i)->cells[time].number;
    for (unsigned i = 0; i < table->rows->len; i++) {
        union cell *cells = table_row(table, i)->cells;
        cells[share].real = percent_of(cells[time].number, whole);
    }
    table_sort(table, 0);
    table_sort(table, raw_time);
    table_sort(table, time);
    if (!profile_has_corrections(profile))
        table_hide_raw(table);
    return table;
}

enum { FUNCTION_RAW_SELF = 3, FUNCTION_SELF = 10, FUNCTION_SHARE = 11 };

static const struct column FUNCTION_COLUMNS[] = {
    {"function", "function", COLUMN_TEXT, 12, 0},
    {"calls", "calls", COLUMN_COUNT, 6, 0},
    {"total_ns", "raw total", COLUMN_DURATION, 5, 6},
    [FUNCTION_RAW_SELF] = {"self_ns", "raw self", COLUMN_DURATION, 3, 1},
    {"min_ns", "min", COLUMN_DURATION, 8, 8},
    {"max_ns", "max", COLUMN_DURATION, 11, 5},
    {"mean_ns", "mean", COLUMN_DURATION, 7, 2},
    {"p50_ns", "p50", COLUMN_DURATION, 9, 7},
    {"p99_ns", "p99", COLUMN_DURATION, 10, 4},
    {"corrected_total_ns", "total", COLUMN_DURATION, 4, 0},
    [FUNCTION_SELF] = {"corrected_self_ns", "self", COLUMN_DURATION, 2, 0},
    [FUNCTION_SHARE] = {"share_percent", "share", COLUMN_PERCENT, 1, 0},
    {"source", "source", COLUMN_PATH, 13, 3},
    {"module", "module", COLUMN_PATH, 0, 0},
    {"muted", NULL, COLUMN_FLAG, 0, 0},
};

static uint64_t percentile(const struct profile_function *function, unsigned percent)
{
    uint64_t estimate = histogram_percentile(&function->durations, percent);
    return CLAMP(estimate, function->min_ns, function->max_ns);
}

/* Unlike total_ns, these sums have every call of a recursion. */
static uint64_t *summed_durations(const struct profile *profile)
{
    uint64_t *sums = g_new0(uint64_t, profile->functions->len);
    for (unsigned i = 0; i < profile->edges->len; i++) {
        const struct profile_edge *edge = PROFILE_ROW(profile->edges, edge, i);
        sums[edge->callee] += edge->total_ns;
    }
    return sums;
}

/* A trace of release 0.1 does not say how much time was inherited, so there the mean can only be
 * kept within its bounds. */
static uint64_t mean(const struct profile_function *function, uint64_t summed_ns)
{
    const uint64_t all_ns = MAX(summed_ns, function->total_ns);
    const uint64_t ns = (all_ns - MIN(all_ns, function->inherited_ns)) / MAX(function->calls, 1);
    return CLAMP(ns, function->min_ns, function->max_ns);
}

static struct table *tabulate_functions(const struct profile *profile)
{
    struct table *table = table_new(FUNCTION_COLUMNS, G_N_ELEMENTS(FUNCTION_COLUMNS));
    g_autofree struct corrected *times = corrected_functions(profile);
    uint64_t *sums = summed_durations(profile);
    for (unsigned i = 0; i < profile->functions->len; i++) {
        const struct profile_function *function = PROFILE_ROW(profile->functions, function, i);
        if (function->calls == 0 && function->total_ns == 0 && !function->muted)
            continue;
        union cell cells[G_N_ELEMENTS(FUNCTION_COLUMNS)] = {
            {.text = profile_name(function->symbol.name)},
            {function->calls},
            {function->total_ns},
            {function->self_ns},
            {function->min_ns},
            {function->max_ns},
            {mean(function, sums[i])},
            {percentile(function, 50)},
            {percentile(function, 99)},
            {times[i].total_ns},
            {times[i].self_ns},
            {.real = 0},
            {.text = symbol_source_text(table, &function->symbol)},
            {.text = profile_module_path(profile, &function->symbol)},
            {function->muted},
        };
        struct table_row *row = table_add(table, cells);
        row->tag = function->muted ? "muted" : NULL;
        table_row_add_member(row, &function->symbol);
    }
    g_free(sums);
    return finish(table, profile, FUNCTION_SHARE, FUNCTION_SELF, FUNCTION_RAW_SELF);
}

static void print_functions(const struct report *report, struct table *table)
{
    report_print_table(report, table);
    fputc('\n', report->stream);
    text_paragraph(report->stream, CLI_DIM, NULL,
                   "Self leaves out a function's callees; total has them, and counts recursion "
                   "once.%s Percentiles are within 6.25%%.",
                   profile_has_corrections(report->profile)
                       ? " Both are corrected for the hooks' cost; all other times are raw."
                       : "");
}

const struct report_view function_view = {"function", NULL, tabulate_functions, print_functions};

/* The other views sum functions or threads, and start with the same columns. */
enum { SUM_NAME, SUM_CALLS, SUM_RAW, SUM_TIME, SUM_SHARE, SUM_MEMBERS, SUM_PID, SUM_COLUMNS };

static void add_to_sum(union cell *sum, uint64_t calls, uint64_t raw_ns, uint64_t corrected_ns)
{
    sum[SUM_CALLS].number += calls;
    sum[SUM_RAW].number += raw_ns;
    sum[SUM_TIME].number += corrected_ns;
    sum[SUM_MEMBERS].number++;
}

static struct table *tabulate_code(const struct profile *profile, bool by_module)
{
    const char *name = by_module ? "module" : "file";
    const struct column columns[] = {
        [SUM_NAME] = {name, name, COLUMN_FULL_PATH, 6, 0},
        [SUM_CALLS] = {"calls", "calls", COLUMN_COUNT, 4, 0},
        [SUM_RAW] = {"self_ns", "raw self", COLUMN_DURATION, 3, 1},
        [SUM_TIME] = {"corrected_self_ns", "self", COLUMN_DURATION, 2, 0},
        [SUM_SHARE] = {"share_percent", "share", COLUMN_PERCENT, 1, 0},
        [SUM_MEMBERS] = {"functions", "functions", COLUMN_COUNT, 5, 2},
    };
    struct table *table = table_new(columns, G_N_ELEMENTS(columns));
    g_autofree struct corrected *times = corrected_functions(profile);
    for (unsigned i = 0; i < profile->functions->len; i++) {
        const struct profile_function *function = PROFILE_ROW(profile->functions, function, i);
        const char *path =
            by_module ? profile_module_path(profile, &function->symbol) : function->symbol.file;
        struct table_row *row = table_group(table, path, profile_name(path));
        table_row_add_member(row, &function->symbol);
        add_to_sum(row->cells, function->calls, function->self_ns, times[i].self_ns);
    }
    return finish(table, profile, SUM_SHARE, SUM_TIME, SUM_RAW);
}

static struct table *tabulate_modules(const struct profile *profile)
{
    return tabulate_code(profile, true);
}

static struct table *tabulate_files(const struct profile *profile)
{
    return tabulate_code(profile, false);
}

const struct report_view module_view = {"module", NULL, tabulate_modules, report_print_table};
const struct report_view file_view = {"file", NULL, tabulate_files, report_print_table};

static struct table *tabulate_tasks(const struct profile *profile, bool by_thread)
{
    const char *name = by_thread ? "thread" : "process";
    const struct column columns[] = {
        [SUM_NAME] = {name, name, COLUMN_TEXT, 8, 0},
        [SUM_CALLS] = {"calls", "calls", COLUMN_COUNT, 4, 0},
        [SUM_RAW] = {"total_ns", "raw total", COLUMN_DURATION, 3, 1},
        [SUM_TIME] = {"corrected_total_ns", "total", COLUMN_DURATION, 2, 0},
        [SUM_SHARE] = {"share_percent", "share", COLUMN_PERCENT, 1, 0},
        [SUM_MEMBERS] = by_thread ? (struct column){"tid", "tid", COLUMN_ID, 7, 0}
                                  : (struct column){"threads", "threads", COLUMN_COUNT, 5, 2},
        [SUM_PID] = {"pid", "pid", COLUMN_ID, 6, 0},
        [SUM_COLUMNS] = {"process", "process", COLUMN_TEXT, 9, 2},
    };
    struct table *table = table_new(columns, SUM_COLUMNS + by_thread);
    for (unsigned i = 0; i < profile->threads->len; i++) {
        const struct profile_thread *thread = PROFILE_ROW(profile->threads, thread, i);
        const void *group = by_thread ? thread : GSIZE_TO_POINTER(thread->pid);
        union cell *sum = table_group(table, group, NULL)->cells;
        add_to_sum(sum, thread->calls, thread->total_ns, corrected_thread_ns(profile, thread));
        sum[SUM_NAME].text = profile_name(by_thread ? thread->name : thread->process);
        sum[SUM_PID].number = thread->pid;
        if (by_thread) {
            sum[SUM_MEMBERS].number = thread->tid;
            sum[SUM_COLUMNS].text = thread->process;
        } else {
            sum[SUM_MEMBERS].number += profile_threads_in_row(thread) - 1;
        }
    }
    return finish(table, profile, SUM_SHARE, SUM_TIME, SUM_RAW);
}

static struct table *tabulate_threads(const struct profile *profile)
{
    return tabulate_tasks(profile, true);
}

static struct table *tabulate_processes(const struct profile *profile)
{
    return tabulate_tasks(profile, false);
}

const struct report_view thread_view = {"thread", NULL, tabulate_threads, report_print_table};
const struct report_view process_view = {"process", NULL, tabulate_processes, report_print_table};
