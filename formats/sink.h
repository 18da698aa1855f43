/* A trace being written in some format, from FXT records in any order. The output appears whole
 * when it is finished, or not at all. */
#ifndef FORMATS_SINK_H
#define FORMATS_SINK_H

#include <glib.h>

#include "formats/call_runs.h"

struct sink {
    /* The context of both is the sink. If it has `write_call`, plain calls must come that way, with
     * their functions from `functions`. */
    record_handler *write;
    call_handler *write_call;
    struct functions *functions;

    /* Adds to `notes` what the format could not hold. Failed writes are reported here. */
    bool (*finish)(struct sink *sink, GPtrArray *notes, GError **error);
    void (*free)(struct sink *sink);
};

struct sink *fxt_sink_new(const char *path, GError **error);
struct sink *json_sink_new(const char *path, GError **error);

/* The path is a folder. One that exists is replaced only if it is empty or an earlier export. */
struct sink *ctf_sink_new(const char *path, GError **error);

/* Compresses with zstd, if asked to and dat_can_compress. */
struct sink *dat_sink_new(const char *path, bool compress, GError **error);
bool dat_can_compress(void);

#endif
