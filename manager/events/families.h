#ifndef MANAGER_EVENTS_FAMILIES_H
#define MANAGER_EVENTS_FAMILIES_H

#include "manager/state/event_family.h"

/* Every family of events, for recording_new. */
extern const struct event_family *const EVENT_FAMILIES[FAMILY_COUNT];

#endif
