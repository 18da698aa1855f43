/* Looks up addresses in DWARF. A compilation unit is indexed when an address first falls in it. */
#ifndef SYMBOLIZER_DEBUG_INFO_H
#define SYMBOLIZER_DEBUG_INFO_H

#include "symbolizer/dwarf/entries.h"
#include "symbolizer/locator.h"

#define MAX_INLINE_DEPTH 256

struct debug_info;

/* Strings live as long as the debug_info, and are NULL where unknown. */
struct source_place {
    const char *symbol;       /* the function's, mangled if DWARF has it so */
    uint64_t address;         /* of an out-of-line copy, whose ELF symbol has the full name; or 0 */
    const char *fortran_name; /* as the source has it, if that is Fortran */
    const char *file;
    unsigned line;
};

/* Reads the DWARF in `image`, of the module at `module_path`. The result owns the image and closes
 * its descriptor. It uses `locator` for the files that the DWARF refers to. What cannot be read is
 * left unknown. */
struct debug_info *debug_info_read(struct elf_image *image, const char *module_path,
                                   struct locator *locator);
void debug_info_free(struct debug_info *info);

/* Returns the first reason so far why a part could not be read, or NULL. It names the file. */
const char *debug_info_problem(const struct debug_info *info);

/* Returns the function that contains `address`, and where it is defined. */
struct source_place debug_info_function(struct debug_info *info, uint64_t address);

/* Gives the entry of the function whose code, or a piece of it, starts at `address`. */
bool debug_info_function_at(struct debug_info *info, uint64_t address, Dwarf_Die *function);

/* Whether the compiler has also inlined the function that contains `address`. */
bool debug_info_is_inlined(struct debug_info *info, uint64_t address);

/* Appends a struct range for each piece of that function's code. */
void debug_info_function_code(struct debug_info *info, uint64_t address, GArray *code);

/* Returns the name of the compiler of the code at `address`, or NULL. */
const char *debug_info_producer(struct debug_info *info, uint64_t address);

/* Fills `frames` with the calls that are active at `address`, innermost first; the last is not
 * inlined. Returns their number, which is at least 1. */
unsigned debug_info_frames(struct debug_info *info, uint64_t address,
                           struct source_place frames[static MAX_INLINE_DEPTH]);

/* Fills `calls` with the entries of those calls, but outermost first. Returns 0 if there are none.
 */
unsigned debug_info_calls(struct debug_info *info, uint64_t address,
                          Dwarf_Die calls[static MAX_INLINE_DEPTH]);

/* Gives the type of the variable that starts at `address`. Nothing says which unit has a variable,
 * so this reads them in turn until it is found. */
bool debug_info_variable_type(struct debug_info *info, uint64_t address, Dwarf_Die *type);

#endif
