/* What the manager does for each kind of request in protocol/requests.h. */
#ifndef MANAGER_SESSION_REQUESTS_H
#define MANAGER_SESSION_REQUESTS_H

#include "manager/shm/request_server.h"

/* A handler for the request server, whose context is the session. */
void serve_request(void *context, struct request *request);

#endif
