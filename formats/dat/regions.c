/* Decompresses and checks the events of a trace.dat whose outline has been read. */
#include <errno.h>
#include <unistd.h>

#include "formats/dat/cursor.h"
#include "formats/dat/format.h"
#include "formats/util/note_list.h"
#include "formats/util/spool.h"

enum { COMMIT_LENGTH_MASK = (1 << 27) - 1, MAPPING_ALIGNMENT = 64 * 1024 };

static struct dat_region *region_at(const struct dat_outline *outline, guint index)
{
    return &g_array_index(outline->regions, struct dat_region, index);
}

static bool corrupt(const struct dat_outline *outline, guint index, GError **error)
{
    return formats_fail(error, "the file is corrupt, in the events of buffer %u of %u", index + 1,
                        outline->regions->len);
}

static void patch(const struct dat_outline *outline, struct spool *copy, uint64_t offset,
                  uint64_t value, unsigned width)
{
    uint8_t bytes[sizeof value];

    for (unsigned i = 0; i < width; i++)
        bytes[outline->big_endian ? width - 1 - i : i] = (uint8_t)(value >> 8 * i);
    spool_drain(copy);
    if (pwrite(copy->fd, bytes, width, (off_t)offset) != (ssize_t)width && !copy->failure)
        copy->failure = EIO;
}

static void append_zeros(struct spool *copy, uint64_t count)
{
    for (; count > 0; count--)
        spool_write(copy, "", 1);
}

static bool expand_region(const struct dat_outline *outline, struct dat_region *region,
                          struct spool *copy)
{
    struct dat_cursor cursor = dat_cursor_at(outline, region->offset);
    g_autoptr(GByteArray) chunk = g_byte_array_new();
    uint64_t alignment = MAX(region->page_size, MAPPING_ALIGNMENT);

    append_zeros(copy, -spool_size(copy) % alignment);
    uint64_t start = spool_size(copy);
    for (uint64_t chunks = dat_number(&cursor, 4); chunks > 0 && !copy->failure; chunks--) {
        if (!dat_block(&cursor, chunk))
            return false;
        spool_write(copy, chunk->data, chunk->len);
    }
    if (cursor.at < region->offset + region->size && !copy->failure)
        return false;

    region->offset = start;
    region->size = spool_size(copy) - start;
    if (region->entry_offset != 0) {
        patch(outline, copy, region->entry_offset, region->offset, 8);
        patch(outline, copy, region->entry_offset + 8, region->size, 8);
        patch(outline, copy, region->section_offset + DAT_SECTION_FLAGS_AT, 0, 2);
    }
    return true;
}

/* Copies the file, and appends the decompressed pages as one more section. */
static bool write_copy(const struct dat_outline *outline, struct spool *copy, GError **error)
{
    struct spool *original = spool_new(outline->fd);
    uint64_t section = outline->file_size;

    spool_copy(copy, original, 0, outline->file_size);
    copy->failure = copy->failure ? copy->failure : original->failure;
    spool_free(original);
    append_zeros(copy, DAT_SECTION_HEADER_BYTES);
    for (guint i = 0; i < outline->regions->len; i++)
        if (region_at(outline, i)->compressed &&
            !expand_region(outline, region_at(outline, i), copy))
            return corrupt(outline, i, error);
    patch(outline, copy, section, DAT_BUFFER, 2);
    patch(outline, copy, section + DAT_SECTION_SIZE_AT,
          spool_size(copy) - section - DAT_SECTION_HEADER_BYTES, 8);
    return spool_flush(copy, error);
}

bool dat_outline_expand(struct dat_outline *outline, GError **error)
{
    bool compressed = false;

    for (guint i = 0; i < outline->regions->len; i++)
        compressed |= region_at(outline, i)->compressed;
    if (!compressed)
        return true;

    struct spool *copy = spool_new_scratch(error);
    bool written = copy && write_copy(outline, copy, error);
    if (written) {
        dup2(copy->fd, outline->fd);
        outline->file_size = spool_size(copy);
    }
    spool_free(copy);
    return written;
}

static bool pages_are_whole(const struct dat_outline *outline, const struct dat_region *region,
                            unsigned long_size)
{
    struct dat_cursor file = dat_cursor_at(outline, region->offset);
    struct dat_cursor pages = dat_part(&file, region->size);

    while (pages.at < pages.end) {
        struct dat_cursor page = dat_part(&pages, MIN(region->page_size, pages.end - pages.at));

        dat_skip(&page, sizeof(uint64_t));
        dat_skip(&page, dat_number(&page, long_size) & COMMIT_LENGTH_MASK);
        if (page.overrun)
            return false;
    }
    return true;
}

bool dat_outline_check_pages(const struct dat_outline *outline, unsigned long_size, GError **error)
{
    if (long_size != 4 && long_size != 8)
        return formats_fail(error, "the file is corrupt, in the description of its pages");
    for (guint i = 0; i < outline->regions->len; i++)
        if (!pages_are_whole(outline, region_at(outline, i), long_size))
            return corrupt(outline, i, error);
    return true;
}
