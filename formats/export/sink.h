/* A trace being written in some format, from FXT records in any order. The output appears whole
 * when it is finished, or not at all. */
#ifndef FORMATS_EXPORT_SINK_H
#define FORMATS_EXPORT_SINK_H

#include <glib.h>

#include "formats/events/function_table.h"
#include "formats/util/record_queue.h"

struct sink {
    /* Both handlers take the sink as their context. `write_call` may be NULL. If it is not, plain
     * calls must be passed to it, with their functions from `functions`. */
    record_handler *write;
    plain_call_handler *write_call;
    struct function_table *functions;

    /* Adds to `notes` what the format could not hold. Failed writes are reported here. */
    bool (*finish)(struct sink *sink, GPtrArray *notes, GError **error);
    void (*free)(struct sink *sink);
};

#endif
