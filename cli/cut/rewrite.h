/* The last pass of cut: writes what the plan keeps, counting it in the plan's budget. */
#ifndef CLI_CUT_REWRITE_H
#define CLI_CUT_REWRITE_H

#include "cli/cut/plan.h"

/* Returns false, with `error` set, if reading fails. Closing the writer reports a failure to
 * write. */
bool rewrite_trace(struct cut_plan *plan, struct fxt_writer *writer, GError **error);

#endif
