/* The streams of a session and the threads that drain them: one for each buffer, up to the number
 * of processors. For the main thread only. */
#ifndef MANAGER_DRAIN_WORKERS_H
#define MANAGER_DRAIN_WORKERS_H

#include "manager/drain/buffer_reader.h"

struct workers;

struct workers *workers_new(struct control *control);

/* Ends the threads. Streams may still be drained by the caller. */
void workers_stop(struct workers *workers);
void workers_free(struct workers *workers);

/* A stream to open; NULL if MAX_BUFFERS are in use. */
struct stream *workers_take_stream(struct workers *workers);
void workers_return_stream(struct workers *workers, struct stream *stream);

/* Between these two, no worker is inside a drain or holds any lock. */
void workers_pause(struct workers *workers);
void workers_resume(struct workers *workers);

#endif
