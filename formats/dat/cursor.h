/* Reads numbers and texts from a trace.dat, or from a decompressed block of it. A read past the end
 * returns zeros and sets `overrun`, so a parser need not check after each one. */
#ifndef FORMATS_DAT_CURSOR_H
#define FORMATS_DAT_CURSOR_H

#include "formats/dat/outline.h"

struct dat_cursor {
    const struct dat_outline *file;
    const uint8_t *memory; /* NULL for the file itself */
    uint64_t at, end;
    bool overrun;
};

struct dat_cursor dat_cursor_at(const struct dat_outline *file, uint64_t offset);
struct dat_cursor dat_cursor_in(const struct dat_outline *file, const GByteArray *block);

void dat_skip(struct dat_cursor *cursor, uint64_t size);
uint64_t dat_number(struct dat_cursor *cursor, unsigned width);

/* Skips `size` bytes, and returns a cursor on them alone. */
struct dat_cursor dat_part(struct dat_cursor *cursor, uint64_t size);

/* Both return text for g_free, never NULL. The first reads up to a terminator, the second to the
 * cursor's end. */
char *dat_name(struct dat_cursor *cursor);
char *dat_rest(struct dat_cursor *cursor);

/* Decompresses the block at the cursor. False if it is damaged. */
bool dat_block(struct dat_cursor *cursor, GByteArray *contents);

#endif
