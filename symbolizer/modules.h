/* The modules that a symbolizer knows. Their symbols and DWARF are read when first needed. This
 * header is private to symbolizer/. */
#ifndef SYMBOLIZER_MODULES_H
#define SYMBOLIZER_MODULES_H

#include "symbolizer/debug_info.h"
#include "symbolizer/dwarf/type_reader.h"
#include "symbolizer/locator.h"
#include "symbolizer/machine_code.h"
#include "symbolizer/symbol_table.h"
#include "symbolizer/symbolizer.h"

struct symbolizer {
    struct locator *locator;
    bool system_lines, finds_ifuncs, reads_signatures;
    GHashTable *files;     /* by path, and build id or file version */
    GHashTable *variables; /* from a name to the struct elf_symbol that was first given it */
    GStringChunk *strings;
    int64_t spare_descriptors;
};

struct symbol_file {
    struct symbolizer *symbolizer;
    const char *path, *build_id;
    int fd;
    struct stat version; /* identifies a file with no build id; zero if it had no descriptor */
    const char *problem;
    struct symbol_table *symbols; /* NULL until first needed */
    struct debug_info *debug_info;
    bool debug_info_tried;
    bool needs_debug_info;     /* whatever it costs to read */
    struct type_reader *types; /* these two are NULL until a signature needs them */
    struct machine_code *code;
    GArray *unwind_entries; /* of struct range; NULL until first needed */
    GHashTable *functions, *callees, *frames, *objects; /* cached results, by address */
    GHashTable *standard_types;                         /* for member_at */
};

/* Frees `text`, and returns an equal string that lives as long as the symbolizer. */
const char *symbolizer_intern(struct symbolizer *symbolizer, char *text);

/* Returns the module's symbols. The table is empty if the module cannot be read. */
struct symbol_table *module_symbols(struct symbol_file *file);

/* Returns the module's debug information, or NULL if it has none. */
struct debug_info *module_debug_info(struct symbol_file *file);

/* The same, even if that is a system's package and `system_lines` is off. */
struct debug_info *module_whole_debug_info(struct symbol_file *file);

#endif
