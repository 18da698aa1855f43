/* Reports of memory: by the function that called the allocator, and by its full stack. */
#include "analysis/views/function_names.h"
#include "analysis/views/leaks.h"
#include "cli/report/report.h"
#include "cli/report/stacks.h"
#include "cli/report/wrapper_hint.h"
#include "cli/term/text.h"
#include "support/format_number.h"

#define NO_ALLOCATIONS "No allocations were recorded."

enum { STACKS_IN_BRIEF = 3 };

enum {
    FUNCTION,
    ALLOCATIONS,
    BYTES,
    LEAKED_BYTES,
    LEAKED_BLOCKS,
    PEAK_BYTES,
    PEAK_SHARE,
    SHORT_LIVED,
    SOURCE,
    ESTIMATED,
    STACK,
};

static const struct column COLUMNS[] = {
    [FUNCTION] = {"function", "function", COLUMN_TEXT, 8, 0},
    [ALLOCATIONS] = {"allocations", "allocations", COLUMN_COUNT, 2, 0},
    [BYTES] = {"bytes", "bytes", COLUMN_BYTES, 1, 0},
    [LEAKED_BYTES] = {"leaked_bytes", "leaked", COLUMN_BYTES, 6, 0},
    [LEAKED_BLOCKS] = {"leaked_blocks", "blocks", COLUMN_COUNT, 7, 4},
    [PEAK_BYTES] = {"peak_bytes", "peak", COLUMN_BYTES, 4, 0},
    [PEAK_SHARE] = {"peak_percent", "share", COLUMN_PERCENT, 5, 1},
    [SHORT_LIVED] = {"short_lived", "short-lived", COLUMN_COUNT, 3, 2},
    [SOURCE] = {"source", "source", COLUMN_PATH, 9, 3},
    [ESTIMATED] = {"estimated", NULL, COLUMN_FLAG, 0, 0},
    [STACK] = {"stack", NULL, COLUMN_LAZY, 0, 0},
};

static void add_site(struct table_row *row, const struct profile_allocation *site)
{
    union cell *sum = row->cells;
    sum[ALLOCATIONS].number += site->allocations;
    sum[BYTES].number += site->bytes;
    sum[LEAKED_BYTES].number += site->leaked_bytes;
    sum[LEAKED_BLOCKS].number += site->leaked_blocks;
    sum[PEAK_BYTES].number += site->peak_bytes;
    sum[SHORT_LIVED].number += site->short_lived;

    /* A function's source line is that of its largest site. */
    const struct profile_allocation *largest = row->subject;
    if (!largest || site->bytes > largest->bytes)
        row->subject = site;
}

static struct table *tabulate(const struct profile *profile, bool by_stack)
{
    struct table *table = stacks_table_new(COLUMNS, G_N_ELEMENTS(COLUMNS), profile, by_stack);
    if (leaks_are_live(profile))
        table->columns[LEAKED_BYTES].heading = "live";

    struct function_names *names = function_names_new(profile);
    uint64_t peak_bytes = 0;
    for (unsigned i = 0; i < profile->allocations->len; i++) {
        const struct profile_allocation *site = PROFILE_ROW(profile->allocations, allocation, i);
        const struct profile_symbol *symbol = stack_top(profile, site->stack);
        const char *name = profile_name(symbol ? symbol->name : NULL);
        const void *group =
            symbol && !by_stack ? (const void *)names->of_frame[site->stack] : symbol;
        struct table_row *row = table_group(table, group, name);
        table_row_add_member(row, symbol);
        add_site(row, site);
        peak_bytes += site->peak_bytes;
    }
    for (unsigned i = 0; i < table->rows->len; i++) {
        const struct profile_allocation *largest = table_row(table, i)->subject;
        union cell *sum = table_row(table, i)->cells;
        sum[PEAK_SHARE].real = percent_of(sum[PEAK_BYTES].number, peak_bytes);
        sum[SOURCE].text = stack_source_text(table, profile, largest->stack);
        sum[ESTIMATED].number = profile->run.heap_sample_bytes > 0;
        sum[STACK].number = largest->stack;
    }
    function_names_free(names);
    table_sort(table, BYTES);
    return table;
}

