#include "formats/dat/cursor.h"

#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum { MAX_DAT_NAME_BYTES = 4096 };

struct dat_cursor dat_cursor_at(const struct dat_outline *file, uint64_t offset)
{
    struct dat_cursor cursor = {.file = file, .end = file->file_size};

    dat_skip(&cursor, offset);
    return cursor;
}

struct dat_cursor dat_cursor_in(const struct dat_outline *file, const GByteArray *block)
{
    return (struct dat_cursor){.file = file, .memory = block->data, .end = block->len};
}

void dat_skip(struct dat_cursor *cursor, uint64_t size)
{
    cursor->overrun |= size > cursor->end - cursor->at;
    cursor->at = cursor->overrun ? cursor->end : cursor->at + size;
}

static bool take(struct dat_cursor *cursor, void *to, size_t size)
{
    uint64_t start = cursor->at;

    dat_skip(cursor, size);
    if (cursor->overrun)
        return false;
    if (cursor->memory)
        memcpy(to, cursor->memory + start, size);
    else if (pread(cursor->file->fd, to, size, (off_t)start) != (ssize_t)size)
        cursor->overrun = true;
    return !cursor->overrun;
}

uint64_t dat_number(struct dat_cursor *cursor, unsigned width)
{
    uint8_t bytes[sizeof(uint64_t)] = {0};
    uint64_t value = 0;

    if (!take(cursor, bytes, width))
        return 0;
    for (unsigned i = 0; i < width; i++)
        value = value << 8 | bytes[cursor->file->big_endian ? i : width - 1 - i];
    return value;
}

struct dat_cursor dat_part(struct dat_cursor *cursor, uint64_t size)
{
    struct dat_cursor part = *cursor;

    dat_skip(cursor, size);
    part.end = cursor->at;
    part.overrun = cursor->overrun;
    return part;
}

char *dat_name(struct dat_cursor *cursor)
{
    GString *name = g_string_new(NULL);

    for (char byte; (byte = (char)dat_number(cursor, 1));) {
        g_string_append_c(name, byte);
        cursor->overrun |= name->len > MAX_DAT_NAME_BYTES;
    }
    return g_string_free(name, false);
}

char *dat_rest(struct dat_cursor *cursor)
{
    size_t size = MIN(cursor->end - cursor->at, DAT_MAX_BLOCK_BYTES);
    char *text = g_malloc0(size + 1);

    take(cursor, text, size);
    return text;
}

bool dat_block(struct dat_cursor *cursor, GByteArray *contents)
{
    uint64_t packed_size = dat_number(cursor, 4);
    uLongf size = dat_number(cursor, 4);
    struct dat_cursor part = dat_part(cursor, packed_size);

    if (part.overrun || size > DAT_MAX_BLOCK_BYTES || packed_size > DAT_MAX_BLOCK_BYTES)
        return false;

    char *packed = dat_rest(&part);
    g_byte_array_set_size(contents, (guint)size);
    if (!g_str_equal(cursor->file->compression, "zlib"))
        size = ZSTD_decompress(contents->data, size, packed, packed_size);
    else if (uncompress(contents->data, &size, (const Bytef *)packed, packed_size) != Z_OK)
        size = ULONG_MAX;
    g_free(packed);
    return size == contents->len;
}
