/* A unit of split DWARF. Its entries are in a .dwo or .dwp file, and its addresses stay with its
 * skeleton in the module.
 *
 * libdw parses the entries, but the two halves are joined here. libdw joins them only for files
 * that it finds and maps by itself, which a rebuild can truncate, and reads no .dwp before version
 * 0.191. */
#ifndef SYMBOLIZER_SPLIT_UNIT_H
#define SYMBOLIZER_SPLIT_UNIT_H

#include <elfutils/libdw.h>

#include "symbolizer/dwarf/byte_cursor.h"
#include "symbolizer/ranges.h"

struct split_unit;

/* The sections that a unit takes from its .dwo file, or its parts of those of a .dwp file. */
enum split_section {
    SPLIT_INFO,
    SPLIT_ABBREV,
    SPLIT_STR,
    SPLIT_STR_OFFSETS,
    SPLIT_RNGLISTS,
    SPLIT_SECTIONS
};

extern const char *const SPLIT_SECTION_NAMES[SPLIT_SECTIONS];

struct skeleton {
    Dwarf_Die die;
    uint64_t id;
    struct byte_cursor addr, ranges, rnglists; /* the module's sections */
};

/* Returns NULL if the sections do not hold the skeleton's unit. All the bytes must outlive the
 * result. */
struct split_unit *split_unit_open(struct skeleton *skeleton,
                                   const struct byte_cursor sections[static SPLIT_SECTIONS]);
void split_unit_free(struct split_unit *unit);

Dwarf_Die *split_unit_root(struct split_unit *unit);

/* Reads an index into the unit's table of addresses, and returns that address. */
uint64_t split_unit_read_address(const struct split_unit *unit, struct byte_cursor *cursor);

/* Appends a struct range for each piece of the code of `die`, an entry of the unit. */
void split_unit_ranges(const struct split_unit *unit, Dwarf_Die *die, GArray *ranges);

#endif
