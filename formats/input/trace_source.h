/* A trace in any format that we read, told by its content, as a stream of FXT records. Unlike a
 * plain FXT reader it gets past no damage: what comes out of a conversion is all of the trace. */
#ifndef FORMATS_INPUT_TRACE_SOURCE_H
#define FORMATS_INPUT_TRACE_SOURCE_H

#include "formats/export/sink.h"
#include "fxt/read/reader.h"

struct trace_source {
    const char *path; /* "-" is standard input, for FXT only */
    GPtrArray *notes;
    void (*on_progress)(double share); /* may be NULL */
};

bool trace_source_read(const struct trace_source *source, record_handler *handler, void *context,
                       GError **error);

/* Does not finish the sink. */
bool trace_source_write_to(const struct trace_source *source, struct sink *sink, GError **error);

/* A path from which the trace can be read as FXT more than once: its own, or that of a scratch
 * file that lasts until `*fd` is closed. `*fd` is -1 if there is none. NULL on failure. */
char *trace_source_as_file(const struct trace_source *source, int *fd, GError **error);

#endif
