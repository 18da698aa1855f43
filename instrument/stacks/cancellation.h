#ifndef INSTRUMENT_STACKS_CANCELLATION_H
#define INSTRUMENT_STACKS_CANCELLATION_H

#include <pthread.h>

/* For a new thread: should it exit or be cancelled, its calls end before its destructors run. */
void cancellation_watch_thread(void);

#endif
