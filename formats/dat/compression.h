/* Makes trace.dat's compressed blocks. A block holds its compressed size, its original size and a
 * zstd frame. */
#ifndef FORMATS_DAT_COMPRESSION_H
#define FORMATS_DAT_COMPRESSION_H

#include <glib.h>
#include <stdbool.h>

/* Whether libzstd is installed. */
bool dat_can_compress(void);

struct dat_compressor;

/* NULL if libzstd is not installed. */
struct dat_compressor *dat_compressor_new(void);
void dat_compressor_free(struct dat_compressor *compressor);

const char *dat_compressor_version(const struct dat_compressor *compressor);

/* Returns the block, which is valid until the next call, or NULL if memory ran out. */
const GString *dat_compress(struct dat_compressor *compressor, const void *data, size_t size);

#endif
