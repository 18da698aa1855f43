/* The report of the slowest calls of the functions whose values were recorded. */
#include "cli/report/report.h"
#include "cli/report/stacks.h"
#include "support/patterns.h"

enum { CALL, FUNCTION, DURATION, START, PID, TID, SOURCE, COLUMNS };

static const struct column CALL_COLUMNS[COLUMNS] = {
    [CALL] = {"call", "call", COLUMN_VALUES, 4, 0},
    [FUNCTION] = {"function", "function", COLUMN_TEXT, 0, 0},
    [DURATION] = {"duration_ns", "took", COLUMN_DURATION, 1, 0},
    [START] = {"start_ns", "began after", COLUMN_DURATION, 2, 1},
    [PID] = {"pid", "pid", COLUMN_ID, 0, 0},
    [TID] = {"tid", "thread", COLUMN_ID, 3, 2},
    [SOURCE] = {"source", "source", COLUMN_PATH, 0, 0},
};

static struct table *tabulate_calls(const struct profile *profile)
{
    struct table *table = table_new(CALL_COLUMNS, COLUMNS);

    table->name_column = FUNCTION;
    for (unsigned i = 0; i < profile->slow_calls->len; i++) {
        const struct profile_slow_call *call = PROFILE_ROW(profile->slow_calls, slow_call, i);
        g_autofree char *text = name_with_values(profile_name(call->symbol.name), call->values);
        const union cell cells[COLUMNS] = {
            [CALL] = {.text = table_printf(table, "%s", text)},
            [FUNCTION] = {.text = profile_name(call->symbol.name)},
            [DURATION] = {call->duration_ns},
            [START] = {call->start_ns - MIN(call->start_ns, profile->run.start_ns)},
            [PID] = {call->pid},
            [TID] = {call->tid},
            [SOURCE] = {.text = symbol_source_text(table, &call->symbol)},
        };
        table_row_add_member(table_add(table, cells), &call->symbol);
    }
    table_sort(table, DURATION);
    return table;
}

const struct report_view call_view = {
    "call", "No call has values. To record a function's, add `--args NAME` to `fxtprof record`.",
    tabulate_calls, report_print_table, .needs_profile = true};
