#ifndef INSTRUMENT_HEAP_NEW_DELETE_H
#define INSTRUMENT_HEAP_NEW_DELETE_H

/* Looks up the real operators at start-up. That takes the loader's lock, which the first `new` may
 * not be able to get. */
void new_delete_start(void);

#endif
