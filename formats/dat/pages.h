/* Events packed into the pages of ftrace's ring buffer, a sequence for each CPU. Full pages wait
 * in a scratch file, since trace.dat wants each CPU's together. */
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

/* Room for an event of `size` bytes, a multiple of 4. On one CPU, time must not go back. */
char *dat_pages_add(struct dat_pages *pages, unsigned cpu, uint64_t time, size_t size);

/* Ends the adding. */
bool dat_pages_finish(struct dat_pages *pages, GError **error);

/* One more than the highest CPU, and at least 1. */
unsigned dat_pages_cpu_count(const struct dat_pages *pages);

/* Compressed, each page is a chunk, and the size is that of the chunks without their count. */
uint64_t dat_pages_size(const struct dat_pages *pages, unsigned cpu);
uint32_t dat_pages_count(const struct dat_pages *pages, unsigned cpu);
bool dat_pages_copy(struct dat_pages *pages, unsigned cpu, struct spool *to, GError **error);

#endif
