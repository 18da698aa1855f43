/* Serves the requests by which a process gets its modules patched (protocol/patch_plan.h). For the
 * main thread. */
#ifndef MANAGER_SESSION_PATCH_SERVICE_H
#define MANAGER_SESSION_PATCH_SERVICE_H

#include "manager/session/session.h"
#include "manager/shm/request_server.h"

void serve_patch_plan(struct session *session, struct provider *provider, struct request *request);
void serve_patch_result(struct session *session, struct provider *provider,
                        struct request *request);
void serve_patch_permit(struct session *session, struct provider *provider,
                        struct request *request);

#endif
