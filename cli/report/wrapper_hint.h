/* Suggests --through where one function hides those that waited or allocated. Otherwise these print
 * nothing. */
#ifndef CLI_REPORT_WRAPPER_HINT_H
#define CLI_REPORT_WRAPPER_HINT_H

#include <stdio.h>

#include "analysis/profile/profile.h"

void print_lock_wrapper_hint(const struct profile *profile, FILE *stream);
void print_allocator_wrapper_hint(const struct profile *profile, FILE *stream);

#endif
