/* Finds the files that hold a module's symbols and debug information. The caller frees each image
 * that is returned. */
#ifndef SYMBOLIZER_LOCATOR_H
#define SYMBOLIZER_LOCATOR_H

#include "symbolizer/elf_image.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

struct locator;

/* `debug_dirs` is NULL or a NULL-terminated list, and is copied. The network is used only with
 * `debuginfod`. */
struct locator *locator_new(const char *const *debug_dirs, bool debuginfod);
void locator_free(struct locator *locator);

/* Returns the module's file that has the most debug information, other than `binary` itself, or
 * NULL. `build_id` and `binary` may be NULL; if both are, files are matched by name only. */
struct elf_image *locator_find(struct locator *locator, const char *path, const char *build_id,
                               const struct elf_image *binary);

/* Returns the file into which dwz moved the DWARF that `debug_file` shares with others, or NULL. */
struct elf_image *locator_find_shared(struct locator *locator, const struct elf_image *debug_file);

/* Both return a new array of the paths to try for split DWARF: for the module's package (.dwp), and
 * for the .dwo file `name` that a compiler wrote while in `build_folder`, which may be NULL. The
 * skeletons are in the file at `debug_path`. */
GPtrArray *locator_package_paths(struct locator *locator, const char *module_path,
                                 const char *debug_path);
GPtrArray *locator_object_paths(struct locator *locator, const char *debug_path,
                                const char *build_folder, const char *name);

/* Returns a file in the user's debug folders that has the module's name, whatever its build id, or
 * NULL. */
struct elf_image *locator_find_by_name(struct locator *locator, const char *path);

#endif
