/* Writes a trace as CTF 1.8, with a stream file for each thread and each CPU. */
#ifndef FORMATS_CTF_SINK_H
#define FORMATS_CTF_SINK_H

#include "formats/export/sink.h"

/* `path` names a folder. One that exists is replaced only if it is empty or an earlier export.
 * Returns NULL, with `error` set, on failure. */
struct sink *ctf_sink_new(const char *path, GError **error);

#endif
