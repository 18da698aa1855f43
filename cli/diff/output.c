/* The changes, as text, CSV or JSON. */
#include <math.h>

#include "analysis/views/leaks.h"
#include "cli/diff/diff.h"
#include "cli/report/report_header.h"
#include "cli/term/text.h"
#include "support/format_number.h"

struct wording {
    const char *label;
    const char *headings[2]; /* of those that grew, and those that shrank */
};

static const struct measure {
    struct wording wording;
    enum column_type type;
    struct number_text (*text)(uint64_t value);
} MEASURES[MEASURE_COUNT] = {
    {{"Time", {"Slower", "Faster"}}, COLUMN_DURATION, duration_text},
    {{"Calls", {"Called more", "Called less"}}, COLUMN_COUNT, count_text},
    {{"Allocs", {"Allocated more often", "Allocated less often"}}, COLUMN_COUNT, count_text},
    {{"Bytes", {"Allocated more bytes", "Allocated fewer bytes"}}, COLUMN_BYTES, bytes_text},
    {{"Peak", {"Held more at the peak", "Held less at the peak"}}, COLUMN_BYTES, bytes_text},
    {{"Leaked", {"Leaked more", "Leaked less"}}, COLUMN_BYTES, bytes_text},
    {{"CPU", {"More CPU time", "Less CPU time"}}, COLUMN_DURATION, duration_text},
    {{"Mapped", {"Has more mapped", "Has less mapped"}}, COLUMN_BYTES, bytes_text},
    {{"RSS"}, COLUMN_BYTES, bytes_text},
};

static const struct wording LIVE = {"Live", {"Holds more live bytes", "Holds fewer live bytes"}};

static const struct wording *wording_of(const struct diff *diff, enum measure_id measure)
{
    return measure == MEASURE_LEAKED && leaks_are_live(diff->profiles[AFTER])
               ? &LIVE
               : &MEASURES[measure].wording;
}

char *change_text(const uint64_t values[2], enum measure_id measure)
{
    double change = compared_change(values);
    g_autofree char *percent = isinf(change) ? g_strdup("new") : g_strdup_printf("%+.1f%%", change);
    return g_strdup_printf("%s → %s (%s)", MEASURES[measure].text(values[BEFORE]).text,
                           MEASURES[measure].text(values[AFTER]).text, percent);
}

/* Prints the functions that grew, or those that shrank. */
static void print_changes(const struct diff *diff, const GArray *changes, enum measure_id measure,
                          bool shrank, unsigned top, FILE *stream)
{
    enum column_type type = MEASURES[measure].type;
    const struct column columns[] = {
        {NULL, "function", COLUMN_TEXT, 5, 0}, {NULL, "before", type, 1, 0},
        {NULL, "after", type, 2, 0},           {NULL, "by", type, 3, 1},
        {NULL, "change", COLUMN_CHANGE, 4, 0},
    };
    struct table *table = table_new(columns, G_N_ELEMENTS(columns));
    for (unsigned i = 0; i < changes->len; i++) {
        const struct changed_function *row = &g_array_index(changes, struct changed_function, i);
        const uint64_t *values = row->change.values;
        if ((values[AFTER] < values[BEFORE]) == shrank)
            table_add(table, (union cell[]){{.text = row->function->label},
                                            {values[BEFORE]},
                                            {values[AFTER]},
                                            {compared_distance(values)},
                                            {.real = compared_change(values)}});
    }
    if (table->rows->len > 0)
        text_heading(stream, wording_of(diff, measure)->headings[shrank]);
    table_keep_first(table, top);
    table_print_text(table, stream);
    table_free(table);
}

static bool is_compared(const struct diff *diff, enum measure_id measure)
{
    const uint64_t *values = diff->total.values[measure];

    if (measure == MEASURE_RESIDENT)
        return values[BEFORE] && values[AFTER];
    return (values[BEFORE] || values[AFTER]) &&
           !(measure == MEASURE_CPU && diff_without_samples(diff));
}

/* Whether both are of one recording, so that the second's figures include the first's. */
static bool are_of_one_run(const struct diff *diff)
{
    const struct profile_run *first = &diff->profiles[BEFORE]->run;
    const struct profile_run *second = &diff->profiles[AFTER]->run;

    return profile_find_note(diff->profiles[BEFORE], PROFILE_SNAPSHOT) &&
           first->start_ns == second->start_ns && first->end_ns < second->end_ns;
}

static void print_head(const struct diff *diff, FILE *stream)
{
    for (enum side side = BEFORE; side <= AFTER; side++) {
        const struct profile_run *run = &diff->profiles[side]->run;
        text_paragraph(stream, CLI_BOLD, side == BEFORE ? "Before" : "After", "%s%s%s%s",
                       diff->paths[side], run->command ? ": " : "",
                       run->command ? run->command : "",
                       run->heap_sample_bytes ? " (heap figures are estimates)" : "");
        report_header_print_caveats(diff->profiles[side], stream);
    }
    if (are_of_one_run(diff))
        text_paragraph(
            stream, CLI_BOLD, "Growth", "over %s of one run; times and counts run from its start",
            duration_text(diff->profiles[AFTER]->run.end_ns - diff->profiles[BEFORE]->run.end_ns)
                .text);
    for (enum measure_id measure = 0; measure < MEASURE_COUNT; measure++) {
        g_autofree char *change = change_text(diff->total.values[measure], measure);
        if (is_compared(diff, measure))
            text_paragraph(stream, CLI_BOLD, wording_of(diff, measure)->label, "%s", change);
    }
}

