/* Finds a module's units of split DWARF, in its package (.dwp) or in their own .dwo files. A unit
 * is used only if it has its skeleton's id. */
#ifndef SYMBOLIZER_SPLIT_FILES_H
#define SYMBOLIZER_SPLIT_FILES_H

#include "symbolizer/locator.h"
#include "symbolizer/split_unit.h"

struct split_files;

/* `debug_path` is that of the file that has the skeletons, which may be the module. No file is
 * opened yet. The locator must outlive the result. */
struct split_files *split_files_new(struct locator *locator, const char *module_path,
                                    const char *debug_path);

/* Free the units first. */
void split_files_free(struct split_files *files);

/* Returns the name of the unit's .dwo file, or NULL if `die` is not the root of a skeleton. */
const char *split_file_name(Dwarf_Die *die);

/* Returns the skeleton's unit, for the caller to free, or NULL with `error` set. */
struct split_unit *split_files_find(struct split_files *files, struct skeleton *skeleton,
                                    GError **error);

#endif
