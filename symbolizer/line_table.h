/* A unit's table from address to line.
 *
 * libdw supplies the file names, but the rows are decoded here, for two reasons. Version 0.188
 * builds every row just to name a file, which was most of the time spent on a large program. And
 * it mixes the rows of code that the linker discarded with those of the code at their addresses. */
#ifndef SYMBOLIZER_LINE_TABLE_H
#define SYMBOLIZER_LINE_TABLE_H

#include <stdbool.h>
#include <stddef.h>

#include "symbolizer/ranges.h"

struct line_table;

struct line_row {
    struct range range;
    unsigned file, line;
};

/* Parses the header of the table at `offset` in `section`, a writable copy of .debug_line that must
 * outlive the result. It also changes the table's length in `section` to cover only the header, so
 * that libdw finds the files and no rows. A damaged table has no rows. */
struct line_table *line_table_take(uint8_t *section, size_t size, uint64_t offset);
void line_table_free(struct line_table *table);

/* Returns false if the header is damaged, or of a version or byte order that is not read. */
bool line_table_is_readable(const struct line_table *table);

/* Returns the row that covers `address`, or NULL. The first call decodes the rows. */
const struct line_row *line_table_find(struct line_table *table, uint64_t address);

/* Linkers move the addresses of code that they discard to 0, 1, -1 or -2. */
static inline bool is_discarded(uint64_t address)
{
    return address <= 1 || address >= UINT64_MAX - 1;
}

#endif
