#include "cli/browse/subjects.h"

#include "base/units.h"
#include "cli/common/command.h"
#include "support/format_number.h"

const struct subject SUBJECTS[SUBJECT_COUNT] = {
    [SUBJECT_FUNCTIONS] = {"function",
                           "Functions",
                           &function_view,
                           NULL,
                           "corrected_self_ns",
                           {"function", "source"}},
    [SUBJECT_TREE] = {"tree", "Tree"},
    [SUBJECT_SAMPLES] = {"cpu", "Samples", &cpu_view, NULL, "self_ns", {"function", "module"}},
    [SUBJECT_LOCKS] = {"lock", "Locks", &lock_view, &lock_stack_view, "wait_ns", {"lock", "kind"}},
    [SUBJECT_IO] =
        {"io", "I/O", &io_view, &io_stack_view, "wait_ns", {"call", "target", "function"}},
    [SUBJECT_HEAP] = {"heap", "Heap", &heap_view, &heap_stack_view, "bytes", {"function"}},
    [SUBJECT_SUMMARY] = {"summary", "Summary"},
    [SUBJECT_THREADS] =
        {"thread", "Threads", &thread_view, NULL, "corrected_total_ns", {"thread", "tid"}},
};

int subject_parse(const char *name, bool is_recent)
{
    const char *names[SUBJECT_COUNT + 1] = {NULL};

    for (int i = 0; i < SUBJECT_COUNT - is_recent; i++)
        names[i] = SUBJECTS[i].name;
    return cli_parse_choice("--by", name, names);
}

static struct column *column_of(const struct table *table, const char *key)
{
    const int index = table_find_column(table, key);

    return index < 0 ? NULL : &table->columns[index];
}

uint64_t per_second(const struct profile *profile, uint64_t value)
{
    const uint64_t ns = MAX(profile->run.end_ns - profile->run.start_ns, 1);

    return (uint64_t)(((unsigned __int128)value * NS_PER_SECOND + ns / 2) / ns);
}

void show_as_rate(struct table *table, const char *key, const char *heading,
                  const struct profile *profile)
{
    const int column = table_find_column(table, key);

    if (column < 0)
        return;
    table->columns[column].heading = heading;
    for (unsigned i = 0; i < table->rows->len; i++) {
        union cell *cell = &table_row(table, i)->cells[column];
        cell->number = per_second(profile, cell->number);
    }
}

static void adapt_to_interval(struct table *table)
{
    /* These are of the whole recording, or are not known before its end. */
    static const char *const HIDDEN[] = {"min_ns",     "max_ns",       "mean_ns",
                                         "peak_bytes", "peak_percent", "leaked_blocks"};
    const int growth = table_find_column(table, "leaked_bytes");

    for (size_t i = 0; i < G_N_ELEMENTS(HIDDEN); i++)
        if (column_of(table, HIDDEN[i]))
            column_of(table, HIDDEN[i])->place = 0;
    if (growth >= 0) {
        table->columns[growth].heading = "growth";
        table->columns[growth].type = COLUMN_GROWTH;
        table_sort(table, (unsigned)growth);
    }
}

/* The report has a table for each kind of wait. Here they share one, and a column tells which. */
static void show_kind_of_wait(struct table *table)
{
    struct column *kind = column_of(table, "kind");

    *kind = (struct column){kind->key, "kind", COLUMN_TEXT, column_of(table, "max_ns")->place};
    column_of(table, "max_ns")->drop_order = 3;
    column_of(table, "holder")->drop_order = 1;
}

/* The waits for the manager. They count as time off the CPU, but the corrected time lacks them. */
static uint64_t stall_of(const struct table_row *row)
{
    G_STATIC_ASSERT(offsetof(struct profile_function, symbol) == 0);
    uint64_t ns = 0;

    for (const GSList *symbol = row->members; symbol; symbol = symbol->next)
        ns += ((const struct profile_function *)symbol->data)->stall_self_ns;
    return ns;
}

/* Where threads wait much, the idle ones would lead the table. So it goes by the corrected time in
 * which each function was running. */
static void put_running_first(struct table *table)
{
    const int self = table_find_column(table, "corrected_self_ns"),
              running = table_find_column(table, "running_ns"),
              waiting = table_find_column(table, "waiting_ns"),
              runnable = table_find_column(table, "runnable_ns"),
              share = table_find_column(table, "share_percent");
    uint64_t all_ns = 0;

    for (unsigned i = 0; i < table->rows->len; i++) {
        union cell *cells = table_row(table, i)->cells;
        const uint64_t off_cpu_ns = cells[waiting].number + cells[runnable].number;
        const uint64_t not_running_ns = off_cpu_ns - MIN(off_cpu_ns, stall_of(table_row(table, i)));
        cells[running].number = cells[self].number - MIN(cells[self].number, not_running_ns);
        all_ns += cells[running].number;
    }
    for (unsigned i = 0; i < table->rows->len; i++) {
        union cell *cells = table_row(table, i)->cells;
        cells[share].real = percent_of(cells[running].number, all_ns);
    }
    table->columns[running].place = table->columns[share].place + 1;
    table->columns[self].drop_order = table->columns[waiting].drop_order;
    column_of(table, "sampled_percent")->place = 0;
    table_sort(table, (unsigned)running);
}

unsigned subject_order(const struct subject *subject, const struct table *table)
{
    const int running = table_find_column(table, "running_ns"),
              growth = table_find_column(table, "leaked_bytes");

    if (subject->view == &function_view && table->columns[running].place)
        return (unsigned)running;
    if (growth >= 0 && table->columns[growth].type == COLUMN_GROWTH)
        return (unsigned)growth;
    return (unsigned)table_find_column(table, subject->order);
}

struct table *subject_tabulate(const struct subject *subject, const struct report_view *view,
                               const struct report *report)
{
    struct table *table = view->tabulate(report->profile);

    if (view->hide_columns)
        view->hide_columns(report->profile, table);
    table_hide_raw(table);
    if (view == &function_view && column_of(table, "waiting_ns")->place)
        put_running_first(table);
    if (view == &io_view)
        column_of(table, "bytes")->drop_order = 0;
    if (view == &lock_view)
        show_kind_of_wait(table);
    if (report->is_recent)
        adapt_to_interval(table);
    if (report->is_recent && view == subject->view) {
        show_as_rate(table, "calls", "calls/s", report->profile);
        show_as_rate(table, "allocations", "allocs/s", report->profile);
    }
    return table;
}

char *subject_row_key(const struct subject *subject, const struct table *table,
                      const struct table_row *row)
{
    GString *key = g_string_new(NULL);
    g_autoptr(GString) cell = g_string_new(NULL);

    for (const char *const *name = subject->identity; *name; name++) {
        table_cell_text(cell, table, row, (unsigned)table_find_column(table, *name), false);
        g_string_append_printf(key, "%s\n", cell->str);
    }
    return g_string_free(key, FALSE);
}
