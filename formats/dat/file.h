/* Writes a trace.dat of version 7 around its pages, from first byte to last without seeking. */
#ifndef FORMATS_DAT_FILE_H
#define FORMATS_DAT_FILE_H

#include "formats/dat/pages.h"
#include "formats/events/event_types.h"
#include "formats/export/event_sorter.h"

struct dat_contents {
    const struct event_sorter *sorter;
    const struct event_types *types;
    struct dat_pages *pages; /* after dat_pages_finish() */
    bool compress;
};

bool dat_file_write(int fd, const struct dat_contents *contents, GError **error);

#endif
