/* Answers REQUEST_HOOK_SITES. For the main thread. */
#ifndef MANAGER_SESSION_HOOK_SERVICE_H
#define MANAGER_SESSION_HOOK_SERVICE_H

#include "manager/session/session.h"
#include "manager/shm/request_server.h"

void serve_hook_sites(struct session *session, struct provider *provider, struct request *request);

#endif
