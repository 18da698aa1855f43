/* The modules that a symbolizer knows, and how their symbols and DWARF come to be read. */
#ifndef SYMBOLIZER_MODULES_H
#define SYMBOLIZER_MODULES_H

#include "symbolizer/debug_info.h"
#include "symbolizer/locator.h"
#include "symbolizer/symbol_table.h"
#include "symbolizer/symbolizer.h"

struct symbolizer {
    struct locator *locator;
    bool system_lines;
    GHashTable *files; /* by what identifies them */
    GStringChunk *strings;
    int64_t spare_descriptors;
};

struct symbol_file {
    struct symbolizer *symbolizer;
    const char *path, *build_id;
    int fd;
    struct stat version; /* stands in for a build id; zero if there never was a descriptor */
    const char *problem;
    struct symbol_table *symbols; /* NULL until first needed */
    struct debug_info *debug_info;
    bool debug_info_tried;
    GHashTable *functions, *frames; /* answers, by address */
};

/* Takes over `text`, and returns an equal string that lives as long as the symbolizer. */
const char *symbolizer_intern(struct symbolizer *symbolizer, char *text);

/* The module's own file, if it still is what was loaded; otherwise NULL. The caller frees it. */
struct elf_image *module_open_binary(struct symbol_file *file);

/* Empty if the module cannot be read. */
struct symbol_table *module_symbols(struct symbol_file *file);

/* NULL if the module has none. */
struct debug_info *module_debug_info(struct symbol_file *file);

#endif