static void print_legend(const struct diff *diff, bool has_changes, FILE *stream)
{
    const bool has_scheduling =
        diff->profiles[BEFORE]->run.has_scheduling && diff->profiles[AFTER]->run.has_scheduling;
    unsigned muted = 0;

    for (unsigned i = 0; i < diff->functions->len; i++)
        muted += ((const struct compared_function *)diff->functions->pdata[i])->muted;
    fputc('\n', stream);
    if (has_changes)
        text_paragraph(stream, CLI_DIM, NULL,
                       "Times are self times, %s; changes within the noise are left out.",
                       has_scheduling ? "without preemption"
                                      : "with preemption, since no context switches were recorded");
    else
        text_paragraph(stream, CLI_PLAIN, NULL, "No function changed by more than the noise.");
    if (muted)
        text_paragraph(stream, CLI_DIM, NULL,
                       "The calls of %s are not compared; the time is in the callers.",
                       counted(muted, "muted function").text);
    if (diff_without_samples(diff) && diff->total.samples > 0)
        text_paragraph(stream, CLI_DIM, NULL, "CPU time is not compared: %s has no samples.",
                       diff_without_samples(diff));
}

void diff_print_text(const struct diff *diff, unsigned top, FILE *stream)
{
    /* Between snapshots everything else grows as a matter of course, so memory comes first. */
    static const enum measure_id ORDERS[2][MEASURE_RESIDENT] = {
        {MEASURE_TIME, MEASURE_CALLS, MEASURE_ALLOCATIONS, MEASURE_BYTES, MEASURE_PEAK,
         MEASURE_LEAKED, MEASURE_MAPPED, MEASURE_CPU},
        {MEASURE_LEAKED, MEASURE_MAPPED, MEASURE_PEAK, MEASURE_ALLOCATIONS, MEASURE_BYTES,
         MEASURE_TIME, MEASURE_CALLS, MEASURE_CPU},
    };
    const enum measure_id *order = ORDERS[are_of_one_run(diff)];
    bool has_changes = false;

    print_head(diff, stream);
    for (unsigned i = 0; i < G_N_ELEMENTS(*ORDERS); i++) {
        if (!is_compared(diff, order[i]))
            continue;
        g_autoptr(GArray) changes = diff_changes(diff, order[i]);
        print_changes(diff, changes, order[i], false, top, stream);
        print_changes(diff, changes, order[i], true, top, stream);
        has_changes |= changes->len > 0;
    }
    print_legend(diff, has_changes, stream);
}

/* A pair of values takes three columns. */
#define PAIR(before_and_after, change)                                                             \
    {.key = before_and_after "_before", .type = COLUMN_COUNT},                                     \
        {.key = before_and_after "_after", .type = COLUMN_COUNT},                                  \
    {                                                                                              \
        .key = change "_change_percent", .type = COLUMN_CHANGE                                     \
    }

static const struct column COLUMNS[] = {
    {.key = "function", .type = COLUMN_TEXT},
    PAIR("self_ns", "self"),
    PAIR("calls", "calls"),
    PAIR("allocations", "allocations"),
    PAIR("bytes", "bytes"),
    PAIR("peak_bytes", "peak"),
    PAIR("leaked_bytes", "leaked"),
    {.key = "file", .type = COLUMN_TEXT},
    PAIR("cpu_ns", "cpu"),
    PAIR("mapped_bytes", "mapped"),
    PAIR("net_ns", "net"),
    {.key = "muted", .type = COLUMN_FLAG},
};

static union cell *put_pair(union cell *cell, const uint64_t values[2])
{
    cell[0].number = values[BEFORE];
    cell[1].number = values[AFTER];
    cell[2].real = compared_change(values);
    return cell + 3;
}

static void add_row(struct table *table, const struct compared_function *function)
{
    union cell *cell = table_add(table, NULL)->cells;

    cell++->text = function->name;
    cell = put_pair(cell, function->corrected_ns);
    for (enum measure_id measure = MEASURE_CALLS; measure <= MEASURE_LEAKED; measure++)
        cell = put_pair(cell, function->values[measure]);
    cell++->text = function->path;
    cell = put_pair(cell, function->values[MEASURE_CPU]);
    cell = put_pair(cell, function->values[MEASURE_MAPPED]);
    cell = put_pair(cell, function->values[MEASURE_TIME]);
    cell->number = function->muted;
}

static int by_largest_difference(gconstpointer left, gconstpointer right, gpointer is_by_samples)
{
    const struct compared_function *a = *(void *const *)left, *b = *(void *const *)right;
    uint64_t of_a = compared_distance(is_by_samples ? a->values[MEASURE_CPU] : a->corrected_ns);
    uint64_t of_b = compared_distance(is_by_samples ? b->values[MEASURE_CPU] : b->corrected_ns);
    return of_a != of_b ? (of_a < of_b ? 1 : -1) : strcmp(a->label, b->label);
}

void diff_print_data(const struct diff *diff, enum table_format format, unsigned top, FILE *stream)
{
    struct table *table = table_new(COLUMNS, G_N_ELEMENTS(COLUMNS));

    g_ptr_array_sort_with_data(diff->functions, by_largest_difference,
                               GUINT_TO_POINTER(diff_default_measure(diff) == MEASURE_CPU));
    for (unsigned i = 0; i < diff->functions->len; i++)
        add_row(table, diff->functions->pdata[i]);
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
