/* The short story of a run: what a reader should know before its figures. */
#ifndef CLI_REPORT_REPORT_HEADER_H
#define CLI_REPORT_REPORT_HEADER_H

#include <stdio.h>

#include "analysis/profile/profile.h"
#include "cli/table/table.h"

#define NO_CALLS_ADVICE                                                                            \
    "No calls were recorded. To see them, compile the program with the flags that `fxtprof "       \
    "flags` prints. Waits and allocations need none: try `fxtprof report --by lock` or `--by "     \
    "heap`."

/* The head of a report. `path` stands in for a command that is not known. */
void report_header_print(const struct profile *profile, const char *path, FILE *stream);

/* Only what limits the figures: a window, losses and notes. */
void report_header_print_caveats(const struct profile *profile, FILE *stream);

/* Where the output has no room for those: a window and losses, on standard error. */
void report_header_warn(const struct profile *profile, const char *path);

/* An object, with no last newline. */
void report_header_print_json(const struct profile *profile, FILE *stream);

/* A whole CSV or JSON document of rows from the profile. */
void report_header_print_with_rows(const struct profile *profile, const char *path,
                                   const struct table *table, enum table_format format,
                                   FILE *stream);

#endif
