/* Writes a trace as FXT, which holds every kind of record. */
#ifndef FORMATS_EXPORT_FXT_SINK_H
#define FORMATS_EXPORT_FXT_SINK_H

#include "formats/export/sink.h"

/* Returns NULL, with `error` set, if the file cannot be created. */
struct sink *fxt_sink_new(const char *path, GError **error);

#endif
