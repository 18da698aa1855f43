/* The report of the functions that PATCH chose, but that were left alone. */
#include "cli/report/report.h"
#include "cli/report/stacks.h"

enum { UNPATCHED_NAME, UNPATCHED_REASON, UNPATCHED_SOURCE, UNPATCHED_MODULE };

static const struct column COLUMNS[] = {
    [UNPATCHED_NAME] = {"function", "function", COLUMN_TEXT, 2, 0},
    [UNPATCHED_REASON] = {"reason", "reason", COLUMN_TEXT, 3, 0},
    [UNPATCHED_SOURCE] = {"source", "source", COLUMN_PATH, 4, 2},
    [UNPATCHED_MODULE] = {"module", "module", COLUMN_PATH, 1, 1},
};

static struct table *tabulate_unpatched(const struct profile *profile)
{
    struct table *table = table_new(COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (unsigned i = 0; i < profile->unpatched->len; i++) {
        const struct profile_unpatched *function = PROFILE_ROW(profile->unpatched, unpatched, i);
        const union cell cells[G_N_ELEMENTS(COLUMNS)] = {
            {.text = profile_name(function->symbol.name)},
            {.text = profile_name(function->reason)},
            {.text = symbol_source_text(table, &function->symbol)},
            {.text = profile_module_path(profile, &function->symbol)},
        };
        table_row_add_member(table_add(table, cells), &function->symbol);
    }
    table_sort(table, UNPATCHED_NAME);
    table_sort(table, UNPATCHED_MODULE);
    return table;
}

const struct report_view unpatched_view = {
    "unpatched", "No function is listed as left alone by `fxtprof record -P`.", tabulate_unpatched,
    report_print_table};
