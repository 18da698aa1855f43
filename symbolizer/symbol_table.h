/* A module's ELF symbols by address, one for each: of aliases, the most public. */
#ifndef SYMBOLIZER_SYMBOL_TABLE_H
#define SYMBOLIZER_SYMBOL_TABLE_H

#include "symbolizer/elf_image.h"
#include "symbolizer/ranges.h"

struct elf_symbol {
    struct range range;
    const char *name; /* as the linker has it */
    bool local;
    bool imported; /* the PLT entry that a non-PIE program uses as another module's function */
};

struct symbol_table {
    GArray *functions, *variables; /* of struct elf_symbol, for ranges_find() */
    GPtrArray *needed;             /* of a non-PIE program: its libraries' names */
    GHashTable *exports;           /* built by symbol_table_export() */
    GPtrArray *string_tables;
};

/* Either image may be NULL. The table does not refer to them afterwards. */
struct symbol_table *symbol_table_read(const struct elf_image *binary,
                                       const struct elf_image *debug_file);
void symbol_table_free(struct symbol_table *table);

/* The function that other modules reach by `name`, or NULL. */
const struct elf_symbol *symbol_table_export(struct symbol_table *table, const char *name);

#endif
