/* Applies a process's allocations and frees to its heap, in the order of its sequencer. */
#ifndef MANAGER_HEAP_HEAP_EVENTS_H
#define MANAGER_HEAP_HEAP_EVENTS_H

#include "manager/state/event_family.h"

extern const struct event_family HEAP_FAMILY;

#endif
