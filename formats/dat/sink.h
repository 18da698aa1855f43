/* Writes a trace as trace-cmd's trace.dat, version 7. */
#ifndef FORMATS_DAT_SINK_H
#define FORMATS_DAT_SINK_H

#include "formats/export/sink.h"

/* `compress` may be true only if dat_can_compress is. Returns NULL, with `error` set, on
 * failure. */
struct sink *dat_sink_new(const char *path, bool compress, GError **error);

#endif
