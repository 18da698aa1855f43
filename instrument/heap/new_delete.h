#ifndef INSTRUMENT_HEAP_NEW_DELETE_H
#define INSTRUMENT_HEAP_NEW_DELETE_H

/* Finds the real operators now: that takes the loader's lock, which the first new may not be able
 * to get. */
void new_delete_start(void);

#endif
