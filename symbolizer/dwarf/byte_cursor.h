/* Reads the little-endian numbers of DWARF. Past the end of its bytes, they are zero. */
#ifndef SYMBOLIZER_DWARF_BYTE_CURSOR_H
#define SYMBOLIZER_DWARF_BYTE_CURSOR_H

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct byte_cursor {
    const uint8_t *next, *end;
};

/* `data` may be NULL, for no bytes. */
static inline struct byte_cursor bytes_of(const Elf_Data *data)
{
    static const uint8_t none[1];
    const uint8_t *start = data ? data->d_buf : NULL;
    return start ? (struct byte_cursor){start, start + data->d_size}
                 : (struct byte_cursor){none, none};
}

static inline size_t bytes_left(const struct byte_cursor *cursor)
{
    return (size_t)(cursor->end - cursor->next);
}

/* Splits off the next `size` bytes, or as many as there are. */
static inline struct byte_cursor bytes_take(struct byte_cursor *cursor, uint64_t size)
{
    const uint8_t *start = cursor->next;
    cursor->next += MIN(size, bytes_left(cursor));
    return (struct byte_cursor){start, cursor->next};
}

static inline struct byte_cursor bytes_from(struct byte_cursor cursor, uint64_t offset)
{
    bytes_take(&cursor, offset);
    return cursor;
}

static inline uint64_t bytes_fixed(struct byte_cursor *cursor, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < MIN(size, sizeof value) && bytes_left(cursor); i++)
        value |= (uint64_t)*cursor->next++ << (8 * i);
    return value;
}

/* Returns an element of a table of numbers that have `size` bytes each. */
static inline uint64_t bytes_element(struct byte_cursor table, uint64_t index, size_t size)
{
    table = bytes_from(table, index * size);
    return bytes_fixed(&table, size);
}

static inline uint64_t bytes_leb128(struct byte_cursor *cursor, bool is_signed)
{
    uint64_t value = 0, byte;
    unsigned shift = 0;
    do {
        byte = bytes_fixed(cursor, 1);
        value |= (byte & 0x7f) << shift;
        shift += 7;
    } while ((byte & 0x80) && shift < 64);
    return is_signed && (byte & 0x40) && shift < 64 ? value | UINT64_MAX << shift : value;
}

#endif
