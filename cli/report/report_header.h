/* The header of a report: a summary of the run, and the limits of its profile. */
#ifndef CLI_REPORT_REPORT_HEADER_H
#define CLI_REPORT_REPORT_HEADER_H

#include <stdio.h>

#include "analysis/profile/profile.h"
#include "cli/table/table.h"

/* Returns what to tell the user about a profile that has no calls. */
const char *no_calls_advice(const struct profile *profile);

/* Prints the header as text. It shows `path` if the command is not known. */
void report_header_print(const struct profile *profile, const char *path, FILE *stream);

/* Prints only the caveats: that the profile covers a window of the run, its losses and its
 * notes. */
void report_header_print_caveats(const struct profile *profile, FILE *stream);

/* Warns of a window and of losses on standard error, for formats that have no place for them. */
void report_header_warn(const struct profile *profile, const char *path);

/* Warns on standard error if the heap's figures are estimates. */
void report_header_warn_of_estimates(const struct profile *profile, const char *path);

/* Warns if frees may have been missed, for an output of leaks that has no header. */
void report_header_warn_of_leaks(const struct profile *profile, const char *path);

/* Prints the header as a JSON object, without a final newline. */
void report_header_print_json(const struct profile *profile, FILE *stream);

/* Prints a whole CSV or JSON document with the table's rows. CSV has no place for the header, so
 * its caveats go to standard error. */
void report_header_print_with_rows(const struct profile *profile, const char *path,
                                   const struct table *table, enum table_format format,
                                   FILE *stream);

#endif
