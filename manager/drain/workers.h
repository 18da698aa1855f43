/* The buffer readers of a session, and the worker threads that drain them. There is one worker for
 * each buffer, up to the number of processors. For the main thread. */
#ifndef MANAGER_DRAIN_WORKERS_H
#define MANAGER_DRAIN_WORKERS_H

#include "manager/drain/buffer_reader.h"

struct workers;

struct workers *workers_new(struct control *control);

/* Ends the threads. Readers may still be drained by the caller. */
void workers_stop(struct workers *workers);
void workers_free(struct workers *workers);

/* Returns a reader that is not in use, or NULL if MAX_BUFFERS are. */
struct buffer_reader *workers_take_reader(struct workers *workers);
void workers_return_reader(struct workers *workers, struct buffer_reader *reader);

/* Between these two, no worker is inside a drain or holds any lock. */
void workers_pause(struct workers *workers);
void workers_resume(struct workers *workers);

#endif
