/* Names the threads and processes that perf has followed, but that neither ran our library nor
 * lived long enough to be polled under their last name. For the main thread. */
#ifndef MANAGER_OBSERVE_MISSED_THREADS_H
#define MANAGER_OBSERVE_MISSED_THREADS_H

#include "manager/state/recording.h"

/* Call it when all other tracks have ended. Each new process takes the next provider id. */
void missed_threads_add(struct recording *recording, uint32_t *last_provider_id);

#endif
