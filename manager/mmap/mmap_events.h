/* The events of mmap and its relatives. */
#ifndef MANAGER_MMAP_MMAP_EVENTS_H
#define MANAGER_MMAP_MMAP_EVENTS_H

#include "manager/state/event_family.h"

extern const struct event_family MMAP_FAMILY;

#endif
