/* Reports of time: by function, thread, process, module and file. */
#include "analysis/views/corrected.h"
#include "analysis/views/sampled_share.h"
#include "analysis/views/time_parts.h"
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

enum {
    FUNCTION_RAW_SELF = 3,
    FUNCTION_SELF = 10,
    FUNCTION_SHARE = 11,
    FUNCTION_ROUGH = 15,
    FUNCTION_SAMPLED,
    FUNCTION_RUNNING,
    FUNCTION_WAITING,
    FUNCTION_RUNNABLE
};

static const struct column FUNCTION_COLUMNS[] = {
    {"function", "function", COLUMN_TEXT, 16, 0},
    {"calls", "calls", COLUMN_COUNT, 7, 0},
    {"total_ns", "raw total", COLUMN_DURATION, 6, 6},
    [FUNCTION_RAW_SELF] = {"self_ns", "raw self", COLUMN_DURATION, 4, 1},
    {"min_ns", "min", COLUMN_DURATION, 9, 8},
    {"max_ns", "max", COLUMN_DURATION, 12, 5},
    {"mean_ns", "mean", COLUMN_DURATION, 8, 2},
    {"p50_ns", "p50", COLUMN_DURATION, 10, 7},
    {"p99_ns", "p99", COLUMN_DURATION, 11, 4},
    {"corrected_total_ns", "total", COLUMN_DURATION, 5, 0},
    [FUNCTION_SELF] = {"corrected_self_ns", "self", COLUMN_DURATION, 3, 0},
    [FUNCTION_SHARE] = {"share_percent", "share", COLUMN_PERCENT, 1, 0},
    {"source", "source", COLUMN_PATH, 17, 3},
    {"module", "module", COLUMN_PATH, 0, 0},
    {"muted", NULL, COLUMN_FLAG, 0, 0},
    [FUNCTION_ROUGH] = {"rough", NULL, COLUMN_FLAG, 0, 0},
    [FUNCTION_SAMPLED] = {"sampled_percent", "sampled", COLUMN_PERCENT, 2, 0},
    [FUNCTION_RUNNING] = {"running_ns", "running", COLUMN_DURATION, 0, 0},
    [FUNCTION_WAITING] = {"waiting_ns", "waiting", COLUMN_DURATION, 13, 1},
    [FUNCTION_RUNNABLE] = {"runnable_ns", "runnable", COLUMN_DURATION, 14, 1},
};

/* A part of the time is worth a column of text if it is a twentieth of the whole. */
static void hide_if_small(struct table *table, unsigned part, unsigned whole)
{
    uint64_t part_ns = 0, whole_ns = 0;
    for (unsigned i = 0; i < table->rows->len; i++) {
        part_ns += table_row(table, i)->cells[part].number;
        whole_ns += table_row(table, i)->cells[whole].number;
    }
    if (part_ns <= whole_ns / 20)
        table->columns[part].place = 0;
}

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
    g_autofree double *sampled = sampled_shares(profile);
    uint64_t *sums = summed_durations(profile);
    for (unsigned i = 0; i < profile->functions->len; i++) {
        const struct profile_function *function = PROFILE_ROW(profile->functions, function, i);
        if (function->calls == 0 && function->total_ns == 0 && !function->muted)
            continue;
        const bool is_rough = corrected_is_rough(function, &times[i]);
        const struct time_parts parts = time_parts_of(function->self_ns, function->off_cpu_ns);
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
            {is_rough},
            {.real = sampled[i]},
            {parts.running_ns},
            {parts.waiting_ns},
            {parts.off_cpu_ns[OFF_CPU_RUNNABLE]},
        };
        struct table_row *row = table_add(table, cells);
        row->tag = function->muted ? "muted" : is_rough ? "rough" : NULL;
        table_row_add_member(row, &function->symbol);
    }
    g_free(sums);
    return finish(table, profile, FUNCTION_SHARE, FUNCTION_SELF, FUNCTION_RAW_SELF);
}

static bool has_rough_row(const struct table *table)
{
    for (unsigned i = 0; i < table->rows->len; i++)
        if (table_row(table, i)->cells[FUNCTION_ROUGH].number)
            return true;
    return false;
}

static void hide_function_columns(const struct profile *profile, struct table *table)
{
    if (!has_rough_row(table) || profile->samples->len == 0)
        table->columns[FUNCTION_SAMPLED].place = 0;
    hide_if_small(table, FUNCTION_WAITING, FUNCTION_RAW_SELF);
    hide_if_small(table, FUNCTION_RUNNABLE, FUNCTION_RAW_SELF);
}

