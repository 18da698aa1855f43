/* From a provider's heap events to its heap, and from that to the timeline. */
#ifndef MANAGER_HEAP_HEAP_EVENTS_H
#define MANAGER_HEAP_HEAP_EVENTS_H

#include "manager/drain/decoder.h"

void on_allocate(struct decoder *decoder, const struct event *event);
void on_free(struct decoder *decoder, const struct event *event); /* and the events of a move */

/* Forgets the live blocks if, by that time, recording has stopped and started again. */
void heap_catch_up(struct provider *provider, uint64_t time);

/* Only in a step of the provider's sequencer. Gives where the live block around the address was
 * allocated, and how far into it the address lies; false if it is in none that is known. */
bool heap_origin_of(struct provider *provider, uint64_t address, const struct stack **stack,
                    uint64_t *offset);

#endif
