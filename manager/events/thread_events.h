/* The events about threads themselves: their contexts, starts and ends, and their waits for us. */
#ifndef MANAGER_EVENTS_THREAD_EVENTS_H
#define MANAGER_EVENTS_THREAD_EVENTS_H

#include "manager/state/event_family.h"

extern const struct event_family THREAD_FAMILY;

#endif
