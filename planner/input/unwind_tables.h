/* Reads .eh_frame, which a stripped file still has, and the exception tables that it points to. */
#ifndef PLANNER_INPUT_UNWIND_TABLES_H
#define PLANNER_INPUT_UNWIND_TABLES_H

#include "planner/input/module_code.h"

/* Fills in the module's parts, frame rows and landing pads. Its sections must be known. Returns
 * false if it has no unwind tables. */
bool unwind_tables_read(struct module_code *module, const struct elf_image *image);

#endif
