/* Checks the spans that processes report as exceeding a TRIGGER, and takes the snapshots. For the
 * main thread. */
#ifndef MANAGER_SESSION_TRIGGERS_H
#define MANAGER_SESSION_TRIGGERS_H

#include "manager/session/session.h"
#include "manager/shm/request_server.h"

/* For REQUEST_SLOW_SPAN, which comes with the rings frozen. */
void serve_slow_span(struct session *session, struct provider *provider, struct request *request);

#endif
