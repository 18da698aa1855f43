/* Writes a trace in Chrome's JSON trace event format. */
#ifndef FORMATS_JSON_SINK_H
#define FORMATS_JSON_SINK_H

#include "formats/export/sink.h"

/* Returns NULL, with `error` set, if the file cannot be created. */
struct sink *json_sink_new(const char *path, GError **error);

#endif
