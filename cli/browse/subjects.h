/* The tabs of `browse` and `top`, and the report's views as they show them. */
#ifndef CLI_BROWSE_SUBJECTS_H
#define CLI_BROWSE_SUBJECTS_H

#include "cli/report/report.h"

enum subject_id {
    SUBJECT_FUNCTIONS,
    SUBJECT_TREE,
    SUBJECT_SAMPLES,
    SUBJECT_LOCKS,
    SUBJECT_IO,
    SUBJECT_HEAP,
    SUBJECT_SUMMARY,
    SUBJECT_THREADS, /* last, since `top` lacks it */
    SUBJECT_COUNT,
};

struct subject {
    const char *name;                      /* for --by */
    const char *title;                     /* on its tab */
    const struct report_view *view;        /* NULL unless it is a table */
    const struct report_view *stacks_view; /* NULL unless its rows are sums of stacks */
    const char *order;                     /* the key of the column that the view sorts by */
    const char *identity[4];               /* the keys of the columns that tell its rows apart */
};

extern const struct subject SUBJECTS[SUBJECT_COUNT];

/* Returns the one that --by names, or -1 after printing what that accepts. */
int subject_parse(const char *name, bool is_recent);

/* Returns a new table from one of the subject's two views, with the columns for a screen. For a
 * recent profile, those are the ones that make sense for an interval. */
struct table *subject_tabulate(const struct subject *subject, const struct report_view *view,
                               const struct report *report);

/* The column that such a table of the first view is sorted by. */
unsigned subject_order(const struct subject *subject, const struct table *table);

/* Returns a text that is the same for the rows of one thing, in either view and in any profile. The
 * caller frees it. */
char *subject_row_key(const struct subject *subject, const struct table *table,
                      const struct table_row *row);

/* Turns the table's column of that key, if it has one, into a rate. */
void show_as_rate(struct table *table, const char *key, const char *heading,
                  const struct profile *profile);

/* Scales a figure of a recent profile to one second. */
uint64_t per_second(const struct profile *profile, uint64_t value);

#endif
