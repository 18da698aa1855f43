/* A call tree as a table, with a row for each node and lines that show its branches. */
#ifndef CLI_TREE_TREE_TABLE_H
#define CLI_TREE_TREE_TABLE_H

#include "analysis/views/call_tree.h"
#include "cli/table/table.h"

/* `shown` has a flag for each node. A row's subject is its struct call_tree_node. With
 * `marks_folds`, a plus stands before each node whose first child is not shown. */
struct table *tree_tabulate(const GArray *tree, const bool *shown, bool of_samples,
                            bool marks_folds);

/* Prepares the table for text. */
void tree_choose_columns(struct table *table, const struct profile *profile, bool of_samples,
                         bool of_callers);

#endif
