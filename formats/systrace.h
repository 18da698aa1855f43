/* Chrome's JSON has no events for scheduling. It takes ftrace's text instead, in time order, as
 * one string beside them. */
#ifndef FORMATS_SYSTRACE_H
#define FORMATS_SYSTRACE_H

#include "formats/names.h"
#include "formats/spool.h"

struct systrace;

struct systrace *systrace_new(void);
void systrace_free(struct systrace *systrace);

/* Takes scheduling records, in any order. */
void systrace_add(struct systrace *systrace, const struct fxt_record *record);

/* Writes a comma and the member of the outermost object, unless there were no records. */
bool systrace_write(struct systrace *systrace, const struct names *names, struct spool *file,
                    GError **error);

#endif
