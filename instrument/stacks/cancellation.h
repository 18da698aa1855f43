#ifndef INSTRUMENT_STACKS_CANCELLATION_H
#define INSTRUMENT_STACKS_CANCELLATION_H

#include <pthread.h>

/* Call this on a new thread. If the thread exits or is cancelled, its open calls then end before
 * its destructors run. */
void cancellation_watch_thread(void);

#endif
