/* Reports of samples: by function and by source line. */
#include "analysis/views/cpu_usage.h"
#include "cli/report/report.h"
#include "cli/report/sample_notes.h"
#include "cli/report/stacks.h"
#include "cli/term/text.h"
#include "support/format_number.h"

static const struct column FUNCTION_COLUMNS[] = {
    {"function", "function", COLUMN_TEXT, 6, 0},
    {"self_samples", "samples", COLUMN_COUNT, 3, 4},
    {"total_samples", "total samples", COLUMN_COUNT, 0, 0},
    {"self_ns", "self", COLUMN_DURATION, 2, 0},
    {"total_ns", "total", COLUMN_DURATION, 5, 1},
    {"source", "source", COLUMN_PATH, 7, 2},
    {"module", "module", COLUMN_PATH, 8, 3},
    {"self_percent", "share", COLUMN_PERCENT, 1, 0},
    {"total_percent", "total share", COLUMN_PERCENT, 4, 0},
};

static struct table *tabulate_functions(const struct profile *profile)
{
    struct table *table = table_new(FUNCTION_COLUMNS, G_N_ELEMENTS(FUNCTION_COLUMNS));
    struct cpu_usage *usage = cpu_usage_new(profile);

    for (unsigned i = 0; i < usage->functions->len; i++) {
        const struct cpu_row *row = usage->functions->pdata[i];
        const union cell cells[G_N_ELEMENTS(FUNCTION_COLUMNS)] = {
            {.text = row->function->name},
            {row->self.samples},
            {row->total.samples},
            {row->self.ns},
            {row->total.ns},
            {.text = symbol_source_text(table, row->symbol)},
            {.text = profile_module_path(profile, row->symbol)},
            {.real = percent_of(row->self.ns, usage->all.ns)},
            {.real = percent_of(row->total.ns, usage->all.ns)},
        };
        table_row_add_member(table_add(table, cells), row->symbol);
    }
    cpu_usage_free(usage);
    return table;
}

enum { LINE_FUNCTION = 1 };

static const struct column LINE_COLUMNS[] = {
    {"source", "source", COLUMN_PATH, 4, 0},
    [LINE_FUNCTION] = {"function", "function", COLUMN_TEXT, 5, 0},
    {"samples", "samples", COLUMN_COUNT, 3, 2},
    {"self_ns", "self", COLUMN_DURATION, 2, 1},
    {"self_percent", "share", COLUMN_PERCENT, 1, 0},
};

static struct table *tabulate_lines(const struct profile *profile)
{
    struct table *table = table_new(LINE_COLUMNS, G_N_ELEMENTS(LINE_COLUMNS));
    struct cpu_usage *usage = cpu_usage_new(profile);

    table->name_column = LINE_FUNCTION;
    for (unsigned i = 0; i < usage->lines->len; i++) {
        const struct cpu_row *row = usage->lines->pdata[i];
        if (row->self.samples == 0)
            break;
        const union cell cells[G_N_ELEMENTS(LINE_COLUMNS)] = {
            {.text = stack_source_text(table, profile, row->frame)},
            {.text = row->function->name},
            {row->self.samples},
            {row->self.ns},
            {.real = percent_of(row->self.ns, usage->all.ns)},
        };
        table_row_add_member(table_add(table, cells), row->symbol);
    }
    cpu_usage_free(usage);
    return table;
}

static void print_with_legend(const struct report *report, struct table *table, const char *legend)
{
    report_print_table(report, table);
    fputc('\n', report->stream);
    text_paragraph(report->stream, CLI_DIM, NULL, "%s", legend);
    sample_notes_print(report->profile, report->stream);
}

static void print_functions(const struct report *report, struct table *table)
{
    print_with_legend(report, table,
                      "Self leaves out a function's callees, even inlined ones; total has them, "
                      "and counts recursion once. The source is its busiest line.");
}

static void print_lines(const struct report *report, struct table *table)
{
    print_with_legend(report, table,
                      "A line's samples leave out what it calls. Code without debug information "
                      "has one row for each function.");
}

const struct report_view cpu_view = {"cpu", NO_SAMPLES, tabulate_functions, print_functions, true};
const struct report_view line_view = {"line", NO_SAMPLES, tabulate_lines, print_lines, true};
