/* Checks what can be told from one record alone. */
#ifndef CLI_CHECK_VALUES_H
#define CLI_CHECK_VALUES_H

#include "cli/check/findings.h"
#include "fxt/record.h"

/* Returns false if Perfetto would take nothing from the record, because of a problem. */
bool check_values(const struct fxt_record *record, uint64_t offset, struct findings *findings);

/* Whether Perfetto takes the argument as a counter's value. */
static inline bool is_counter_value(const struct fxt_argument *argument)
{
    return argument->type >= FXT_ARGUMENT_INT32 && argument->type <= FXT_ARGUMENT_DOUBLE;
}

#endif
