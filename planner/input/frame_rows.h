/* Runs the instructions of an unwind table, for the little that the planner needs of them.
 *
 * libdw would run a function's from the start for each question, and would allocate as much as a
 * register's number asks for. This takes one pass, and no memory but that of the rows. */
#ifndef PLANNER_INPUT_FRAME_ROWS_H
#define PLANNER_INPUT_FRAME_ROWS_H

#include <elfutils/libdw.h>

#include "planner/input/module_code.h"

/* Appends the rows of a part to the module's, and tells the part where they are. `instructions` are
 * those of its FDE. The frame is unknown from the first that is not understood. */
void frame_rows_read(struct module_code *module, struct described_part *part, const Dwarf_CIE *cie,
                     struct byte_cursor instructions);

#endif
