/* What a program asks of the manager through fxtprof.h. */
#ifndef MANAGER_SESSION_ANNOTATION_REQUESTS_H
#define MANAGER_SESSION_ANNOTATION_REQUESTS_H

#include "manager/session/session.h"
#include "manager/shm/request_server.h"

void serve_label(struct session *session, struct provider *provider, struct request *request);
void serve_control(struct session *session, struct provider *provider, struct request *request);

#endif
