/* Reads .eh_frame, which a stripped file still has, and the exception tables that it points to. */
#ifndef PLANNER_INPUT_UNWIND_TABLES_H
#define PLANNER_INPUT_UNWIND_TABLES_H

#include "planner/input/module_code.h"

/* Fills in the module's parts, landing pads and `frame_size`. Its sections must be known. Returns
 * false if it has no unwind tables. */
bool unwind_tables_read(struct module_code *module, const struct elf_image *image);

/* Frees what `frame_size` needs. */
void unwind_tables_close(struct module_code *module);

#endif
