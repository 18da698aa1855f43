/* The structure and options of a trace.dat of version 6 or 7. libtracecmd decodes the events, but
 * does not expose the clock or the options, and reads a damaged file as if it were a shorter one.
 * So the structure is read and checked here first. */
#ifndef FORMATS_DAT_OUTLINE_H
#define FORMATS_DAT_OUTLINE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { DAT_MAX_CPUS = 1 << 16, DAT_MAX_PAGE_BYTES = 16 << 20, DAT_MAX_BLOCK_BYTES = 1 << 30 };

/* One CPU's pages in one instance. */
struct dat_region {
    uint64_t offset, size;
    uint64_t entry_offset; /* where the file stores those two; 0 if in a compressed section */
    uint64_t section_offset;
    uint32_t page_size;
    bool compressed;
};

struct dat_outline {
    int fd;
    uint64_t file_size;
    bool big_endian;
    uint32_t page_size;
    char *compression;

    uint32_t options; /* a bit for each enum dat_id that the file has */
    char *clock;
    char *other_clock; /* of an instance that does not share it */
    char *uname, *writer;
    bool is_latency;
    unsigned instances; /* besides the top one */
    GArray *regions;
    uint64_t printk_offset; /* of the section, in version 7; of the table, in version 6 */
    unsigned version;
};

/* Reads and checks the structure. Call dat_outline_clear() afterwards, even on failure. */
bool dat_outline_read(struct dat_outline *outline, const char *path, GError **error);
void dat_outline_clear(struct dat_outline *outline);

/* The text of the printk table, for g_free; NULL if there is none that can be read. */
char *dat_outline_printk(const struct dat_outline *outline);

/* If the events are compressed, replaces `fd` with a decompressed scratch copy. libtracecmd 1.3
 * would be too slow: it keeps every chunk that it has decompressed, and searches them all for each
 * page. */
bool dat_outline_expand(struct dat_outline *outline, GError **error);

/* Checks every page; call it after dat_outline_expand(). `long_size` is the size of a long in the
 * traced kernel. */
bool dat_outline_check_pages(const struct dat_outline *outline, unsigned long_size, GError **error);

#endif
