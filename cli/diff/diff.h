/* Two traces, side by side: what the parts of `fxtprof diff` share. */
#ifndef CLI_DIFF_DIFF_H
#define CLI_DIFF_DIFF_H

#include <stdio.h>

#include "analysis/views/noise.h"
#include "cli/table/table.h"

struct diff {
    const char *paths[2];
    struct profile *profiles[2];
    GPtrArray *functions; /* the struct compared_function that the filter keeps */
    struct compared_function total;
    struct noise noise;
};

/* In changes.c. */

struct changed_function {
    const struct compared_function *function;
    struct change change;
};

/* Returns a new array of struct changed_function: those whose change is no noise, the largest
 * first. */
GArray *diff_changes(const struct diff *diff, enum measure_id measure);

/* What is judged unless --on says otherwise. */
enum measure_id diff_default_measure(const struct diff *diff);

/* Returns the path of a trace that has no samples, or NULL. */
const char *diff_without_samples(const struct diff *diff);

/* In output.c. */

/* Returns a text such as "1.00 ms → 2.00 ms (+100.0%)". The caller frees it. */
char *change_text(const uint64_t values[2], enum measure_id measure);

/* A `top` of 0 prints all rows. */
void diff_print_text(const struct diff *diff, unsigned top, FILE *stream);
void diff_print_data(const struct diff *diff, enum table_format format, unsigned top, FILE *stream);

/* In gate.c. */

/* For --on, by enum measure_id, and then NULL. */
extern const char *const MEASURE_NAMES[];

/* Returns false, after saying why, if the measure grew by more than the limit or cannot be
 * judged. */
bool diff_passes(const struct diff *diff, enum measure_id measure, double limit_percent);

#endif
