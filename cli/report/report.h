/* The views of `fxtprof report`, one for each value of --by. */
#ifndef CLI_REPORT_REPORT_H
#define CLI_REPORT_REPORT_H

#include "analysis/profile/profile.h"
#include "cli/report/row_filter.h"
#include "cli/table/table.h"

#define NO_SCHEDULING                                                                              \
    "No context switches were recorded, so runnable time is unknown, and waiting is the time in "  \
    "the calls that fxtprof hooks."

struct report {
    const struct profile *profile;
    FILE *stream;
    const struct row_filter *filter;
    unsigned top;   /* 0: no limit */
    bool is_recent; /* the profile is the answer to the request `recent` of docs/formats.md */
};

struct report_view {
    const char *name;
    const char *when_empty; /* NULL for the advice on a profile without calls */

    /* Returns a new table with every row, in the view's default order. A row's members are the
     * struct profile_symbol of the functions in it, for the filter. */
    struct table *(*tabulate)(const struct profile *profile);

    /* Prints the table, which is already filtered and sorted. It must apply `top` itself. */
    void (*print_text)(const struct report *report, struct table *table);

    bool has_stacks;       /* its rows come from frames, so --through applies */
    bool explains_absence; /* print_text is called even without rows, and when_empty is not used */
    bool needs_profile;    /* its rows cannot be counted from the timeline */

    /* Either may be NULL. The first hides the columns that say little about these rows. The second
     * is for a view by stack, and prints one row with its stacks. */
    void (*hide_columns)(const struct profile *profile, struct table *table);
    void (*print_row)(const struct report *report, const struct table_row *row);
};

extern const struct report_view function_view, thread_view, process_view, module_view, file_view;
extern const struct report_view lock_view, lock_stack_view, heap_view, heap_stack_view;
extern const struct report_view cpu_view, line_view, unpatched_view, mmap_view, mmap_stack_view;
extern const struct report_view io_view, io_stack_view, call_view;

/* Drops the rows that the filter does not keep. */
void report_filter(const struct report *report, struct table *table);

/* Prints the first `top` rows. The simplest views use this as their print_text. */
void report_print_table(const struct report *report, struct table *table);

#endif
