/* Messages to syslog. */
#ifndef MANAGER_EVENTS_SYSLOG_EVENTS_H
#define MANAGER_EVENTS_SYSLOG_EVENTS_H

#include "manager/state/event_family.h"

extern const struct event_family SYSLOG_FAMILY;

#endif
