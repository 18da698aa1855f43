/* The last pass of cut: writes what the plan keeps, counting it in the plan's budget. */
#ifndef CLI_CUT_REWRITE_H
#define CLI_CUT_REWRITE_H

#include "cli/cut/plan.h"

bool rewrite_trace(struct plan *plan, struct fxt_writer *writer, GError **error);

#endif
