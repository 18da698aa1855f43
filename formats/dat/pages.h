/* Packs events into the pages of ftrace's ring buffer, one sequence for each CPU. Full pages are
 * kept in a scratch file, since trace.dat stores each CPU's pages together. */
#ifndef FORMATS_DAT_PAGES_H
#define FORMATS_DAT_PAGES_H

#include "formats/util/spool.h"

enum {
    DAT_PAGE_BYTES = 64 * 1024, /* as on some arm64 kernels; room for any FXT record */
    DAT_PAGE_HEADER_BYTES = 16,
    DAT_MAX_EVENT_BYTES = DAT_PAGE_BYTES - 64,
};

struct dat_pages;

struct dat_pages *dat_pages_new(bool compress, GError **error);
void dat_pages_free(struct dat_pages *pages);

/* Returns room for an event of `size` bytes, a multiple of 4. On one CPU, times must not
 * decrease. */
char *dat_pages_add(struct dat_pages *pages, unsigned cpu, uint64_t time, size_t size);

/* Stores the last pages. Call it after the last event, and before the functions below. */
bool dat_pages_finish(struct dat_pages *pages, GError **error);

/* Returns one more than the highest CPU, and at least 1. */
unsigned dat_pages_cpu_count(const struct dat_pages *pages);

/* Return the size in bytes and the number of a CPU's pages. With compression each page is a chunk,
 * and the size leaves out the count that precedes the chunks in the file. */
uint64_t dat_pages_size(const struct dat_pages *pages, unsigned cpu);
uint32_t dat_pages_count(const struct dat_pages *pages, unsigned cpu);

/* Appends a CPU's pages to `to`. */
bool dat_pages_copy(struct dat_pages *pages, unsigned cpu, struct spool *to, GError **error);

#endif
