/* What a reader of samples needs to be told, in whichever view shows them. */
#ifndef CLI_REPORT_SAMPLE_NOTES_H
#define CLI_REPORT_SAMPLE_NOTES_H

#include <stdio.h>

#include "analysis/profile/profile.h"

#define NO_SAMPLES                                                                                 \
    "The trace has no samples. The run may have used too little CPU time, SAMPLE was off, or the " \
    "kernel refused; SAMPLER=timer needs no permission."

/* Prints how many samples there are, what [fxtprof] and [kernel] mean if there are any, and whether
 * the kernel was left out. */
void sample_notes_print(const struct profile *profile, FILE *stream);

/* Whether this is "module+0xoffset", which stands for a missing name. `name` may be NULL. */
bool name_is_address(const char *name);

/* Prints how to get names for such addresses. */
void print_address_hint(FILE *stream);

#endif
