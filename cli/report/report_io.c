/* Reports of I/O, sleeps and polls: by call, target and calling function, and by the full stack. */
#include "cli/report/report.h"
#include "cli/report/stacks.h"
#include "cli/report/wait_notes.h"
#include "cli/term/text.h"
#include "support/format_number.h"

enum { CALL, TARGET, FUNCTION, CALLS, BYTES, WAIT_NS, MAX_NS, BLOCKED_NS, KIND, ESTIMATED, STACK };

static const struct column COLUMNS[] = {
    [CALL] = {"call", "call", COLUMN_TEXT, 6, 0},
    [TARGET] = {"target", "target", COLUMN_FULL_PATH, 7, 0},
    [FUNCTION] = {"function", "function", COLUMN_TEXT, 8, 0},
    [CALLS] = {"calls", "calls", COLUMN_COUNT, 3, 0},
    [BYTES] = {"bytes", "bytes", COLUMN_BYTES, 4, 1},
    [WAIT_NS] = {"wait_ns", "total", COLUMN_DURATION, 1, 0},
    [MAX_NS] = {"max_ns", "longest", COLUMN_DURATION, 5, 3},
    [BLOCKED_NS] = {"blocked_ns", "blocked", COLUMN_DURATION, 2, 2},
    [KIND] = {"kind", NULL, COLUMN_TEXT, 0, 0},
    [ESTIMATED] = {"estimated", NULL, COLUMN_FLAG, 0, 0},
    [STACK] = {"stack", NULL, COLUMN_LAZY, 0, 0},
};

/* Rows point at these names, so kinds are compared by address. */
static const struct {
    const char *name, *heading;
} KINDS[OFF_CPU_KINDS] = {
    [OFF_CPU_IO] = {"io", "I/O"},
    [OFF_CPU_IDLE] = {"idle", "Sleeps, polls and children, where waiting is the purpose"},
    [OFF_CPU_OTHER] = {"other", "Other waits in the kernel"},
};

/* Returns the row for the calls, which is new and zero if there was none. */
static struct table_row *row_for(struct table *table, GHashTable *rows, const struct profile_io *io,
                                 const struct profile_symbol *caller, bool by_stack)
{
    const char *function = profile_name(caller ? caller->name : NULL);
    char *key =
        g_strdup_printf("%p %p %p %p %d %u", (const void *)io->call, (const void *)io->target,
                        (const void *)function, caller ? (const void *)caller->file : NULL,
                        io->estimated, by_stack ? io->stack : 0);
    struct table_row *row = g_hash_table_lookup(rows, key);

    if (!row) {
        const enum off_cpu_kind kind = off_cpu_kind_of(io->awaits);
        const union cell cells[] = {
            [CALL] = {.text = profile_name(io->call)},
            [TARGET] = {.text = profile_name(io->target)},
            [FUNCTION] = {.text = function},
            [KIND] = {.text = KINDS[kind == OFF_CPU_LOCK ? OFF_CPU_OTHER : kind].name},
            [ESTIMATED] = {io->estimated},
            [STACK] = {io->stack},
        };
        row = table_add(table, cells);
        row->tag = io->estimated ? "estimated" : NULL;
    }
    g_hash_table_insert(rows, key, row);
    return row;
}

static struct table *tabulate(const struct profile *profile, bool by_stack)
{
    struct table *table = stacks_table_new(COLUMNS, G_N_ELEMENTS(COLUMNS), profile, by_stack);
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    table->name_column = FUNCTION;
    for (unsigned i = 0; i < profile->io->len; i++) {
        const struct profile_io *io = PROFILE_ROW(profile->io, io, i);
        const struct profile_symbol *caller = stack_locker(profile, io->stack);
        struct table_row *row = row_for(table, rows, io, caller, by_stack);
        table_row_add_member(row, caller);
        row->cells[CALLS].number += io->calls;
        row->cells[BYTES].number += io->bytes;
        row->cells[WAIT_NS].number += io->wait_ns;
        row->cells[BLOCKED_NS].number += io->blocked_ns;
        row->cells[MAX_NS].number = MAX(row->cells[MAX_NS].number, io->max_ns);
    }
    table_sort(table, WAIT_NS);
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
    const union cell *cells = row->cells;

    fputc('\n', report->stream);
    text_paragraph(report->stream, CLI_CYAN, NULL, "%s, %s: %s in %s%s%s", cells[CALL].text,
                   cells[TARGET].text, duration_text(cells[WAIT_NS].number).text,
                   counted(cells[CALLS].number, "call").text,
                   cells[BYTES].number || row->tag ? ", " : "",
                   cells[BYTES].number ? bytes_text(cells[BYTES].number).text
                   : row->tag          ? row->tag
                                       : "");
    stack_print(report->profile, (uint32_t)cells[STACK].number, "called from", report->stream);
}

/* Returns whether it has shown an estimate. */
static bool print_kind(const struct report *report, const struct table *all, enum off_cpu_kind kind,
                       bool by_stack)
{
    struct table *table = table_select(all, KIND, KINDS[kind].name);
    bool has_estimate = false;

    table_keep_first(table, report->top);
    if (kind != OFF_CPU_IO)
        table->columns[BYTES].place = 0;
    if (table->rows->len > 0)
        text_heading(report->stream, KINDS[kind].heading);
    for (unsigned i = 0; i < table->rows->len; i++) {
        has_estimate |= table_row(table, i)->cells[ESTIMATED].number;
        if (by_stack)
            print_stack(report, table_row(table, i));
    }
    if (by_stack)
        table_print_left_out(table, report->stream);
    else
        table_print_text(table, report->stream);
    table_free(table);
    return has_estimate;
}

static void print_calls(const struct report *report, const struct table *table, bool by_stack)
{
    bool has_estimate = false;

    print_unfinished_waits(report);
    if (report->profile->io->len == 0)
        print_absence(report, OFF_CPU_IO, "No thread had to wait for I/O.", "No I/O was recorded.");
    for (enum off_cpu_kind kind = OFF_CPU_IO; kind <= OFF_CPU_OTHER; kind++)
        has_estimate |= print_kind(report, table, kind, by_stack);
    if (has_estimate) {
        fputc('\n', report->stream);
        text_paragraph(report->stream, CLI_DIM, NULL, ESTIMATED_WAITS);
    }
    print_unexplained_time(report);
}

static void print_by_function(const struct report *report, struct table *table)
{
    print_calls(report, table, false);
}

static void print_by_stack(const struct report *report, struct table *table)
{
    print_calls(report, table, true);
}

const struct report_view io_view = {"io", NULL, tabulate_functions,   print_by_function,
                                    true, true, .needs_profile = true};
const struct report_view io_stack_view = {
    "io-stack", NULL, tabulate_stacks,       print_by_stack,
    true,       true, .needs_profile = true, .print_row = print_stack};
