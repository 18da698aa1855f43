#ifndef MANAGER_EVENTS_SYSLOG_EVENTS_H
#define MANAGER_EVENTS_SYSLOG_EVENTS_H

#include "manager/drain/decoder.h"

void on_syslog(struct decoder *decoder, const struct event *event);

#endif
