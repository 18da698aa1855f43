/* Finds the files that hold a module's symbols and debug information. */
#ifndef SYMBOLIZER_LOCATOR_H
#define SYMBOLIZER_LOCATOR_H

#include "symbolizer/elf_image.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

struct locator;

struct locator *locator_new(const char *const *debug_dirs, bool debuginfod);
void locator_free(struct locator *locator);

/* The richest file, other than `binary` itself, that belongs to the module; NULL if there is none.
 * `build_id` and `binary` may be NULL. With neither, all there is to go by is the file's name. */
struct elf_image *locator_find(struct locator *locator, const char *path, const char *build_id,
                               const struct elf_image *binary);

/* The file into which dwz moved what `debug_file` shares with others, or NULL. */
struct elf_image *locator_find_shared(struct locator *locator, const struct elf_image *debug_file);

/* A file in the user's debug folders that has the module's name, whatever its build id, or NULL. */
struct elf_image *locator_find_by_name(struct locator *locator, const char *path);

#endif