static void print_functions(const struct report *report, struct table *table)
{
    table_keep_first(table, report->top);
    const bool has_rough = has_rough_row(table), has_samples = report->profile->samples->len > 0;
    hide_function_columns(report->profile, table);
    report_print_table(report, table);
    fputc('\n', report->stream);
    text_paragraph(report->stream, CLI_DIM, NULL,
                   "Self leaves out a function's callees; total has them, and counts recursion "
                   "once.%s Percentiles are within 6.25%%.%s",
                   profile_has_corrections(report->profile)
                       ? " Both are corrected for the hooks' cost; all other times are raw."
                       : "",
                   !table->columns[FUNCTION_WAITING].place || report->profile->run.has_scheduling
                       ? ""
                       : " " NO_SCHEDULING);
    if (has_rough)
        text_paragraph(
            report->stream, CLI_DIM, NULL, "A rough time is mostly correction.%s",
            has_samples ? " Sampled is the share of CPU time that samples found, without the hooks."
                        : "");
}

const struct report_view function_view = {"function", NULL, tabulate_functions, print_functions,
                                          .hide_columns = hide_function_columns};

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

/* These follow the other columns of threads and processes. */
enum { TASK_RUNNING, TASK_WAITING, TASK_RUNNABLE, TASK_LOCK, TASK_IO, TASK_IDLE, TASK_COLUMNS };

static const struct column TASK_PARTS[TASK_COLUMNS] = {
    [TASK_RUNNING] = {"running_ns", "running", COLUMN_DURATION, 5, 0},
    [TASK_WAITING] = {"waiting_ns", "waiting", COLUMN_DURATION, 6, 0},
    [TASK_RUNNABLE] = {"runnable_ns", "runnable", COLUMN_DURATION, 10, 3},
    [TASK_LOCK] = {"lock_ns", "locks", COLUMN_DURATION, 7, 4},
    [TASK_IO] = {"io_ns", "io", COLUMN_DURATION, 8, 4},
    [TASK_IDLE] = {"idle_ns", "idle", COLUMN_DURATION, 9, 4},
};

static void hide_if_zero(struct table *table, unsigned column)
{
    for (unsigned i = 0; i < table->rows->len; i++)
        if (table_row(table, i)->cells[column].number > 0)
            return;
    table->columns[column].place = 0;
}

static void add_parts(union cell *sum, const struct profile_thread *thread)
{
    const struct time_parts parts = time_parts_of(thread->lifetime_ns, thread->off_cpu_ns);
    sum[TASK_RUNNING].number += parts.running_ns;
    sum[TASK_WAITING].number += parts.waiting_ns;
    sum[TASK_RUNNABLE].number += parts.off_cpu_ns[OFF_CPU_RUNNABLE];
    sum[TASK_LOCK].number += parts.off_cpu_ns[OFF_CPU_LOCK];
    sum[TASK_IO].number += parts.off_cpu_ns[OFF_CPU_IO];
    sum[TASK_IDLE].number += parts.off_cpu_ns[OFF_CPU_IDLE];
}

static struct table *tabulate_tasks(const struct profile *profile, bool by_thread)
{
    const char *name = by_thread ? "thread" : "process";
    const unsigned parts = SUM_COLUMNS + by_thread;
    struct column columns[SUM_COLUMNS + 1 + TASK_COLUMNS] = {
        [SUM_NAME] = {name, name, COLUMN_TEXT, 14, 0},
        [SUM_CALLS] = {"calls", "calls", COLUMN_COUNT, 4, 0},
        [SUM_RAW] = {"total_ns", "raw total", COLUMN_DURATION, 3, 1},
        [SUM_TIME] = {"corrected_total_ns", "total", COLUMN_DURATION, 2, 0},
        [SUM_SHARE] = {"share_percent", "share", COLUMN_PERCENT, 1, 0},
        [SUM_MEMBERS] = by_thread ? (struct column){"tid", "tid", COLUMN_ID, 13, 0}
                                  : (struct column){"threads", "threads", COLUMN_COUNT, 11, 2},
        [SUM_PID] = {"pid", "pid", COLUMN_ID, 12, 0},
        [SUM_COLUMNS] = {"process", "process", COLUMN_TEXT, 15, 2},
    };
    memcpy(&columns[parts], TASK_PARTS, sizeof TASK_PARTS);
    struct table *table = table_new(columns, parts + TASK_COLUMNS);
    for (unsigned i = 0; i < profile->threads->len; i++) {
        const struct profile_thread *thread = PROFILE_ROW(profile->threads, thread, i);
        const void *group = by_thread ? thread : GSIZE_TO_POINTER(thread->pid);
        union cell *sum = table_group(table, group, NULL)->cells;
        add_to_sum(sum, thread->calls, thread->total_ns, corrected_thread_ns(profile, thread));
        sum[SUM_NAME].text = profile_name(by_thread ? thread->name : thread->process);
        sum[SUM_PID].number = thread->pid;
        add_parts(&sum[parts], thread);
        if (by_thread) {
            sum[SUM_MEMBERS].number = thread->tid;
            sum[SUM_COLUMNS].text = thread->process;
        } else {
            sum[SUM_MEMBERS].number += profile_threads_in_row(thread) - 1;
        }
    }
    for (unsigned i = parts; i < parts + TASK_COLUMNS; i++)
        hide_if_zero(table, i);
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
