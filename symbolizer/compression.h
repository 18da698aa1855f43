/* The compressed forms of debug information that libelf may not read. Both functions return new
 * bytes, or NULL with `error` set. */
#ifndef SYMBOLIZER_COMPRESSION_H
#define SYMBOLIZER_COMPRESSION_H

#include <glib.h>
#include <stdint.h>

/* The data must expand to exactly `full_size` bytes. */
GBytes *decompress_zstd(const void *data, size_t size, uint64_t full_size, GError **error);

GBytes *decompress_xz(const void *data, size_t size, GError **error);

#endif
