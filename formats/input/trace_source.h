/* Reads a trace in any supported format, which it detects from the content, as a stream of FXT
 * records. Unlike the plain FXT reader it treats damage as an error, so that a conversion never
 * drops part of a trace unnoticed. */
#ifndef FORMATS_INPUT_TRACE_SOURCE_H
#define FORMATS_INPUT_TRACE_SOURCE_H

#include "formats/export/sink.h"
#include "fxt/read/reader.h"

struct trace_source {
    const char *path; /* "-" is standard input, for FXT only */
    GPtrArray *notes;
    void (*on_progress)(double share); /* may be NULL */
};

/* Passes each record to `handler`. Returns false, with `error` set, on failure. */
bool trace_source_read(const struct trace_source *source, record_handler *handler, void *context,
                       GError **error);

/* Passes each record to `sink`, which the caller then finishes. */
bool trace_source_write_to(const struct trace_source *source, struct sink *sink, GError **error);

/* Returns a path, for g_free, from which the trace can be read as FXT more than once. It is the
 * trace's own path, with `*fd` set to -1, or that of a scratch file, which lasts until the caller
 * closes `*fd`. Returns NULL on failure, when `*fd` may be open too. */
char *trace_source_as_file(const struct trace_source *source, int *fd, GError **error);

/* Finds one of the programs that keep a library out of the command: beside it, or where `make
 * install` puts them. Returns a path to free, or NULL. */
char *helper_program_find(const char *name);

#endif
