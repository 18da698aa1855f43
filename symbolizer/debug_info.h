/* What DWARF says about an address. Units are indexed one by one, as addresses fall in them. */
#ifndef SYMBOLIZER_DEBUG_INFO_H
#define SYMBOLIZER_DEBUG_INFO_H

#include "symbolizer/elf_image.h"

#define MAX_INLINE_DEPTH 256

struct debug_info;

/* Strings live as long as the debug_info, and are NULL where unknown. */
struct source_place {
    const char *symbol; /* the function's, mangled if DWARF has it so */
    uint64_t address;   /* of an out-of-line copy, where `symbol` lacks scope and parameters */
    const char *file;
    unsigned line;
};

/* Takes over both images; `shared` is dwz's common file, or NULL. Returns NULL if the DWARF cannot
 * be read. Keeps no descriptor. */
struct debug_info *debug_info_read(struct elf_image *image, struct elf_image *shared);
void debug_info_free(struct debug_info *info);

/* The function around `address`, and where it is defined. */
struct source_place debug_info_function(struct debug_info *info, uint64_t address);

const char *debug_info_producer(struct debug_info *info, uint64_t address);

/* The calls active at `address`, innermost first; the last is not inlined. Returns their number,
 * which is at least 1. */
unsigned debug_info_frames(struct debug_info *info, uint64_t address,
                           struct source_place frames[static MAX_INLINE_DEPTH]);

#endif