static struct table *tabulate_functions(const struct profile *profile)
{
    return tabulate(profile, false);
}

static struct table *tabulate_stacks(const struct profile *profile)
{
    return tabulate(profile, true);
}

static void print_stack(const struct report *report, const struct table_row *row)
{
    const union cell *site = row->cells;
    g_autoptr(GString) text = g_string_new(site[ESTIMATED].number ? "About " : "");
    g_string_append_printf(text, "%s in %s", bytes_text(site[BYTES].number).text,
                           counted(site[ALLOCATIONS].number, "allocation").text);
    if (site[SHORT_LIVED].number)
        g_string_append_printf(text, ", %s short-lived", count_text(site[SHORT_LIVED].number).text);
    if (site[PEAK_BYTES].number)
        g_string_append_printf(text, "; %s at the peak (%.1f%%)",
                               bytes_text(site[PEAK_BYTES].number).text, site[PEAK_SHARE].real);
    if (report->is_recent && site[LEAKED_BYTES].number)
        g_string_append_printf(text, "; %s live",
                               growth_text((int64_t)site[LEAKED_BYTES].number).text);
    else if (!report->is_recent && site[LEAKED_BLOCKS].number)
        g_string_append_printf(
            text, "; %s in %s %s", counted(site[LEAKED_BYTES].number, "byte").text,
            counted(site[LEAKED_BLOCKS].number, "block").text, leaks_wording(report->profile));
    fputc('\n', report->stream);
    text_paragraph(report->stream, CLI_CYAN, NULL, "%s", text->str);
    stack_print(report->profile, (uint32_t)site[STACK].number, "allocated in", report->stream);
}

static void print_legend(const struct report *report)
{
    fputc('\n', report->stream);
    if (report->profile->run.heap_sample_bytes)
        text_paragraph(report->stream, CLI_YELLOW, NULL,
                       "These figures are estimates: blocks were sampled.");
    g_autofree char *doubt = leaks_describe_doubt(report->profile);
    if (doubt)
        text_paragraph(report->stream, CLI_YELLOW, NULL, "The blocks %s are in doubt, since %s.",
                       leaks_wording(report->profile), doubt);
    text_paragraph(
        report->stream, CLI_DIM, NULL,
        "A short-lived block was freed before its thread allocated again. %s",
        leaks_are_live(report->profile)
            ? "A live one had not been freed when the recording ended, and the program went on."
            : "A leaked one was live at the end, reachable or not.");
}

static void print_largest(const struct report *report, struct table *stacks, unsigned column,
                          const char *heading)
{
    table_sort(stacks, column);
    for (unsigned i = 0; i < MIN(stacks->rows->len, STACKS_IN_BRIEF); i++) {
        if (table_row(stacks, i)->cells[column].number == 0)
            break;
        if (i == 0)
            text_heading(report->stream, heading);
        print_stack(report, table_row(stacks, i));
    }
}

static void print_by_function(const struct report *report, struct table *table)
{
    report_print_table(report, table);
    print_legend(report);
    print_allocator_wrapper_hint(report->profile, report->stream);
    struct table *stacks = tabulate_stacks(report->profile);
    report_filter(report, stacks);
    print_largest(report, stacks, PEAK_BYTES,
                  "The most at the peak (--by heap-stack --sort peak has all)");
    print_largest(report, stacks, LEAKED_BYTES,
                  leaks_are_live(report->profile)
                      ? "The most still live (--by heap-stack --sort live has all)"
                      : "The most never freed (--by heap-stack --sort leaked has all)");
    table_free(stacks);
}

static void print_by_stack(const struct report *report, struct table *table)
{
    table_keep_first(table, report->top);
    for (unsigned i = 0; i < table->rows->len && !ferror(report->stream); i++)
        print_stack(report, table_row(table, i));
    table_print_left_out(table, report->stream);
    print_legend(report);
}

const struct report_view heap_view = {
    "heap", NO_ALLOCATIONS, tabulate_functions, print_by_function, true, .needs_profile = true};
const struct report_view heap_stack_view = {
    "heap-stack", NO_ALLOCATIONS,        tabulate_stacks,         print_by_stack,
    true,         .needs_profile = true, .print_row = print_stack};
